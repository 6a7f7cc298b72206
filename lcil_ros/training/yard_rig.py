"""The yard, driven through the product's own control loop, in step with it and without ROS."""

import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from lcil_ros.control.asking import Alarm
from lcil_ros.control.controller import Controller
from lcil_ros.control.loop import ControlLoop
from lcil_ros.core import Outcome, Policy, Step
from lcil_ros.episodes.writer import EpisodeWriter
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.robot_file import load_robot
from lcil_ros.robot.ticks import TICK_TOPIC
from lcil_ros.worlds.yard.changes import apply_change
from lcil_ros.worlds.yard.scene import Pose
from lcil_ros.worlds.yard.teacher import TAUGHT_TARGETS, Teacher, labels
from lcil_ros.worlds.yard.topics import sensor_messages
from lcil_ros.worlds.yard.world import STEP_S, Yard

TIME_LIMIT_S = 25.0
_BRAKING_STEPS = 5
# The six commands of the shipped model, 20 times each.
LESSONS = TAUGHT_TARGETS * 20


@dataclass(frozen=True)
class Run:
    """One command, carried out. `steps` ends with the step that ended it, if one did."""

    steps: list[Step]
    success: bool
    tick_seconds: list[float]
    poses: list[Pose]

    @property
    def asked(self) -> bool:
        return self.steps[-1].outcome is Outcome.ASKED

    @property
    def stopped(self) -> bool:
        """By a request, or by a fault such as a frozen camera."""
        return self.steps[-1].outcome in (Outcome.ASKED, Outcome.FAULT)


def scripted_lesson(name: str) -> tuple[str, int] | None:
    """The target and the seed from which `YardRig.demonstrate` made the episode of this name."""
    match = re.fullmatch(r"scripted-(\d{10})-([a-z]+)-([a-z]+)", name)
    return (f"{match[2]} {match[3]}", int(match[1])) if match else None


class YardRig:
    """`change` names what differs in the yard from the tick `onset` on.

    Its strength differs with the layout, unless `change_seed` is given.
    """

    def __init__(
        self,
        world: Yard | None = None,
        change: str = "",
        onset: int = 0,
        change_seed: int | None = None,
    ) -> None:
        self.change, self.onset, self._change_seed = change, onset, change_seed
        self.types = MessageTypes()
        self.robot = load_robot("yard", self.types)
        self.world = world or Yard()

    def run(self, policy: Policy, alarm: Alarm | None, text: str, target: str, seed: int) -> Run:
        """Success is saying "done" at the target, in time and without a collision."""
        loop = ControlLoop(Controller(self.robot, policy, alarm), self.types)
        steps, tick_seconds, poses = [loop.controller.order(text, 0.0)], [], []
        for now, _ in self._ticks(loop, target, seed):
            if steps[-1].outcome is not None:
                break
            poses.append(self.world.pose)
            started = time.perf_counter()
            steps.append(loop.tick(now))
            tick_seconds.append(time.perf_counter() - started)
        for _ in range(_BRAKING_STEPS):
            self.world.step(np.zeros(2))
        success = steps[-1].outcome is Outcome.DONE and self._arrived(target)
        return Run(steps, success, tick_seconds, poses)

    def demonstrate(self, data: Path, target: str, seed: int) -> Path | None:
        """Records the teacher on the teleop input. A failed or empty take is discarded."""
        rng = np.random.default_rng([seed, 1])
        loop = ControlLoop(Controller(self.robot), self.types)
        name = f"{self.change or 'scripted'}-{seed:010}-{target.replace(' ', '-')}"
        writer = EpisodeWriter(data, self.robot, labels(target, rng), self.types, name=name)
        teacher, base = Teacher(target, rng), self.robot.actions["base"]
        moved = False
        for now, messages in self._ticks(loop, target, seed):
            for name, raw in messages.items():
                writer.write(self.robot.observations[name].topic, raw, now)
            loop.tick(now)
            writer.write(TICK_TOPIC, loop.record().encode(self.types), now)
            if teacher.finished:
                break
            raw = loop.commands["base"].encode(teacher.act(self.world.sightings()), now)
            loop.steer("base", raw, now)
            moved |= bool(loop.controller.held.any())
            writer.write(base.input_topic, raw, now)
            writer.write(base.topic, loop.commands["base"].encode(loop.controller.held, now), now)
        if teacher.finished and moved and self._arrived(target):
            return writer.keep()
        writer.discard()
        return None

    def record(self, data: Path, targets: Iterable[str], first_seed: int) -> None:
        """One good demonstration for each entry of `targets`."""
        seeds = count(first_seed)
        for target in targets:
            while not self.demonstrate(data, target, next(seeds)):
                pass

    def _ticks(
        self, loop: ControlLoop, target: str, seed: int
    ) -> Iterator[tuple[float, dict[str, bytes]]]:
        """Delivers the sensors, yields to the caller's tick, then moves by the held command."""
        observation, _ = self.world.reset(seed=seed, options={"target": target})
        for tick in range(round(TIME_LIMIT_S / STEP_S)):
            now = tick * STEP_S
            if self.change and tick == self.onset:
                apply_change(self.world, self.change, self._change_seed or seed)
                observation = self.world.observe()
            messages = sensor_messages(observation, self.world.pose, now, self.types)
            for name, raw in messages.items():
                loop.streams.push(name, raw, now)
            yield now, messages
            observation, _, collided, _, _ = self.world.step(loop.controller.held)
            if collided:
                return

    def _arrived(self, target: str) -> bool:
        return self.world.at() == target and not self.world.collided
