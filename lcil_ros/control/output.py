"""The last stage before the robot: limits and stops, for each action group."""

import math
from collections.abc import Iterable

import numpy as np

from lcil_ros.control.positions import PositionDrive
from lcil_ros.control.velocities import VelocityDrive
from lcil_ros.core import Array
from lcil_ros.robot.spec import Robot

STOP_RUN_S = 0.3
MIN_STOP_COMMANDS = 3


class Output:
    """Holds the commands in force, and decides what each group is sent."""

    def __init__(self, robot: Robot) -> None:
        self.drives: dict[str, PositionDrive | VelocityDrive] = {
            group: (PositionDrive if action.is_position else VelocityDrive)(robot, group)
            for group, action in sorted(robot.actions.items())
        }
        self._period = 1 / robot.rate_hz
        self._stop_run = max(MIN_STOP_COMMANDS, math.ceil(STOP_RUN_S * robot.rate_hz))

    @property
    def held(self) -> Array:
        """(fields,)"""
        return np.concatenate([drive.held for drive in self.drives.values()])

    def begin_tick(self, now: float, elapsed_s: float, measured: dict[str, Array]) -> None:
        """A late tick does not make up for lost time, and an early one gets only its share."""
        for group, drive in self.drives.items():
            drive.begin_tick(now, min(max(elapsed_s, 0.0), self._period), measured.get(group))

    def problem(self, groups: Iterable[str]) -> str:
        """Why one of these groups may not move, or ""."""
        for group in groups:
            if problem := self.drives[group].problem:
                return f"{group} {problem}"
        return ""

    def stop(self, groups: Iterable[str] | None = None) -> dict[str, Array]:
        """Stops at once, without a ramp, and starts a short run of repeats."""
        groups = list(self.drives if groups is None else groups)
        for group in groups:
            self.drives[group].stop(self._stop_run)
        return self.repeat_stops(groups)

    def repeat_stops(self, groups: Iterable[str] | None = None) -> dict[str, Array]:
        """The stops that are still due. Then comes silence, so that a mux can hand over."""
        groups = self.drives if groups is None else groups
        due = [group for group in groups if self.drives[group].stops_left]
        for group in due:
            self.drives[group].stops_left -= 1
        return {group: self.drives[group].held.copy() for group in due}
