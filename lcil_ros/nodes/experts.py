"""Lets an expert in Python drive the running robot through its teleop, and records that."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from lcil_ros.core import CANCELLED, TOLD_TO_STOP, Array, Frame, Mode
from lcil_ros.episodes.writer import recorded_topics
from lcil_ros.errors import LcilError
from lcil_ros.experts import Expert
from lcil_ros.experts.take import ExpertTake
from lcil_ros.language.answers import checked_sentences
from lcil_ros.nodes import graph
from lcil_ros.nodes.client import CONNECT_S, Operator
from lcil_ros.nodes.runtime import seconds
from lcil_ros.nodes.subscriptions import RawSubscriptions
from lcil_ros.nodes.take_health import TakeHealth
from lcil_ros.nodes.teleop import running_robot
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.streams import Streams
from lcil_ros.robot.ticks import TICK_TOPIC, TICK_TYPE, Tick

LIMIT_S = 120.0
_SILENT_TICKS_S, _FINAL_STOPS = 3.0, 3
_BUSY = {Mode.STOPPED: "the robot is stopped", Mode.RUNNING: "a command is running"}


def record_expert(
    operator: Operator, expert: Expert, sentences: Sequence[str], limit_s: float = LIMIT_S
) -> str:
    """Returns what the recorder says. A take that the expert does not finish is discarded."""
    wordings = checked_sentences(sentences if isinstance(sentences, str) else "\n".join(sentences))
    with ExitStack() as stack:
        link = _Link(operator, stack)
        take = ExpertTake(link.robot, expert, wordings[0], link.types)
        link.connect()
        operator.start_demonstration(wordings)
        health, until, keep = TakeHealth(operator), time.monotonic() + limit_s, False
        stack.callback(health.close)
        known = len(operator.statuses)
        try:
            while not take.finished:
                if time.monotonic() > until:
                    raise LcilError(
                        f"the expert was not done in {limit_s:g} s; the take is discarded"
                    )
                if health.has_ended:
                    raise LcilError("the recorder gave the take up; its log says why")
                if any(map(_is_halt, operator.statuses[known:])):
                    raise LcilError("the robot was told to stop; the take is discarded")
                link.send(take.answer(*link.next_tick(), seconds(operator.node)))
            keep = True
        finally:
            for _ in range(_FINAL_STOPS):
                link.send(take.rest(link.ticks[-1].held, seconds(operator.node)))
                operator.pause(0.02)
            ending = "" if health.has_ended else operator.finish_demonstration(keep)
        return ending


def _is_halt(status: Any) -> bool:
    """A human would let go on hearing "stop" or on a cancel, and a script has to be made to."""
    return bool(status.mode != Mode.TELEOP and status.detail in (TOLD_TO_STOP, CANCELLED))


class _Link:
    """The robot's sensors and ticks in, and its teleop and the expert's working out."""

    def __init__(self, operator: Operator, stack: ExitStack) -> None:
        self._operator, self._node = operator, operator.node
        self.robot, self.types = running_robot(operator), MessageTypes()
        self._streams, self.ticks = Streams(self.robot, self.types), list[Tick]()
        heard = RawSubscriptions(self._node)
        stack.callback(heard.close)
        for name, seen in self.robot.observations.items():
            heard.add(seen.topic, seen.type, partial(self._on_sensor, name), seen.queue_depth)
        if maps := self._streams.map:
            heard.add_map(maps.topic, maps.push)
        heard.add(TICK_TOPIC, TICK_TYPE, self._on_tick, 1)
        kinds, sent = (
            recorded_topics(self.robot),
            [self.robot.procedure.topic] if self.robot.procedure else [],
        )
        self._publishers = {
            topic: self._node.create_publisher(graph.message_class(kinds[topic]), topic, 10)
            for topic in [*sent, *(action.input_topic for action in self.robot.actions.values())]
        }
        for publisher in self._publishers.values():
            stack.callback(self._node.destroy_publisher, publisher)

    def connect(self) -> None:
        until = time.monotonic() + CONNECT_S
        while problem := self._unreadiness():
            if time.monotonic() > until:
                raise LcilError(f"not recording: {problem}")
            self._operator.pause(0.05)

    def next_tick(self) -> tuple[Frame, Array]:
        """What the expert sees, and the command in force. Whatever stops a policy stops it too."""
        last = self.ticks[-1]
        patience_s = _SILENT_TICKS_S + 1 / self.robot.rate_hz
        self._operator.wait(lambda: self.ticks[-1] is not last, "the control node", patience_s)
        tick, frame = self.ticks[-1], self._streams.frame(seconds(self._node))
        problem = _BUSY.get(tick.mode) or tick.fault
        if problem or not isinstance(frame, Frame):
            raise LcilError(f"{problem or frame}; the take is discarded")
        return frame, tick.held

    def send(self, messages: dict[str, bytes]) -> None:
        for topic, raw in messages.items():
            self._publishers[topic].publish(raw)

    def _unreadiness(self) -> str:
        if not self.ticks:
            return "the control node is not active"
        if not isinstance(frame := self._streams.frame(seconds(self._node)), Frame):
            return str(frame)
        unheard = [
            topic for topic, one in self._publishers.items() if not one.get_subscription_count()
        ]
        no_map = frame.map if self._streams.map and isinstance(frame.map, str) else ""
        return no_map or "".join(f"nothing listens on {topic}" for topic in unheard[:1])

    def _on_sensor(self, name: str, raw: bytes) -> None:
        self._streams.push(name, raw, seconds(self._node))

    def _on_tick(self, raw: bytes) -> None:
        self.ticks[:] = [Tick.decode(self.types, raw)]
