"""The latest message of each observation, assembled into frames."""

import zlib
from dataclasses import dataclass

from lcil_ros.core import Array, Frame
from lcil_ros.errors import SensorError
from lcil_ros.robot.codecs import make_codec
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.spec import Robot


@dataclass
class _Arrival:
    raw: bytes
    time: float
    array: Array | None = None


class Streams:
    """Takes serialised messages as they come, and decodes only those that a frame needs."""

    def __init__(self, robot: Robot, types: MessageTypes) -> None:
        self._observations, self._types = robot.observations, types
        self._codecs = {name: make_codec(seen, types) for name, seen in robot.observations.items()}
        self._latest: dict[str, _Arrival] = {}

    def push(self, name: str, raw: bytes, now: float) -> None:
        self._latest[name] = _Arrival(raw, now)

    def age(self, name: str, now: float) -> float | None:
        """Seconds since the latest message arrived, or None before the first."""
        return now - self._latest[name].time if name in self._latest else None

    def is_fresh(self, name: str, now: float) -> bool:
        age = self.age(name, now)
        # A negative age means that the clock jumped back, so the true age is unknown.
        return age is not None and 0 <= age <= self._observations[name].max_age_s

    def frame(self, now: float) -> Frame | SensorError:
        """Every observation, or what is wrong with one. Nothing is ever filled in."""
        for name, seen in self._observations.items():
            if name not in self._latest:
                return SensorError(f"{name} is silent: no {seen.type} has come on {seen.topic}")
            if not self.is_fresh(name, now):
                return SensorError(f"{name} is stale: nothing on {seen.topic} within max_age_s")
        try:
            arrays = {name: self._array(name) for name in self._observations}
        except SensorError as error:
            return error
        return Frame(arrays, {name: arrival.time for name, arrival in self._latest.items()})

    def checksums(self) -> dict[str, int]:
        """Identifies the messages that the latest frame was made of."""
        return {name: checksum(arrival.raw) for name, arrival in self._latest.items()}

    def _array(self, name: str) -> Array:
        arrival = self._latest[name]
        if arrival.array is None:
            try:
                message = self._types.decode(self._observations[name].type, arrival.raw)
                arrival.array = self._codecs[name](message)
            except SensorError as error:
                raise SensorError(f"{name} is unusable: {error}") from None
        return arrival.array


def checksum(raw: bytes) -> int:
    return zlib.crc32(raw)
