"""The latest messages of each observation, assembled into frames."""

import zlib
from collections.abc import Hashable, Mapping
from functools import lru_cache

import numpy as np
from rosbags.interfaces import Nodetype

from lcil_ros.core import Array, Driver, Frame
from lcil_ros.errors import SensorError
from lcil_ros.robot.arrivals import Arrival
from lcil_ros.robot.codecs import finite, make_codec
from lcil_ros.robot.frozen import FreezeWatch
from lcil_ros.robot.joints import JointReadings
from lcil_ros.robot.maps import MapStream
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.observations import JOINT_STATE, Observation
from lcil_ros.robot.poses import planar_pose
from lcil_ros.robot.spec import Robot
from lcil_ros.robot.stamps import Lateness, header_stamp

_MAX_PUBLISHERS = 64
_HEADER = (Nodetype.NAME, "std_msgs/msg/Header")


class Streams:
    """Takes serialised messages as they come, and decodes only those that a frame needs.

    With `replaying`, messages are those that a tick has accepted, and are not judged again.
    """

    def __init__(self, robot: Robot, types: MessageTypes, replaying: bool = False) -> None:
        self._robot, self._types = robot, types
        self.map = MapStream(robot.map, types) if robot.map else None
        self._joints = {
            name: _JointStream(seen, types, replaying)
            for name, seen in robot.observations.items()
            if seen.type == JOINT_STATE
        }
        self._streams = {
            name: self._joints.get(name) or _WholeStream(seen, types, replaying)
            for name, seen in robot.observations.items()
        }

    def push(self, name: str, raw: bytes, now: float) -> bool:
        """Whether the message may pace a tick: of split joints, only the first joint's does."""
        return self._streams[name].push(raw, now)

    def age(self, name: str, now: float) -> float | None:
        """Seconds since the oldest of its messages arrived, or None before they all have."""
        return max((arrival.age(now) for arrival in self._streams[name].arrivals), default=None)

    def is_fresh(self, name: str, now: float) -> bool:
        return not self.problem(name, now)

    def problem(self, name: str, now: float) -> str:
        """Why an observation is missing or out of date, or ""."""
        problem = self._streams[name].problem(now)
        return problem and f"{name} is {problem}"

    def frame(self, now: float, mover: Driver = Driver.NOBODY) -> Frame | SensorError:
        """Every observation, or what is wrong with one. Nothing is ever filled in.

        `mover` is whose command is moving the robot, and nobody while it is told to rest.
        """
        arrays = {}
        # Each is looked at even if another fails, so that a camera's watch misses nothing.
        for name, array in [(name, self._array(name, now, mover)) for name in self._streams]:
            if isinstance(array, SensorError):
                return array
            arrays[name] = array
        stamps = {name: one.arrivals[0].time for name, one in self._streams.items()}
        if (posed := self._robot.pose) is None:
            return Frame(arrays, stamps)
        kind, raw = self._robot.observations[posed].type, self._streams[posed].arrivals[0].raw
        pose = planar_pose(kind, self._types.decode(kind, raw))
        return Frame(arrays, stamps, *pose, self.map.latest if self.map else Frame.map)

    def positions(self, joints: Mapping[str, str], now: float) -> Array | None:
        """(joints,) as measured, if each is fresh, whatever state the other sensors are in.

        `joints` gives the observation that measures each, since two arms may share names.
        """
        found = [self._joints[name].position(joint, now) for joint, name in joints.items()]
        return None if None in found else np.array(found)

    def checksums(self) -> dict[str, int]:
        """Identifies the messages that the latest frame was made of, in the order they came.

        An observation's first is under its name, and any others under `name/1` and so on.
        """
        return {
            f"{name}/{at}" if at else name: checksum(arrival.raw)
            for name, stream in self._streams.items()
            for at, arrival in enumerate(stream.arrivals)
        }

    def _array(self, name: str, now: float, mover: Driver) -> Array | SensorError:
        stream = self._streams[name]
        try:
            array = stream.array(now, mover) if stream.arrivals else None
        except SensorError as error:
            return SensorError(self.problem(name, now) or f"{name} is unusable: {error}")
        problem = self.problem(name, now)
        return SensorError(problem) if problem or array is None else array


def observation_of(source: str) -> str:
    """The observation that a key of `Streams.checksums` belongs to."""
    return source.partition("/")[0]


def checksum(raw: bytes) -> int:
    return zlib.crc32(raw)


