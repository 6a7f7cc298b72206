"""The control step's time, from serialised messages to the action and its uncertainty."""

import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lcil_ros.benchmarks.yard import first_seeds, use_one_core
from lcil_ros.control.asking import Alarm, AskingSettings
from lcil_ros.control.controller import Controller
from lcil_ros.control.loop import ControlLoop
from lcil_ros.core import Array, Mode
from lcil_ros.episodes.episode import Episode
from lcil_ros.episodes.replay import load_episodes
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.policies.model import Model, load_model
from lcil_ros.progress import tell
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.spec import Robot
from lcil_ros.training.recipe import Recipe
from lcil_ros.training.trainer import train
from lcil_ros.training.yard_rig import LESSONS, YardRig
from lcil_ros.worlds.yard.teacher import Teacher
from lcil_ros.worlds.yard.topics import sensor_messages
from lcil_ros.worlds.yard.world import Yard

TICKS, _FRAMES, _TARGET = 2000, 40, "red box"


def drive(width: int, height: int, seed: int) -> list[dict[str, bytes]]:
    """The sensors' messages along the start of a teacher's drive. Their stamps are zero."""
    world, types, messages = Yard(width, height), MessageTypes(), []
    teacher = Teacher(_TARGET, np.random.default_rng(seed))
    seen = world.reset(seed=seed, options={"target": _TARGET})[0]
    for _ in range(_FRAMES):
        messages.append(sensor_messages(seen, world.pose, 0.0, types))
        seen = world.step(teacher.act(world.sightings()))[0]
    return messages


def step_ms(model: Model, robot: Robot, messages: list[dict[str, bytes]]) -> Array:
    """Of ticks that follow each other at once. The doubts are all worked out, but never ask."""
    policy = ImitationPolicy(model)
    policy.warm_up()
    alarm = Alarm(model.calibration, AskingSettings(c=0))
    loop, times = ControlLoop(Controller(robot, policy, alarm), MessageTypes()), list[float]()
    going = [policy.instruction(model.manifest.tasks[0].sentences[0], 0)]
    for tick in range(TICKS):
        now, sent = tick / robot.rate_hz, messages[tick % len(messages)]
        if loop.controller.mode is not Mode.RUNNING:
            loop.controller.order("", now, going)
        started = time.perf_counter()
        for name in robot.observations:
            loop.streams.push(name, sent.get(name, sent["camera"]), now)
        step = loop.tick(now)
        times.append(time.perf_counter() - started)
        assert step.uncertainty, step.detail
    return 1000 * np.array(times)


def sketched(
    robot: Robot, takes: list[Episode], sources: dict[str, str], **changes: Any
) -> tuple[Model, Robot]:
    """A robot with these of the yard's observations, and a model for it that never ends its run.

    It has had a few steps of training only, since weights do not change the time.
    """
    observations = {name: robot.observations[source] for name, source in sources.items()}
    other = robot.model_copy(update={"observations": observations, "pose": None, **changes})
    takes = [
        replace(
            one, finished=False, observations={k: one.observations[v] for k, v in sources.items()}
        )
        for one in takes
    ]
    model = train(other, takes, Recipe(steps=60, device="cpu", chunks=False))
    for task in model.manifest.tasks:
        task.longest_s = 3600
    return model, other


def few_takes(seed: int, count: int = 6) -> tuple[Robot, list[Episode]]:
    with tempfile.TemporaryDirectory() as scratch:
        YardRig().record(Path(scratch), LESSONS[:count], first_seeds(seed)[0])
        return load_episodes(Path(scratch), tell)


def measure(seed: int) -> dict[str, float]:
    use_one_core()
    (robot, takes), model, usual = few_takes(seed), load_model("yard"), drive(640, 480, seed)
    both = {"camera": "camera", "wrist": "camera", "odometry": "odometry"}
    cases = {
        "": step_ms(model, robot, usual),
        "720p_": step_ms(model, robot, drive(1280, 720, seed)),
        "two_cameras_": step_ms(*sketched(robot, takes, both), usual),
        "state_": step_ms(*sketched(robot, takes, {"odometry": "odometry"}, paced_by=None), usual),
    }
    return {
        f"{name}step_p{rank}_ms": float(np.percentile(times, rank))
        for name, times in cases.items()
        for rank in (50, 99)
    }
