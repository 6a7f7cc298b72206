"""Rebuilds each tick's frame from a recording, in one pass and in bounded memory."""

from bisect import bisect_right
from collections import deque
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
from rosbags.rosbag2 import Reader

from lcil_ros.core import Array, Frame
from lcil_ros.episodes.folder import MAX_EPISODE_S, ROBOT_FILE, EpisodeInfo
from lcil_ros.episodes.working import Working
from lcil_ros.errors import InputError
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.robot_file import load_robot
from lcil_ros.robot.spec import Robot
from lcil_ros.robot.streams import Streams, checksum, observation_of
from lcil_ros.robot.ticks import TICK_TOPIC, Tick
from lcil_ros.spill import roomy_array

# Of each topic. The recorder may hear a tick some time before or after its messages.
WINDOW_BYTES = 96 * 2**20
_LEAST_WINDOW_MESSAGES = 16
_BYTES_AROUND_A_MESSAGE = 300
_NO_POSE = np.full(3, np.nan)


class UnusableEpisodeError(InputError):
    """The recording is sound, but there is nothing to learn from it."""


@dataclass
class Rebuilt:
    """`faults` says, for each tick, why it has no frame, or is ""."""

    robot: Robot
    types: MessageTypes
    length: int
    working: Working
    ticks: list[Tick] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    poses: list[Array] = field(default_factory=list)
    pose_frame: str = ""
    _vectors: dict[str, dict[int, Array]] = field(default_factory=dict)
    _pictures: dict[str, Array] = field(default_factory=dict)

    def add(self, tick: Tick, frame: Frame | str) -> None:
        at = len(self.ticks)
        self.ticks.append(tick)
        self.faults.append(frame if isinstance(frame, str) else "")
        if isinstance(frame, str) or frame.pose is None:
            self.poses.append(_NO_POSE)
        else:
            self.poses.append(frame.pose)
            self.pose_frame = frame.pose_frame
        for name, array in ({} if isinstance(frame, str) else frame.arrays).items():
            if array.ndim == 1:
                self._vectors.setdefault(name, {})[at] = array
                continue
            if name not in self._pictures:
                self._pictures[name] = roomy_array((self.length, *array.shape), array.dtype)
            self._pictures[name][at] = array

    def take_rows(self, rows: list[int]) -> dict[str, Array]:
        """The observations at these rising ticks. Pictures are moved in place, so call it once."""
        try:
            taken = {
                name: np.stack([vectors[at] for at in rows])
                for name, vectors in self._vectors.items()
            }
        except ValueError:
            raise UnusableEpisodeError("an array in its observations changes length") from None
        first = rows[0]
        for name, pictures in self._pictures.items():
            for place, at in enumerate(rows, first):
                if place != at:
                    pictures[place] = pictures[at]
            taken[name] = pictures[first : first + len(rows)]
        return {name: taken[name] for name in self.robot.observations}


def rebuild(path: Path, info: EpisodeInfo) -> Rebuilt:
    with Reader(path) as bag:
        tick_topic = info.topics[TICK_TOPIC]
        length = sum(one.msgcount for one in bag.connections if one.topic == tick_topic)
        if length < 2:
            raise UnusableEpisodeError("it is shorter than two ticks")
        types = _types(tuple(sorted({(one.msgtype, one.msgdef.data) for one in bag.connections})))
        robot = load_robot(path / ROBOT_FILE, types)
        if length > MAX_EPISODE_S * robot.rate_hz + 1:
            raise UnusableEpisodeError(
                f"it is longer than {MAX_EPISODE_S:.0f} s; import it in parts, by time range"
            )
        working = Working(robot, types)
        replay = _Replay(Rebuilt(robot, types, length, working), info)
        shown_on = robot.procedure and info.topics[robot.procedure.topic]
        wanted = [c for c in bag.connections if c.topic in (tick_topic, shown_on, *replay.windows)]
        for connection, nanoseconds, raw in bag.messages(wanted):
            if connection.topic == tick_topic:
                replay.waiting.append((nanoseconds * 1e-9, raw))
                working.tick(nanoseconds * 1e-9)
            elif connection.topic == shown_on:
                working.hear(raw, nanoseconds * 1e-9)
            else:
                replay.hear(connection.topic, raw, nanoseconds * 1e-9)
    replay.play(until=float("inf"))
    return replay.rebuilt


@lru_cache(maxsize=4)
def _types(definitions: tuple[tuple[str, str], ...]) -> MessageTypes:
    """Parsing these takes as long as reading a take, and most takes have the same."""
    types = MessageTypes()
    for name, definition in definitions:
        types.learn(name, definition)
    return types


class _Replay:
    """Ticks wait until a topic's window is full, so that each sees far to both sides."""

    def __init__(self, rebuilt: Rebuilt, info: EpisodeInfo) -> None:
        self.rebuilt, robot = rebuilt, rebuilt.robot
        self._topics = {name: info.topics[seen.topic] for name, seen in robot.observations.items()}
        self.windows = {topic: _Window() for topic in self._topics.values()}
        self.waiting: deque[tuple[float, bytes]] = deque()
        self._streams = Streams(robot, rebuilt.types, replaying=True)

    def hear(self, topic: str, raw: bytes, now: float) -> None:
        window = self.windows[topic]
        window.add(raw, now)
        if window.is_full:
            self.play(until=window.times[len(window.times) // 2])
            window.drop(len(window.times) // 4)

    def play(self, until: float) -> None:
        observations = self.rebuilt.robot.observations
        while self.waiting and self.waiting[0][0] <= until:
            logged, raw = self.waiting.popleft()
            tick = Tick.decode(self.rebuilt.types, raw)
            for source, wanted in tick.checksums.items():
                name = observation_of(source)
                window = self.windows[self._topics[name]]
                if found := window.find(wanted, logged, observations[name].max_age_s):
                    self._streams.push(name, found, logged)
            frame = tick.fault or self._streams.frame(logged)
            self.rebuilt.add(tick, frame if isinstance(frame, Frame) else str(frame))


class _Window:
    """A stretch of one topic's recorded messages."""

    def __init__(self) -> None:
        self.times: list[float] = []
        self._messages: list[tuple[int, bytes]] = []
        self._by_checksum: dict[int, bytes] = {}
        self._bytes = 0

    @property
    def is_full(self) -> bool:
        size = self._bytes + _BYTES_AROUND_A_MESSAGE * len(self.times)
        return size > WINDOW_BYTES and len(self.times) >= _LEAST_WINDOW_MESSAGES

    def add(self, raw: bytes, now: float) -> None:
        self.times.append(now)
        self._messages.append((checksum(raw), raw))
        self._by_checksum[self._messages[-1][0]] = raw
        self._bytes += len(raw)

    def drop(self, oldest: int) -> None:
        del self.times[:oldest], self._messages[:oldest]
        self._by_checksum = dict(self._messages)
        self._bytes = sum(len(raw) for _, raw in self._messages)

    def find(self, wanted: int, now: float, max_age_s: float) -> bytes | None:
        """The message that the control node used or, if the recorder lost it, the one before."""
        if wanted in self._by_checksum:
            return self._by_checksum[wanted]
        before = bisect_right(self.times, now) - 1
        is_fresh = before >= 0 and self.times[before] >= now - max_age_s
        return self._messages[before][1] if is_fresh else None
