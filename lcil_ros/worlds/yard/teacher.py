"""The yard's scripted teacher, and the sentences that it says."""

import math

import numpy as np

from lcil_ros.core import Array
from lcil_ros.language.words import words
from lcil_ros.worlds.yard.scene import COLOURS, SHAPES, Sighting

# The yellow things stand in every layout too, but the shipped model is never told of them.
TAUGHT_TARGETS = [f"{colour} {shape}" for colour in ("red", "green", "blue") for shape in SHAPES]
_VERBS = [
    "go to", "drive to", "move to", "head to", "head for", "navigate to", "get to", "roll to",
    "go over to", "drive over to", "head over to", "drive up to", "go towards", "move towards",
    "drive towards", "approach", "find", "reach",
]  # fmt: skip
_NOUNS = {"box": ["box", "crate", "cube", "block"], "ball": ["ball", "sphere"]}
_STOP_DISTANCE_M = 0.62
_CLEARANCE_M = 0.55
_REST_STEPS = 5


def sentence(target: str, rng: np.random.Generator) -> str:
    colour, shape = target.split()
    return f"{rng.choice(_VERBS)} the {colour} {rng.choice(_NOUNS[shape])}"


def labels(target: str, rng: np.random.Generator) -> list[str]:
    """What the teacher says of one demonstration: the plain wording and two others."""
    return list(
        dict.fromkeys([f"go to the {target}", sentence(target, rng), sentence(target, rng)])
    )


def target_of(text: str) -> str | None:
    said = set(words(text))
    named = [f"{c} {s}" for c in COLOURS for s in SHAPES if c in said and said & set(_NOUNS[s])]
    return named[0] if len(named) == 1 else None


class Teacher:
    """Turns left until it sees the target, then drives to it, around what is in the way.

    It knows only the direction and distance of what is in the picture. Its hand wanders, and its
    pace differs from one demonstration to the next.
    """

    def __init__(self, target: str, rng: np.random.Generator) -> None:
        self._target, self._rng = target, rng
        self._pace = rng.uniform(0.85, 1.1)
        self._wander = np.zeros(2)
        self._rested = 0

    @property
    def finished(self) -> bool:
        return self._rested >= _REST_STEPS

    def act(self, seen: list[Sighting]) -> Array:
        """(forward m/s, leftward turn rad/s)."""
        goal = next((one for one in seen if one.name == self._target), None)
        arrived = goal and goal.distance < _STOP_DISTANCE_M and abs(goal.bearing) < 0.25
        if arrived or self._rested:
            self._rested += 1
            return np.zeros(2)
        self._wander = 0.7 * self._wander + self._rng.normal(0, [0.03, 0.16])
        if goal is None:
            return np.array([0.0, 1.2 * self._pace + self._wander[1] / 2])
        bearing = _way_past(goal, seen)
        speed = min(0.5, 0.15 + 0.8 * (goal.distance - _STOP_DISTANCE_M)) * self._pace
        speed = max(0.0, speed + self._wander[0]) * max(0.0, 1 - (bearing / 0.6) ** 2)
        return np.array([speed, np.clip(2.2 * bearing, -1.2, 1.2) + self._wander[1]])


def _way_past(goal: Sighting, seen: list[Sighting]) -> float:
    """The direction nearest to the goal's that clears the things before it."""
    bearing = goal.bearing
    for other in sorted(seen, key=lambda one: -one.distance):
        if other.distance < goal.distance - 0.2:
            width = math.asin(min(_CLEARANCE_M / other.distance, 0.9))
            if abs(bearing - other.bearing) < width:
                bearing = other.bearing + math.copysign(width, goal.bearing - other.bearing)
    return float(np.clip(bearing, goal.bearing - 0.45, goal.bearing + 0.45))
