"""The control node's side of the robot: sensors and teleop in, commands and ticks out."""

import time
from collections import Counter, deque
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy

from lcil_ros.control.loop import WATCH_PERIODS, ControlLoop
from lcil_ros.core import Array, Step
from lcil_ros.errors import SensorError
from lcil_ros.nodes.graph import message_class
from lcil_ros.nodes.runtime import seconds, steady_clock
from lcil_ros.nodes.subscriptions import RawSubscriptions
from lcil_ros.robot.commands import JOG_TOPIC, JOG_TYPE
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.ticks import TICK_TOPIC, TICK_TYPE

_ECHO_S = 1.0
_FINAL_STOPS = 3
_FINAL_STOP_GAP_S = 0.02


class RobotLink:
    """Runs the control loop between `open` and `close`, and hands each step to `report`."""

    def __init__(
        self, node: Any, loop: ControlLoop, types: MessageTypes, report: Callable[[Step], None]
    ) -> None:
        self._node, self._loop, self._types, self._report = node, loop, types, report
        self._robot = loop.controller.robot
        self._commands = {
            group: node.create_publisher(message_class(action.type), action.topic, 10)
            for group, action in self._robot.actions.items()
        }
        self._ticks = node.create_publisher(message_class(TICK_TYPE), TICK_TOPIC, 100)
        self._sent: dict[str, deque[tuple[float, list[float]]]] = {
            group: deque(maxlen=1000) for group in self._commands
        }
        self._timers: list[Any] = []
        self._subscriptions: RawSubscriptions | None = None
        self._teleop: list[Any] = []
        # Messages of each observation, and under TICK_TOPIC the ticks, for the diagnostics.
        self.counts: Counter[str] = Counter()

    @property
    def is_open(self) -> bool:
        return self._subscriptions is not None

    def open(self) -> None:
        node, period = self._node, 1 / self._robot.rate_hz
        self._subscriptions = RawSubscriptions(node)
        # Best effort hears every publisher, from its first message on.
        anyone = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
        inputs: list[tuple[str, str, Callable[[bytes], None]]] = [
            (action.input_type, action.input_topic, partial(self._on_teleop, group))
            for group, action in self._robot.actions.items()
        ]
        self._teleop = [
            node.create_subscription(message_class(type_name), topic, take, anyone, raw=True)
            for type_name, topic, take in [*inputs, (JOG_TYPE, JOG_TOPIC, self._on_jog)]
        ]
        for name, seen in self._robot.observations.items():
            take = partial(self._on_sensor, name)
            self._subscriptions.add(seen.topic, seen.type, take, depth=seen.queue_depth)
        if maps := self._loop.streams.map:
            self._subscriptions.add_map(maps.topic, maps.push)
        steady = steady_clock()
        self._timers = [node.create_timer(WATCH_PERIODS * period, self._watch, clock=steady)]
        if self._robot.paced_by is None:
            simulated = node.get_parameter("use_sim_time").value
            clock = node.get_clock() if simulated else steady
            self._timers.append(node.create_timer(period, self._tick, clock=clock))

    def close(self, reason: str) -> None:
        """Stops the robot. No tick follows, so the run of stops is sent here."""
        if self._subscriptions is None:
            return
        step = self._loop.controller.cancel(reason)
        self._subscriptions.close()
        self._subscriptions = None
        while self._timers:
            self._node.destroy_timer(self._timers.pop())
        while self._teleop:
            self._node.destroy_subscription(self._teleop.pop())
        for _ in range(_FINAL_STOPS):
            self._send(step.send)
            time.sleep(_FINAL_STOP_GAP_S)
        self._report(step)

    def destroy(self) -> None:
        for publisher in [*self._commands.values(), self._ticks]:
            self._node.destroy_publisher(publisher)

    def act(self, step: Step) -> None:
        self._send(step.send)
        self._report(step)

    def _send(self, commands: dict[str, Array]) -> None:
        for group, command in commands.items():
            raw = self._loop.commands[group].encode(command, seconds(self._node))
            self._commands[group].publish(raw)
            self._sent[group].append((time.monotonic(), command.tolist()))

    def _tick(self) -> None:
        self.act(self._loop.tick(seconds(self._node)))
        self._ticks.publish(self._loop.record().encode(self._types))
        self.counts[TICK_TOPIC] += 1

    def _on_sensor(self, name: str, raw: bytes) -> None:
        paces = self._loop.streams.push(name, raw, seconds(self._node))
        self.counts[name] += 1
        if paces and name == self._robot.paced_by:
            self._tick()

    def _on_teleop(self, group: str, raw: bytes) -> None:
        if self._robot.actions[group].teleop_topic or not self._is_echo(group, raw):
            self.act(self._loop.steer(group, raw, seconds(self._node)))

    def _on_jog(self, raw: bytes) -> None:
        for group in self._robot.actions:
            self.act(self._loop.jog(group, raw, seconds(self._node)))

    def _is_echo(self, group: str, raw: bytes) -> bool:
        """Whether a message on the robot's own command topic is one that we sent."""
        try:
            heard = self._loop.commands[group].decode(raw).tolist()
        except SensorError:
            return False
        for entry in self._sent[group]:
            if entry[1] == heard and time.monotonic() - entry[0] < _ECHO_S:
                self._sent[group].remove(entry)
                return True
        return False

    def _watch(self) -> None:
        """Acts when whatever should bring the ticks does not."""
        now = seconds(self._node)
        self.act(self._loop.watch(now, time.monotonic()))
        if self._loop.is_due(now):
            self._tick()
