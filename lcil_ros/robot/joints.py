"""Joint states, gathered from however many publishers share a topic."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from lcil_ros.robot.arrivals import Arrival

# A field of a joint, such as ("position", "elbow").
Entry = tuple[str, str]


@dataclass(frozen=True)
class Reading:
    """`value` is NaN where the message has the `flaw`. `order` counts messages."""

    value: float
    flaw: str
    arrival: Arrival
    order: int


class JointReadings:
    """The latest reading of each entry. A message that leaves one out does not touch it."""

    def __init__(self, entries: Iterable[Entry], replaying: bool) -> None:
        self._entries, self._replaying = set(entries), replaying
        self._joints = {joint for _, joint in self._entries}
        self._count = 0
        self._names: list[str] = []
        self._named: set[str] = set()
        self.latest: dict[Entry, Reading] = {}

    def publisher(self, message: Any) -> frozenset[str]:
        """Messages do not say who sent them, but each publisher has its own joints."""
        return frozenset(self._joints.intersection(message.name))

    def take(self, message: Any, arrival: Arrival) -> None:
        self._count += 1
        self._names = message.name
        places: dict[str, list[int]] = {}
        for at, joint in enumerate(message.name):
            if joint in self._joints:
                places.setdefault(joint, []).append(at)
        self._named.update(places)
        for field, joint in self._entries:
            values = getattr(message, field)
            if joint not in places or not len(values):
                continue
            value, flaw = math.nan, ""
            if len(values) != len(message.name):
                flaw = f"it does not give a {field} for each joint"
            elif not math.isfinite(first := float(values[places[joint][0]])):
                flaw = f"the {field} of '{joint}' is not finite"
            elif not self._replaying and any(values[at] != first for at in places[joint][1:]):
                flaw = f"it names '{joint}' twice, with a different {field}"
            else:
                value = first
            self.latest[field, joint] = Reading(value, flaw, arrival, self._count)

    def absence(self, entry: Entry) -> str:
        """Why an entry has no reading."""
        field, joint = entry
        if joint in self._named:
            return f"it does not give a {field} for '{joint}'"
        return f"it has no joint '{joint}', only {', '.join(self._names)[:500] or 'none'}"
