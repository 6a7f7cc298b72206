"""The town as a Gymnasium environment."""

import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from lcil_ros.core import Array
from lcil_ros.worlds.town.roads import (
    HALF_WIDTH_M,
    LONG_ROUTES,
    SHORT_ROUTES,
    START,
    corners,
    distance_to,
    streets,
)

STEP_S = 0.1
LOWEST, HIGHEST = np.array([[0.0, -3.0], [6.0, 3.0]], np.float32)
ARRIVAL_M = 2.0
_TURNING_RADIUS_M = 1.2
_STREETS = {route: streets([route]) for route in (*SHORT_ROUTES, *LONG_ROUTES)}
_ALL_STREETS = streets(LONG_ROUTES)


class Town(gymnasium.Env):
    """Action: (forward m/s, leftward turn rad/s), of a car that cannot turn on the spot.

    Observation: x and y in metres, and the z and w of the heading's quaternion. `reset` takes the
    option `target`, such as "left right", and then gives a reward of 1 on each step at rest at the
    end of that route, if the car has kept to it. Leaving the road terminates.
    """

    def __init__(self) -> None:
        self.action_space = spaces.Box(LOWEST, HIGHEST)
        self.observation_space = spaces.Box(-50, 50, (4,))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self.target = (options or {}).get("target")
        self.place = START + self.np_random.uniform(-0.8, 0.8, 2)
        self.heading = self.np_random.uniform(-0.2, 0.2)
        self.collided, self._speed, self._kept_to = False, 0.0, list(_STREETS)
        return self._observe(), self._info()

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        speed, turn = np.clip(action, LOWEST, HIGHEST) * self.np_random.normal(1, 0.05, 2)
        self._speed = 0.0 if self.collided else speed
        sharpest = self._speed / _TURNING_RADIUS_M
        self.heading += STEP_S * min(max(turn, -sharpest), sharpest)
        direction = np.array([math.cos(self.heading), math.sin(self.heading)])
        self.place = self.place + STEP_S * self._speed * direction
        self.collided |= distance_to(_ALL_STREETS, self.place) > HALF_WIDTH_M
        self._kept_to = [
            route
            for route in self._kept_to
            if distance_to(_STREETS[route], self.place) <= 2 * HALF_WIDTH_M
        ]
        info = self._info()
        return self._observe(), float(info["at"] == self.target), self.collided, False, info

    def _observe(self) -> Array:
        half = self.heading / 2
        return np.array([*self.place, math.sin(half), math.cos(half)], np.float32)

    def _info(self) -> dict[str, Any]:
        """`at` names the route at whose end the car rests."""
        resting = self._kept_to if self._speed < 0.05 and not self.collided else []
        ended = [r for r in resting if math.dist(corners(r)[-1], self.place) < ARRIVAL_M]
        return {"at": " ".join(ended[0]) if ended else "", "collided": bool(self.collided)}