class _Stream:
    def __init__(self, seen: Observation, types: MessageTypes, replaying: bool) -> None:
        self._seen, self._types = seen, types
        types.require(seen.type)
        has_header = next(iter(types.fields(seen.type).values()), None) == _HEADER
        self._is_stamped = has_header and seen.check_stamps and not replaying
        self._lateness = lru_cache(_MAX_PUBLISHERS)(lambda publisher: Lateness(seen.max_age_s))
        self._silent = f"silent: no {seen.type} has come on {seen.topic}"

    def _arrival(self, raw: bytes, now: float, publisher: Hashable = None) -> Arrival:
        if not self._is_stamped:
            return Arrival(raw, now)
        lateness = self._lateness(publisher)
        return Arrival(raw, now, lateness.of(header_stamp(raw), now), lateness.cause)

    def _stale(self, arrival: Arrival, now: float, part: str = "") -> str:
        cause = arrival.staleness(now, self._seen.max_age_s)
        return cause and f"stale: {part}on {self._seen.topic}, {cause}"


class _WholeStream(_Stream):
    """An observation that each message gives in full."""

    def __init__(self, seen: Observation, types: MessageTypes, replaying: bool) -> None:
        self._codec = make_codec(seen, types)
        super().__init__(seen, types, replaying)
        watched = seen.is_camera and not (seen.may_repeat or replaying)
        self._watch = FreezeWatch(seen.max_age_s) if watched else None
        self.arrivals: list[Arrival] = []

    def push(self, raw: bytes, now: float) -> bool:
        self.arrivals = [self._arrival(raw, now)]
        return True

    def problem(self, now: float) -> str:
        if not self.arrivals:
            return self._silent
        if stale := self._stale(self.arrivals[0], now):
            return stale
        if self._watch and self._watch.is_frozen:
            return (
                f"frozen: {self._seen.topic} repeats one frame; restart its driver, "
                "or if it is simulated give it may_repeat: true"
            )
        return ""

    def array(self, now: float, mover: Driver) -> Array:
        arrival = self.arrivals[0]
        if arrival.array is None and not arrival.flaw:
            try:
                message = self._types.decode(self._seen.type, arrival.raw)
                arrival.array = self._codec(message)
                if self._watch:
                    self._watch.see(arrival.array, message.data, arrival.time, mover)
            except SensorError as error:
                arrival.flaw = str(error)
        if arrival.array is None:
            raise SensorError(arrival.flaw)
        if self._watch:
            self._watch.wait(now, mover)
        return arrival.array


class _JointStream(_Stream):
    """Joints, each as old as the latest message that gave it."""

    def __init__(self, seen: Observation, types: MessageTypes, replaying: bool) -> None:
        super().__init__(seen, types, replaying)
        self._entries = [(field, joint) for field in seen.paths for joint in seen.joints]
        self._readings = JointReadings(self._entries, replaying)
        self._has_heard, self._damage = False, ""

    @property
    def arrivals(self) -> list[Arrival]:
        latest = self._readings.latest
        if not all(entry in latest for entry in self._entries):
            return []
        used = {latest[entry].order: latest[entry].arrival for entry in self._entries}
        return [used[order] for order in sorted(used)]

    def push(self, raw: bytes, now: float) -> bool:
        self._has_heard = True
        try:
            message, self._damage = self._types.decode(JOINT_STATE, raw), ""
        except SensorError as error:
            self._damage = str(error)
            return True
        arrival = self._arrival(raw, now, self._readings.publisher(message))
        self._readings.take(message, arrival)
        first = self._readings.latest.get(self._entries[0])
        return first is not None and first.arrival is arrival

    def problem(self, now: float) -> str:
        if not self._has_heard:
            return self._silent
        problems = [self._damage and f"unusable: {self._damage}"]
        for entry in self._entries:
            if reading := self._readings.latest.get(entry):
                problems.append(self._stale(reading.arrival, now, f"for '{entry[1]}' "))
            else:
                problems.append(f"unusable: {self._readings.absence(entry)}")
        return next(filter(None, problems), "")

    def array(self, now: float, mover: Driver) -> Array:
        """(fields * joints,), in the robot file's order whatever the messages'."""
        readings = [self._readings.latest[entry] for entry in self._entries]
        for reading in readings:
            if reading.flaw:
                raise SensorError(reading.flaw)
        return finite(np.array([reading.value for reading in readings]))

    def position(self, joint: str, now: float) -> float | None:
        reading = self._readings.latest.get(("position", joint))
        if reading is None or reading.flaw or self._stale(reading.arrival, now):
            return None
        return reading.value
