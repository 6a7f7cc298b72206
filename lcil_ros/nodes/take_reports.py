"""Says how a take is going, in the log, on lcil/recording and on /diagnostics."""

import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from lcil_ros.msg import Recording
from lcil_ros.nodes import graph

_REPEAT_S = 1.0


class TakeReports:
    def __init__(self, node: Any, robot_name: str) -> None:
        self._node, self._robot_name = node, robot_name
        self._publisher = node.create_publisher(DiagnosticArray, graph.DIAGNOSTICS, 10)
        self._troubled: dict[str, str] = {}
        self._published = 0.0
        self._recording = node.create_publisher(Recording, graph.RECORDING, graph.LATCHED)
        self._take = Recording()
        self._recording.publish(self._take)

    def began(self, sentences: list[str], is_lesson: bool) -> None:
        self._node.get_logger().info(f"recording '{sentences[0]}'")
        self.recording({})
        self._announce(Recording(sentences=sentences, is_lesson=is_lesson))

    def finished(self, ending: str) -> None:
        self._node.get_logger().info(ending)
        self._announce(Recording(ending=ending))
        self.recording({})

    def recording(self, problems: dict[str, str]) -> None:
        """`problems` is by stream. Each is logged once, and keeps its words while it lasts."""
        changed = problems.keys() != self._troubled.keys()
        for name in sorted(problems.keys() - self._troubled.keys()):
            self._node.get_logger().warning(f"while recording, {problems[name]}")
        self._troubled = {name: self._troubled.get(name, text) for name, text in problems.items()}
        if changed and self._take.sentences:
            self._take.warning = "; ".join(self._troubled.values())
            self._announce(self._take)
        if changed or time.monotonic() - self._published > _REPEAT_S:
            level = DiagnosticStatus.WARN if problems else DiagnosticStatus.OK
            self._publish(level, "; ".join(self._troubled.values()) or "ok")

    def ended(self, reason: str) -> None:
        """For a take that has ended by itself."""
        self._node.get_logger().error(reason)
        self._troubled = {}
        self._publish(DiagnosticStatus.ERROR, reason)
        self._announce(Recording(ending=reason))

    def _announce(self, take: Any) -> None:
        self._take = take
        self._recording.publish(take)

    def _publish(self, level: Any, message: str) -> None:
        name = f"{self._node.get_fully_qualified_name()}: recording"
        status = DiagnosticStatus(
            name=name, hardware_id=self._robot_name, level=level, message=message
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)
        self._published = time.monotonic()
