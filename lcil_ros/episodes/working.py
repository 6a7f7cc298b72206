"""Pairs the expert's working in a recording with the ticks that it was for."""

from lcil_ros.errors import SensorError
from lcil_ros.procedures import Search, Steps
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.procedures import decode_procedure
from lcil_ros.robot.spec import Robot
from lcil_ros.robot.streams import checksum

# A search has thousands of examples in it, so further ones would only take memory.
MAX_SEARCHES = 8
# An expert that has been silent for this many ticks, and seconds, no longer drives.
_MAX_AGE_TICKS, _MAX_AGE_S = 2.5, 0.5


class Working:
    """Takes ticks and messages in the order of their coming.

    Like its command, a tick's working is the last to come before the next tick.
    """

    def __init__(self, robot: Robot, types: MessageTypes) -> None:
        self._type, self._types = robot.procedure.type if robot.procedure else "", types
        self._max_age_s = max(_MAX_AGE_TICKS / robot.rate_hz, _MAX_AGE_S)
        self._steps: list[Steps | None] = []
        self._latest: Steps | None = None
        self._came = 0.0
        self._searches: dict[int, Search] = {}
        self._flaws: list[str] = []

    @property
    def searches(self) -> tuple[Search, ...]:
        return tuple(self._searches.values())

    @property
    def notes(self) -> list[str]:
        return [f"left out {len(self._flaws)} procedures: {flaw}" for flaw in self._flaws[:1]]

    @property
    def summary(self) -> str:
        """Empty if the expert showed nothing."""
        if names := dict.fromkeys(name for one in self._steps if one for name in one.names):
            return f"the expert's steps: {', '.join(names)}"
        return f"the expert's searches: {len(self._searches)}" if self._searches else ""

    def tick(self, now: float) -> None:
        self._steps.append(self._latest if now - self._came < self._max_age_s else None)

    def hear(self, raw: bytes, now: float) -> None:
        if len(self._searches) == MAX_SEARCHES or checksum(raw) in self._searches:
            return
        try:
            procedure = decode_procedure(self._type, raw, self._types)
        except SensorError as error:
            procedure = None
            self._flaws.append(str(error))
        if isinstance(procedure, Search):
            self._searches[checksum(raw)] = procedure
            return
        self._latest, self._came = procedure, now
        if self._steps:
            self._steps[-1] = procedure

    def steps_at(self, rows: list[int]) -> tuple[Steps | None, ...]:
        found = tuple(self._steps[at] for at in rows)
        return found if any(found) else ()
