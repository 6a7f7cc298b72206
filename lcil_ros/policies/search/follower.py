"""Drives a base along a path of cells. Nothing here is learned."""

import math

import numpy as np

from lcil_ros.core import Array
from lcil_ros.policies.search.floor import Floor
from lcil_ros.robot.spec import Robot

ARRIVED_M, FACING_RAD = 0.05, 0.1
_LOOKAHEAD_M, _AIMS = 0.9, 8
# Beyond this error of heading it only turns.
_DRIVING_WITHIN_RAD = 0.5
# As a share of the margin, and in m/s.
_TIGHT, _CREEP = 0.4, 0.05
_TURN_GAIN, _LEAST_LAG_S = 3.0, 0.4


class Follower:
    """Makes for the farthest point ahead that a straight line reaches, clear of the walls.

    `path` holds what is left of it, as points of a `Floor`.
    """

    def __init__(self, robot: Robot, path: Array, heading: float) -> None:
        assert robot.base and robot.map
        base, self._robot = robot.actions[robot.base], robot
        self.path, self._heading = path, heading
        self._speed = min(robot.map.speed, base.limits["linear.x"][1])
        self._turn = min(map(abs, base.limits["angular.z"]))
        self._braking, self._unwinding = map(base.acceleration, ("linear.x", "angular.z"))
        self._lag_s = max(_LEAST_LAG_S, 3 / robot.rate_hz)
        self._is_there = False

    @property
    def slowest_s(self) -> float:
        """A generous time for turning round and driving past one more point."""
        gap = np.abs(np.diff(self.path[:3])).max(initial=0)
        return float(5 + 2 * math.tau / self._turn + 3 * (gap + _LOOKAHEAD_M) / self._speed)

    def has_arrived(self, heading: float) -> bool:
        return self._is_there and abs(_angle(self._heading - heading)) < FACING_RAD

    def command(self, floor: Floor, here: complex, heading: float, held: Array) -> Array | None:
        """(fields,), or None if the path is out of sight. Other groups than the base rest."""
        if (speeds := self._speeds(floor, here, heading)) is None:
            return None
        robot, command = self._robot, self._robot.resting(held)
        for name, speed in zip(("linear.x", "angular.z"), speeds, strict=True):
            command[robot.action_fields.index((str(robot.base), name))] = speed
        return np.asarray(command)

    def _speeds(self, floor: Floor, here: complex, heading: float) -> tuple[float, float] | None:
        ahead = 2 + round(_LOOKAHEAD_M / floor.resolution)
        is_last = len(self.path) <= ahead
        away = abs(self.path[-1] - here)
        self._is_there = is_last and away < ARRIVED_M * (3 if self._is_there else 1)
        if self._is_there:
            return 0.0, self._turning(_angle(self._heading - heading))
        picks = np.unique(np.linspace(0, min(ahead, len(self.path)) - 1, _AIMS).round().astype(int))
        clearance = floor.clearance(here)
        # A robot that is too near a wall already may go on, but no nearer.
        wanted, allowed = (
            min(floor.radius + share * (floor.reach - floor.radius), clearance - 1e-4)
            for share in (0.75, 0.25)
        )
        picks = picks[floor.clear_shares(here, self.path[picks], wanted) == 1]
        if not len(picks) or abs(self.path[picks[0]] - here) > 2 * ahead * floor.resolution:
            return None
        # Deep in the margin, it leaves that slowly and by the shortest way.
        is_tight = clearance < floor.radius + _TIGHT * (floor.reach - floor.radius)
        nearest = int(np.abs(self.path[picks] - here).argmin())
        aim = complex(self.path[int(picks[nearest if is_tight else -1])]) - here
        self.path = self.path[np.abs(self.path[: picks[-1] + 1] - here).argmin() :]
        error = _angle(np.angle(aim) - heading)
        horizon = self._speed * max(2 * self._lag_s, self._speed / self._braking)
        straight_on = np.array([here + horizon * np.exp(1j * heading)])
        room = horizon * float(floor.clear_shares(here, straight_on, allowed)[0])
        speed = _stoppable(min(room, abs(aim)), self._speed, self._braking, 2 * self._lag_s)
        speed = min(speed, _CREEP) if is_tight else speed
        return speed * max(0.0, 1 - abs(error) / _DRIVING_WITHIN_RAD), self._turning(error)

    def _turning(self, error: float) -> float:
        lag_s = max(1 / _TURN_GAIN, self._lag_s)
        return math.copysign(_stoppable(abs(error), self._turn, self._unwinding, lag_s), error)


def _stoppable(room: float, top: float, braking: float, lag_s: float) -> float:
    """The highest speed that stops within `room`, with half of the braking to spare."""
    return min(top, math.sqrt(braking * room), room / lag_s)


def _angle(radians: float) -> float:
    return math.remainder(radians, math.tau)
