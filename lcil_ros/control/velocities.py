"""One action group's velocity commands: speed, acceleration and position limits."""

import numpy as np

from lcil_ros.core import Array
from lcil_ros.robot.spec import Robot

UNMEASURED = "cannot move: there is no fresh joint state for it; try lcil doctor"
# Below this share of its top speed, a robot may look as if it stood still.
CLEAR_MOTION = 0.05


class VelocityDrive:
    """`held` (fields,) is the command in force. Joints that are observed move only if measured."""

    def __init__(self, robot: Robot, group: str) -> None:
        action, sources = robot.actions[group], robot.position_sources(group)
        self._limits = self._allowed = action.bounds
        self._clear_speeds = CLEAR_MOTION * np.abs(self._limits).max(axis=0)
        self._accelerations = np.array([action.acceleration(name) for name in action.fields])
        self._travel = np.array(
            [action.position_limits.get(name, (-np.inf, np.inf)) for name in action.fields]
        ).T
        self._is_observed = np.array([name in sources for name in action.fields])
        ages = [robot.observations[name].max_age_s for name, _ in sources.values()]
        # The longest that a joint can go on from where it was last seen.
        self._blind_s = max(ages, default=0.0) + 2 / robot.rate_hz
        self.is_measured = bool(sources)
        self.problem = UNMEASURED if sources else ""
        self.held = np.zeros(len(action.fields))
        self.stops_left = 0
        # Until the next tick, commands may differ from `_anchor` by `_reach`. So the acceleration
        # limit holds however many teleop messages come in between.
        self._anchor = self.held
        self._reach = self._accelerations / robot.rate_hz

    @property
    def moves_clearly(self) -> bool:
        return bool((np.abs(self.held) > self._clear_speeds).any())

    def begin_tick(self, now: float, elapsed_s: float, measured: Array | None) -> None:
        """`measured` has the position of each observed joint, in the order of the fields."""
        self._anchor, self._reach = self.held, self._accelerations * elapsed_s
        self.problem = UNMEASURED if self.is_measured and measured is None else ""
        if measured is not None:
            positions = np.zeros_like(self.held)
            positions[self._is_observed] = measured
            low, high = (self._travel - positions) / self._blind_s
            self._allowed = np.clip([np.minimum(low, 0), np.maximum(high, 0)], *self._limits)

    def drive(self, wanted: Array) -> Array:
        """The nearest command to `wanted` that the limits allow."""
        ramped = wanted.clip(self._anchor - self._reach, self._anchor + self._reach)
        self.held, self.stops_left = ramped.clip(*self._allowed), 0
        return self.held.copy()

    def yield_to(self, wanted: Array) -> None:
        """Drops at once whatever part of the present motion `wanted` does not ask for."""
        asked = np.minimum(wanted, 0), np.maximum(wanted, 0)
        self.held, self._anchor = self.held.clip(*asked), self._anchor.clip(*asked)

    def observe(self, command: Array) -> None:
        """Notes a command that someone else sent straight to the robot."""
        self.held = self._anchor = command.astype(np.float64)
        self.stops_left = 0

    def stop(self, repeats: int) -> None:
        self.held = self._anchor = np.zeros_like(self.held)
        self.stops_left = repeats
