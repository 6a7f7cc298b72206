"""The last stage before the robot: speed and acceleration limits, and stops."""

import math

import numpy as np

from lcil_ros.core import Array
from lcil_ros.robot.spec import Robot

STOP_RUN_S = 0.3
MIN_STOP_COMMANDS = 3


class Output:
    """Holds the command in force, `held` (fields,), and decides what each group is sent."""

    def __init__(self, robot: Robot) -> None:
        self._slices = robot.action_slices
        self._limits = robot.action_limits
        self._accelerations = np.array(
            [robot.actions[group].acceleration(name) for group, name in robot.action_fields]
        )
        self._period = 1 / robot.rate_hz
        self._stop_run = max(MIN_STOP_COMMANDS, math.ceil(STOP_RUN_S * robot.rate_hz))
        self._stops_left = dict.fromkeys(self._slices, 0)
        self.held = np.zeros(len(self._accelerations))
        # Until the next tick, commands may differ from `_anchor` by `_reach`. So the acceleration
        # limit holds however many teleop messages come in between.
        self._anchor = self.held.copy()
        self._reach = self._accelerations * self._period

    def begin_tick(self, elapsed_s: float) -> None:
        self._anchor = self.held.copy()
        self._reach = self._accelerations * min(max(elapsed_s, 0.0), self._period)

    def drive(self, group: str, wanted: Array) -> Array:
        """The nearest command to `wanted` (the group's fields,) that the limits allow."""
        part = self._slices[group]
        anchor, reach = self._anchor[part], self._reach[part]
        self.held[part] = wanted.clip(anchor - reach, anchor + reach).clip(*self._limits[:, part])
        self._stops_left[group] = 0
        return self.held[part].copy()

    def yield_to(self, group: str, wanted: Array) -> None:
        """Drops at once whatever part of the present motion `wanted` does not ask for."""
        part = self._slices[group]
        for motion in (self.held, self._anchor):
            motion[part] = motion[part].clip(np.minimum(wanted, 0), np.maximum(wanted, 0))

    def observe(self, group: str, command: Array) -> None:
        """Notes a command that someone else sent straight to the robot."""
        self.held[self._slices[group]] = self._anchor[self._slices[group]] = command
        self._stops_left[group] = 0

    def stop(self, groups: list[str] | None = None) -> dict[str, Array]:
        """Stops at once, without a ramp, and starts a short run of repeats."""
        groups = list(self._slices) if groups is None else groups
        for group in groups:
            self.held[self._slices[group]] = self._anchor[self._slices[group]] = 0.0
            self._stops_left[group] = self._stop_run
        return self.repeat_stops(groups)

    def repeat_stops(self, groups: list[str]) -> dict[str, Array]:
        """The stops that are still due. Then comes silence, so that a mux can hand over."""
        due = [group for group in groups if self._stops_left[group]]
        for group in due:
            self._stops_left[group] -= 1
        return {group: np.zeros_like(self.held[self._slices[group]]) for group in due}
