"""What a ROS graph or a bag holds, and what was heard on it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lcil_ros.core import Array
from lcil_ros.errors import LcilError
from lcil_ros.robot.messages import MessageTypes, stamp_seconds
from lcil_ros.robot.stamps import CLOCK, header_stamp

# From the type of each published topic, the names of those to listen to.
Choice = Callable[[Mapping[str, str]], list[str]]

# Each topic's first messages are kept whole, up to this size or this count, whichever is more.
_KEPT_BYTES = 16 * 2**20
_KEPT_AT_LEAST = 8


@dataclass(frozen=True)
class Endpoint:
    """A publisher or a subscriber. `demands` names QoS that a default publisher does not offer."""

    node: str
    type: str
    reliable: bool = True
    latched: bool = False
    demands: tuple[str, ...] = ()

    @property
    def is_ours(self) -> bool:
        """The simulator is not: it stands for the robot."""
        name = self.node.rpartition("/")[2]
        return name.startswith("lcil_") and name != "lcil_simulator"


@dataclass
class Heard:
    """One topic's messages. `times` are of arrival, in seconds; `kept` are the first, whole.

    `stamps` mean something only if the type begins with a time, as a header and a Clock do.
    """

    type: str
    times: list[float] = field(default_factory=list)
    stamps: list[float] = field(default_factory=list)
    kept: list[bytes] = field(default_factory=list)
    size: int = 0

    def add(self, time: float, raw: bytes) -> None:
        if self.size < _KEPT_BYTES or len(self.kept) < _KEPT_AT_LEAST:
            self.kept.append(raw)
        self.size += len(raw)
        self.times.append(time)
        self.stamps.append(header_stamp(raw))

    @property
    def rate_hz(self) -> float:
        """0 until there are two messages."""
        span = self.times[-1] - self.times[0] if self.times else 0
        return (len(self.times) - 1) / span if span > 0 else 0.0

    @property
    def gaps(self) -> Array:
        return np.diff(self.times)


@dataclass
class Topic:
    publishers: list[Endpoint] = field(default_factory=list)
    subscribers: list[Endpoint] = field(default_factory=list)
    heard: Heard | None = None
    # Why it could not be listened to.
    obstacle: str = ""

    @property
    def sources(self) -> list[Endpoint]:
        return [one for one in self.publishers if not one.is_ours]

    @property
    def listeners(self) -> list[Endpoint]:
        """Those that may act on a message, and do not only record or show it."""
        return [
            one
            for one in self.subscribers
            if not one.is_ours
            and not one.node.rpartition("/")[2].startswith(("rosbag2_", "_ros2cli_", "rqt_"))
        ]


@dataclass
class Survey:
    """Topics and nodes go by their full names. A bag has a publisher for each topic, and no more.

    `parameters` are those of the nodes that take commands, and `active` says of each
    ros2_control controller whose state is known whether it runs.
    """

    topics: dict[str, Topic]
    ended: float
    types: MessageTypes = field(default_factory=MessageTypes)
    namespace: str = "/"
    parameters: dict[str, dict[str, Any]] = field(default_factory=dict)
    active: dict[str, bool] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)
    is_bag: bool = False

    def full_name(self, topic: str) -> str:
        return resolve(topic, self.namespace)

    def topic(self, name: str) -> Topic:
        return self.topics.get(self.full_name(name), Topic())

    def timed_messages(self, name: str) -> Iterator[tuple[float, Any]]:
        """The kept messages of a topic, less those that cannot be decoded."""
        if heard := self.topic(name).heard:
            for time, raw in zip(heard.times, heard.kept, strict=False):
                with suppress(LcilError):
                    yield time, self.types.decode(heard.type, raw)

    def messages(self, name: str) -> Iterator[Any]:
        return (message for _, message in self.timed_messages(name))

    def stamps(self, name: str) -> Array | None:
        """(messages,) in seconds, or None if the topic's messages begin with no header."""
        heard, first = self.topic(name).heard, next(self.messages(name), None)
        stamp = getattr(getattr(first, "header", None), "stamp", None)
        if not heard or stamp is None:
            return None
        return np.array(heard.stamps) if stamp_seconds(stamp) in heard.stamps else None

    def in_simulated_time(self) -> "Survey":
        """With arrivals as a node under use_sim_time would time them. /clock must have run."""
        clock = self.topics[CLOCK].heard
        assert clock is not None
        real, simulated = np.array(clock.times), np.array(clock.stamps)

        def converted(heard: Heard) -> Heard:
            # What came before the clock cannot be timed. A latched message stays even so.
            early = min(int(np.searchsorted(heard.times, real[0])), max(len(heard.times) - 1, 0))
            times = np.interp(heard.times[early:], real, simulated).tolist()
            stamps, kept = heard.stamps[early:], heard.kept[early:] or heard.kept[-1:]
            return replace(heard, times=times, stamps=stamps, kept=kept)

        topics = {
            name: replace(topic, heard=converted(topic.heard)) if topic.heard else topic
            for name, topic in self.topics.items()
        }
        return replace(self, topics=topics, ended=float(simulated[-1]))


def resolve(name: str, namespace: str) -> str:
    return name if name.startswith("/") else f"{namespace.rstrip('/')}/{name}"
