"""The town's scripted driver, and the grammar of what it says."""

import math
import re
from itertools import product

import numpy as np

from lcil_ros.core import Array
from lcil_ros.worlds.town.roads import LONG_ROUTES, SHORT_ROUTES, Route, corners
from lcil_ros.worlds.town.world import Town

_OPENINGS = [
    "drive down the high street and", "follow the main road and", "start along the street and",
    "set off down the road and", "take the car along the street and", "head into the town and",
    "move along the main street and", "pull out onto the road and",
]  # fmt: skip
_PLACES = [
    "at the {} junction", "at the {} crossing", "at the {} crossroads", "at the {} intersection",
    "when you reach the {} junction", "once you get to the {} crossing",
]  # fmt: skip
_TURNS = [
    "turn {}", "go {}", "take a {}", "make a {} turn", "turn to the {}", "take the road on the {}",
    "bear {}", "steer to the {}",
]  # fmt: skip
_STRAIGHT = [
    "go straight", "keep straight", "drive straight on", "continue straight ahead",
    "carry straight on", "keep going straight", "go straight across", "head straight through",
]  # fmt: skip
_LINKS = ["then", "and then", "and later", "and after that", "and next"]
_CLOSINGS = [
    "and park", "and pull up", "then park there", "and come to rest", "and finish there",
    "then pull over",
]  # fmt: skip
_LOOK_AHEAD_M = 2.5
_REST_STEPS = 5


def _parts(route: Route) -> list[list[str]]:
    """The choices for each part of a sentence."""
    parts = []
    for ordinal, way in zip(("first", "second"), route, strict=False):
        moves = _STRAIGHT if way == "straight" else [turn.format(way) for turn in _TURNS]
        pairs = list(product([place.format(ordinal) for place in _PLACES], moves))
        parts += [_LINKS, [" ".join(words) for pair in pairs for words in (pair, pair[::-1])]]
    return [_OPENINGS, *parts[1:], _CLOSINGS]


SENTENCES = sum(math.prod(map(len, _parts(route))) for route in (*SHORT_ROUTES, *LONG_ROUTES))


def sentence(route: Route, rng: np.random.Generator) -> str:
    return " ".join(choices[rng.integers(len(choices))] for choices in _parts(route))


def plain_sentence(route: Route) -> str:
    return " ".join(choices[0] for choices in _parts(route))


def route_of(text: str) -> Route | None:
    ways = tuple(re.findall(r"\b(?:left|straight|right)\b", text.lower()))
    return ways if len(ways) in (1, 2) else None


class Teacher:
    """Steers at a point ahead on its route. Its hand wanders, and its pace differs by take."""

    def __init__(self, route: Route, rng: np.random.Generator) -> None:
        self._corners, self._rng = corners(route), rng
        lengths = np.linalg.norm(np.diff(self._corners, axis=0), axis=1)
        self._marks = np.concatenate([[0], lengths.cumsum()])
        self._pace, self._wander = rng.uniform(4.0, 5.0), 0.0
        self._covered, self._rested = 0.0, 0

    @property
    def finished(self) -> bool:
        return self._rested >= _REST_STEPS

    def act(self, town: Town) -> Array:
        """(forward m/s, leftward turn rad/s)."""
        near = self._covered + np.linspace(0, 3, 31)
        self._covered = near[np.linalg.norm(self._at(near) - town.place, axis=1).argmin()]
        left_m = self._marks[-1] - self._covered
        if left_m < 0.5:
            self._rested += 1
            return np.zeros(2)
        x, y = self._at(np.array([self._covered + _LOOK_AHEAD_M]))[0] - town.place
        bearing = math.remainder(math.atan2(y, x) - town.heading, math.tau)
        speed = min(self._pace, 1 + 1.5 * left_m)
        self._wander = 0.6 * self._wander + self._rng.normal(0, 0.25)
        return np.array([speed, 2 * speed * math.sin(bearing) / _LOOK_AHEAD_M + self._wander])

    def _at(self, metres: Array) -> Array:
        return np.stack([np.interp(metres, self._marks, axis) for axis in self._corners.T], axis=1)
