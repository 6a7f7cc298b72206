"""Runs a simulated world through the control loop, in step with it and without ROS."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lcil_ros.control.asking import Alarm
from lcil_ros.control.controller import Controller
from lcil_ros.control.loop import ControlLoop
from lcil_ros.core import Frame, Policy, Step, Understood
from lcil_ros.episodes.writer import EpisodeWriter
from lcil_ros.experts.protocol import Expert
from lcil_ros.experts.take import ExpertTake
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.spec import Robot
from lcil_ros.robot.ticks import TICK_TOPIC


class Rig:
    """A world has `messages(now, types)` and `step(command)`, and is reset by the caller."""

    def __init__(self, robot: Robot, world: Any, max_ticks: int) -> None:
        self.robot, self.world, self._max_ticks = robot, world, max_ticks
        self._types = MessageTypes()

    def run(
        self, policy: Policy, alarm: Alarm | None, text: str, understood: Understood | None = None
    ) -> Step:
        """Gives a command, and returns the last step."""
        loop = ControlLoop(Controller(self.robot, policy, alarm), self._types)
        step = loop.controller.order(text, 0.0, understood)
        for now, _ in self._ticks(loop):
            if step.outcome is not None:
                break
            step = loop.tick(now)
        return step

    def record(self, expert: Expert, sentences: list[str], data: Path, name: str) -> Path | None:
        """A take that the expert does not finish in time is discarded."""
        robot, types = self.robot, self._types
        loop = ControlLoop(Controller(robot), types)
        take = ExpertTake(robot, expert, sentences[0], types)
        writer = EpisodeWriter(data, robot, sentences, types, name=name)
        for now, messages in self._ticks(loop):
            loop.tick(now)
            sent = {robot.observations[name].topic: raw for name, raw in messages.items()}
            sent[TICK_TOPIC] = loop.record().encode(types)
            for topic, raw in sent.items():
                writer.write(topic, raw, now)
            if take.finished:
                return writer.keep()
            frame, later = loop.streams.frame(now), now + 0.5 / robot.rate_hz
            assert isinstance(frame, Frame)
            answers = take.answer(frame, loop.controller.held, later)
            for topic, raw in answers.items():
                writer.write(topic, raw, later)
            for group, action in robot.actions.items():
                loop.steer(group, answers[action.input_topic], later)
        writer.discard()
        return None

    def _ticks(self, loop: ControlLoop) -> Iterator[tuple[float, dict[str, bytes]]]:
        """Delivers the sensors, yields to the caller's tick, then moves by the held command."""
        if loop.streams.map:
            loop.streams.map.push(self.world.map_message(self._types))
        for tick in range(1, 1 + self._max_ticks):
            now = tick / self.robot.rate_hz
            messages = self.world.messages(now, self._types)
            for name, raw in messages.items():
                loop.streams.push(name, raw, now)
            yield now, messages
            self.world.step(loop.controller.held)
