"""A scripted driver who knows the house. Its hand wanders, as a person's does."""

import cmath
import math

import numpy as np

from lcil_ros.core import Array
from lcil_ros.worlds.house.plan import ROOM_M, centre
from lcil_ros.worlds.house.world import House
from lcil_ros.worlds.yard.scene import Pose

_CLEAR_M, _BEFORE_DOOR_M, _REACHED_M = 0.3, 0.6, 0.25
_STAYS_IN_ROOM = 0.55
# At this share of its spots it looks round, for one to five seconds.
_LOOKS_ROUND = 0.4


class Wanderer:
    """Drives to the middle of `room` and is then `finished` or, without one, from spot to spot.

    It never goes further than the next room at a time, unless it is given one to go to.
    """

    def __init__(self, house: House, rng: np.random.Generator, room: int | None = None) -> None:
        self._house, self._rng, self._room = house, rng, room
        self._pace, self._shake = rng.uniform(0.85, 1.1), np.zeros(2)
        self._looking, self._side = 0, 1.0
        self._stops = [] if room is None else [*self._way_to(room), centre(room)]

    @property
    def finished(self) -> bool:
        return self._room is not None and not self._stops

    def act(self) -> Array:
        """(forward m/s, leftward turn rad/s)."""
        house = self._house
        while self._stops and abs(self._stops[0] - house.place) < _REACHED_M:
            del self._stops[0]
        if self.finished:
            return np.zeros(2)
        self._shake = 0.8 * self._shake + self._rng.normal(0, [0.02, 0.16])
        if not self._stops:
            self._stops = self._next_leg()
            self._looking = int(self._rng.integers(10, 50)) * (self._rng.random() < _LOOKS_ROUND)
            self._side = self._rng.choice([-1.1, 1.1])
        if self._looking:
            self._looking -= 1
            return np.array([0.0, self._side + self._shake[1]])
        way = cmath.phase(self._stops[0] - house.place)
        bearing = math.remainder(way - house.pose.heading, math.tau)
        speed = (0.48 * self._pace + self._shake[0]) * max(0.0, 1 - (bearing / 0.8) ** 2)
        return np.array([speed, np.clip(2.0 * bearing, -1.1, 1.1) + self._shake[1]])

    def _next_leg(self) -> list[complex]:
        house, rng = self._house, self._rng
        near = np.flatnonzero(house.plan.doors_between(house.closed)[house.room] == 1)
        stays = rng.random() < _STAYS_IN_ROOM or not len(near)
        room = house.room if stays else int(rng.choice(near))
        stops = self._way_to(room)
        for _ in range(100):
            spot = house.free_place(room, _CLEAR_M, rng)
            line = np.linspace([house.place, *stops][-1], spot, 12)[1:]
            if min(house.gap(Pose(at.real, at.imag, 0)) for at in line) > _CLEAR_M / 2:
                return [*stops, spot]
        return [*stops, centre(room)]

    def _way_to(self, goal: int) -> list[complex]:
        plan, room, stops = self._house.plan, self._house.room, []
        doors = plan.doors_between(self._house.closed)
        while room != goal and np.isfinite(doors[room, goal]):
            onward = int(np.flatnonzero((doors[room] == 1) & (doors[goal] < doors[goal, room]))[0])
            door = plan.doors[min(room, onward), max(room, onward)]
            through = (centre(onward) - centre(room)) / ROOM_M * _BEFORE_DOOR_M
            stops += [door - through, door + through]
            room = onward
        return stops
