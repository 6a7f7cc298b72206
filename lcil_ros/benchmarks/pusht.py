"""PushT (Chi et al., 2023): 206 human demonstrations of pushing a T into place, from its state."""

import time
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import pairwise
from typing import Any

import gymnasium
import numpy as np

from lcil_ros.benchmarks.report import outside_data
from lcil_ros.benchmarks.yard import use_one_core
from lcil_ros.control.asking import Alarm
from lcil_ros.control.controller import Controller
from lcil_ros.core import Frame, Outcome
from lcil_ros.episodes.episode import Episode
from lcil_ros.errors import LcilError
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.policies.model import Model
from lcil_ros.progress import track, training_progress
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.robot_file import parse_spec
from lcil_ros.robot.rotations import rotations
from lcil_ros.training.trainer import Recipe, train

COMMAND = "push the block into place"
EPISODES, MAX_STEPS = 200, 300
# The median score at which the humans' takes end. Beyond it, the robot has been shown little.
HUMAN_SCORE = 0.9
# Distances are in the simulator's pixels. The pusher may go anywhere within one tick.
ROBOT = parse_spec(
    """
    name: pusht
    rate_hz: 10
    observations:
      pusher: {topic: joint_states, type: sensor_msgs/msg/JointState, joints: [x, y]}
      block: {topic: block, type: geometry_msgs/msg/Pose2D, fields: [x, y, theta]}
    actions:
      pusher:
        topic: commands
        type: sensor_msgs/msg/JointState
        limits: {x: [0, 512], y: [0, 512]}
        speeds: 5120
    """,
    "pusht",
)


@dataclass(frozen=True)
class Push:
    """`score` is the best share of the target that was covered, over 0.95 and at most 1."""

    score: float
    asked: bool
    tick_seconds: list[float]


def measure(seed: int) -> dict[str, float]:
    if not find_spec("gym_pusht"):
        raise LcilError("this needs gym-pusht, which make setup installs")
    started = time.perf_counter()
    with training_progress() as progress:
        model = train(ROBOT, demonstrations(), Recipe(seed=seed), progress)
    train_s = time.perf_counter() - started
    use_one_core()
    # Lower seeds were used in tuning.
    seeds = range(10**6 * (1 + seed), 10**6 * (1 + seed) + EPISODES)
    alone, watched = (pushes(model, seeds, asking) for asking in (False, True))
    scores, asked = np.array([one.score for one in alone]), np.array([one.asked for one in watched])
    early = asked & (np.array([one.score for one in watched]) < HUMAN_SCORE)
    milliseconds = 1000 * np.concatenate([one.tick_seconds for one in alone])
    return {
        "score": scores.mean(),
        "score_interval": 1.96 * scores.std() / EPISODES**0.5,
        "success": np.mean(scores >= 1, dtype=float),
        "train_s": train_s,
        "false_requests": np.mean(early[scores >= HUMAN_SCORE]),
        "requests": asked.mean(),
        "failures": np.sum(scores < 0.8, dtype=float),
        "failures_caught": asked[scores < 0.8].sum(),
        "step_p50_ms": float(np.percentile(milliseconds, 50)),
        "step_p99_ms": float(np.percentile(milliseconds, 99)),
    }


def demonstrations() -> list[Episode]:
    """The simulator cut each take off in mid-push, so none of them shows the task's end."""
    with np.load(outside_data("pusht_human.npz")) as data:
        states, actions, ends = data["state"], data["action"], data["episode_ends"]
    turning = {name: rotations(seen, MessageTypes()) for name, seen in ROBOT.observations.items()}
    return [
        Episode(
            f"human-{start:05}",
            (COMMAND,),
            {"pusher": states[start:end, :2], "block": states[start:end, 2:]},
            held=np.vstack([states[start, :2], actions[start : end - 1]]),
            actions=actions[start:end],
            shown=np.ones(end - start, bool),
            finished=False,
            rotations=turning,
        )
        for start, end in pairwise([0, *ends])
    ]


def pushes(model: Model, seeds: range, asking: bool) -> list[Push]:
    world, policy = gymnasium.make("gym_pusht:gym_pusht/PushT-v0"), ImitationPolicy(model)
    policy.warm_up()
    alarm = Alarm(model.calibration) if asking else None
    return [_push(world, Controller(ROBOT, policy, alarm), at) for at in track(seeds, "Pushing")]


def _push(world: Any, controller: Controller, seed: int) -> Push:
    state, score, seconds = world.reset(seed=seed)[0], 0.0, []
    controller.order(COMMAND, 0.0)
    for tick in range(MAX_STEPS):
        frame = Frame(
            {"pusher": state[:2].astype(np.float32), "block": state[2:].astype(np.float32)}
        )
        started = time.perf_counter()
        step = controller.tick(frame, tick / ROBOT.rate_hz, {"pusher": state[:2]})
        seconds.append(time.perf_counter() - started)
        state, reward, solved, _, _ = world.step(controller.held)
        score = max(score, float(reward))
        if solved or step.outcome is not None:
            break
    return Push(score, step.outcome is Outcome.ASKED, seconds)
