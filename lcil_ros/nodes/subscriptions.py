"""Subscriptions to a robot's own topics, whose quality of service is not ours to choose."""

from collections.abc import Callable
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy

from lcil_ros.nodes.graph import LATCHED, message_class
from lcil_ros.robot.maps import MAP_TYPE

_CHECK_PERIOD_S = 0.5


class RawSubscriptions:
    """Delivers serialised messages, reliably wherever every publisher offers that.

    A reliable subscriber hears nothing from a best-effort publisher, and a best-effort one
    loses most large images.
    """

    def __init__(self, node: Any) -> None:
        self._node = node
        self._subscriptions: list[Any] = []
        self._latched: list[Any] = []
        self._timer = node.create_timer(_CHECK_PERIOD_S, self._match)

    def add(self, topic: str, type_name: str, take: Callable[[bytes], None], depth: int) -> None:
        self._subscriptions.append(self._create(message_class(type_name), topic, take, depth))

    def add_map(self, topic: str, take: Callable[[bytes], None]) -> None:
        """Most publishers keep their last map for latecomers, who hear no others that way."""
        self.add(topic, MAP_TYPE, take, 1)
        kind = message_class(MAP_TYPE)
        self._latched.append(self._node.create_subscription(kind, topic, take, LATCHED, raw=True))

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        while self._latched:
            self._node.destroy_subscription(self._latched.pop())
        while self._subscriptions:
            self._node.destroy_subscription(self._subscriptions.pop())

    def _create(self, kind: Any, topic: str, take: Callable[[bytes], None], depth: int) -> Any:
        reliability = self._offered(topic)
        qos = QoSProfile(depth=depth, reliability=reliability or ReliabilityPolicy.BEST_EFFORT)
        return self._node.create_subscription(kind, topic, take, qos, raw=True)

    def _offered(self, topic: str) -> Any:
        publishers = self._node.get_publishers_info_by_topic(topic)
        offers = {publisher.qos_profile.reliability for publisher in publishers}
        if offers == {ReliabilityPolicy.RELIABLE}:
            return ReliabilityPolicy.RELIABLE
        return ReliabilityPolicy.BEST_EFFORT if offers else None

    def _match(self) -> None:
        for at, old in enumerate(self._subscriptions):
            if self._offered(old.topic) not in (None, old.qos_profile.reliability):
                depth = old.qos_profile.depth
                self._subscriptions[at] = self._create(old.msg_type, old.topic, old.callback, depth)
                self._node.destroy_subscription(old)
