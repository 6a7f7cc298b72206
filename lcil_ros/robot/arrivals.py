"""A message as it came, and how old it is."""

import math
from dataclasses import dataclass

from lcil_ros.core import Array


@dataclass(eq=False)
class Arrival:
    """`late_s` is how old its stamp shows it to have been on arrival, for the reason `cause`.

    Once it has been decoded it has an `array`, or a `flaw`.
    """

    raw: bytes
    time: float
    late_s: float = 0.0
    cause: str = ""
    array: Array | None = None
    flaw: str = ""
    _age: float = 0.0

    def age(self, now: float) -> float:
        """Seconds since it came. Once the clock has jumped back that is unknown: infinite."""
        self._age = now - self.time if now - self.time >= self._age else math.inf
        return self._age

    def staleness(self, now: float, max_age_s: float) -> str:
        """Why it is too old to act on, or ""."""
        age = self.age(now)
        if age == math.inf:
            return "nothing has come since the clock jumped back"
        if age > max_age_s:
            return "nothing has come within max_age_s"
        return self.cause if age + self.late_s > max_age_s else ""
