"""Hears the recorder's worries about the take that is going on."""

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from lcil_ros.nodes import graph
from lcil_ros.nodes.client import Operator


class TakeHealth:
    """What the recorder says of the take that is going on. `has_ended` if it gave that up."""

    def __init__(self, operator: Operator) -> None:
        self._node, self._said, self.has_ended = operator.node, "", False
        self._news: list[str] = []
        self._name = f"{self._node.get_namespace().rstrip('/')}/lcil_recorder: recording"
        self._subscription = self._node.create_subscription(
            DiagnosticArray, graph.DIAGNOSTICS, self._on_report, 100
        )

    def news(self) -> list[str]:
        """The warnings since the last call."""
        news, self._news = self._news, []
        return news

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def _on_report(self, report: DiagnosticArray) -> None:
        for status in report.status:
            if status.name != self._name:
                continue
            self.has_ended = status.level == DiagnosticStatus.ERROR
            if status.level == DiagnosticStatus.WARN and status.message != self._said:
                self._news.append(status.message)
            self._said = status.message
