"""What the control node tells the operator: status, uncertainty, requests and diagnostics."""

import shlex
import time
from collections import Counter
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from lcil_ros.control.controller import Controller
from lcil_ros.control.loop import STALLED, ControlLoop
from lcil_ros.core import Mode, Step
from lcil_ros.msg import DemonstrationRequest, Status, Uncertainty
from lcil_ros.nodes import graph
from lcil_ros.nodes.runtime import seconds
from lcil_ros.robot.ticks import TICK_TOPIC

_SLOW_LOOP = 0.8
# DDS may take 4 s to find a sensor.
_PATIENCE_S = 6.0


class Reports:
    def __init__(self, node: Any) -> None:
        self._node = node
        self._status = node.create_publisher(Status, graph.STATUS, graph.LATCHED)
        self._uncertainty = node.create_publisher(Uncertainty, graph.UNCERTAINTY, 10)
        self._request = node.create_publisher(DemonstrationRequest, graph.REQUEST, 10)
        self._diagnostics = node.create_publisher(DiagnosticArray, graph.DIAGNOSTICS, 10)
        self._last_diagnosis = time.monotonic()
        self._failing_since: dict[str, float] = {}
        self._warned: set[str] = set()
        self.model = ""
        self.taught: list[str] = []

    def step(self, step: Step, controller: Controller) -> None:
        if doubt := step.uncertainty:
            message = Uncertainty(stamp=self._stamp(), score=doubt.score, threshold=doubt.threshold)
            message.part_names, message.parts = list(doubt.parts), list(doubt.parts.values())
            self._uncertainty.publish(message)
        if asked := step.request:
            self._request.publish(DemonstrationRequest(stamp=self._stamp(), **vars(asked)))
        if step.detail:
            read_back = controller.instruction.read_back if controller.instruction else ""
            self.status(step.mode, step.detail, controller.command, read_back)

    def status(self, mode: Mode, detail: str, command: str = "", read_back: str = "") -> None:
        status = Status(stamp=self._stamp(), mode=mode.value, detail=detail, command=command)
        status.read_back, status.model, status.taught = read_back, self.model, self.taught
        self._status.publish(status)
        self._node.get_logger().info(f"{mode.value}: {detail}" + (command and f" ({command})"))

    def diagnose(self, loop: ControlLoop, counts: Counter[str]) -> None:
        """Publishes the rates since the last call, and clears `counts`."""
        elapsed, now = time.monotonic() - self._last_diagnosis, seconds(self._node)
        self._last_diagnosis += elapsed
        robot = loop.controller.robot

        def entry(name: str, level: Any, message: str, **values: float) -> Any:
            return DiagnosticStatus(
                name=f"{self._node.get_fully_qualified_name()}: {name}",
                hardware_id=robot.name,
                level=level if message else DiagnosticStatus.OK,
                message=message or "ok",
                values=[KeyValue(key=key, value=f"{value:.3f}") for key, value in values.items()],
            )

        rate = counts[TICK_TOPIC] / elapsed
        slow = "slower than rate_hz" if rate < _SLOW_LOOP * robot.rate_hz else ""
        report = DiagnosticArray(status=[entry("loop", DiagnosticStatus.WARN, slow, rate_hz=rate)])
        self._warn_once(TICK_TOPIC, STALLED if now == 0 else "")
        for name in robot.observations:
            age = loop.streams.age(name, now)
            problem = loop.streams.problem(name, now)
            self._warn_once(name, problem)
            values = {
                "rate_hz": counts[name] / elapsed,
                "age_s": float("inf") if age is None else age,
            }
            report.status.append(entry(name, DiagnosticStatus.ERROR, problem, **values))
        report.header.stamp = self._stamp()
        self._diagnostics.publish(report)
        counts.clear()

    def _warn_once(self, name: str, problem: str) -> None:
        if not problem:
            self._failing_since.pop(name, None)
            return
        lasted_s = time.monotonic() - self._failing_since.setdefault(name, time.monotonic())
        if lasted_s > _PATIENCE_S and name not in self._warned:
            self._warned.add(name)
            robot = shlex.quote(self._node.get_parameter("robot").value)
            self._node.get_logger().warning(f"{problem}. To see why: lcil doctor --robot {robot}")

    def _stamp(self) -> Any:
        return self._node.get_clock().now().to_msg()
