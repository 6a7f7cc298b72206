"""One action group's position commands: no jump, joint limits, speeds, and holding still."""

import math

import numpy as np

from lcil_ros.control.velocities import CLEAR_MOTION, UNMEASURED
from lcil_ros.core import Array
from lcil_ros.robot.commands import Course
from lcil_ros.robot.spec import Robot

# A command runs at most this far ahead of a joint, which would leap there once it came free.
MAX_LEAD_S = 0.5
# A joint at rest may give by this much, or by this share of its range if that is less.
_SLACK, _SLACK_SHARE = 0.05, 0.02


class PositionDrive:
    """`held` (fields,) is the command in force, and the measured position where there is none.

    A command stays in force after a stop, which is what keeps a gripper shut on its load, until
    something else moves that joint.
    """

    is_measured = True

    def __init__(self, robot: Robot, group: str) -> None:
        action = robot.actions[group]
        self._limits, self._grips = action.bounds, action.grips(group)
        self._speeds = action.velocities(np.ones(len(action.fields)))
        self._period = 1 / robot.rate_hz
        span = np.ptp(self._limits, axis=0)
        self._slack = np.minimum(_SLACK, _SLACK_SHARE * span)
        self._lead = np.maximum(self._speeds * max(MAX_LEAD_S, 2 * self._period), self._slack)
        self._plausible = self._limits + np.outer([-1, 1], np.maximum(span, math.tau))
        self.problem = UNMEASURED
        self.held = self._measured = self._anchor = np.zeros_like(span).clip(*self._limits)
        self.stops_left = 0
        self.moves_clearly = False
        self._reach = np.zeros_like(span)
        self._is_driven = False
        self._in_force = np.zeros(len(span), bool)
        # The nearest that each joint has come to the command in force.
        self._nearest = np.zeros_like(span)
        # Someone else's command that is under way, with the time and the place where it began.
        self._foreign: tuple[Course, float, Array] | None = None

    def begin_tick(self, now: float, elapsed_s: float, measured: Array | None) -> None:
        self._reach, self.moves_clearly = self._speeds * elapsed_s, False
        if self._foreign:
            self._follow_foreign(now)
        if measured is None:
            self.problem = UNMEASURED
        elif (measured != measured.clip(*self._plausible)).any():
            self.problem = "cannot move: its joint state is far outside its limits; is it in rad?"
        else:
            self.problem = ""
            self._sense(measured)
        self._anchor = self.held

    def drive(self, wanted: Array) -> Array:
        """The next command on the way to `wanted`. A joint outside its limits is walked back."""
        target = wanted.clip(*self._limits)
        if not self._is_ours:
            self._start()
            near = target.clip(self._measured - self._reach, self._measured + self._reach)
            target = np.where(self._grips, target, near)
        anchor, measured = self._anchor, self._measured
        target = target.clip(
            np.minimum(measured - self._lead, anchor), np.maximum(measured + self._lead, anchor)
        )
        self.held = target.clip(anchor - self._reach, anchor + self._reach)
        self._is_driven, self._foreign, self.stops_left = True, None, 0
        self._in_force[:], self._nearest = True, np.abs(self.held - measured)
        return self.held.copy()

    def jog(self, velocities: Array) -> Array:
        if not self._is_ours:
            self._start()
        return self.drive(self._anchor + velocities / self._speeds * self._reach)

    def observe(self, course: Course, now: float) -> None:
        """Notes a command that someone else sent straight to the robot."""
        self._foreign, self._is_driven, self.stops_left = (course, now, self.held), False, 0

    def stop(self, repeats: int) -> None:
        """Holds the last command. The measured position would let go, and sag at each stop."""
        self.stops_left = repeats if self._is_ours else 0
        self._is_driven = False

    @property
    def _is_ours(self) -> bool:
        """Whether a command can go on from the last, with no break in between."""
        return self._is_driven or self.stops_left > 0

    def _start(self) -> None:
        """A controller that was restarted has forgotten the last command, and would jump to it."""
        measured = self._measured
        squeezing = self.held.clip(measured - self._lead, measured + self._lead)
        arrived = np.abs(self.held - measured) <= self._reach
        self._anchor = np.where(self._grips | arrived, squeezing, measured)

    def _sense(self, measured: Array) -> None:
        gap = np.abs(measured - self.held)
        if self._is_driven:
            displaced = gap > 2 * self._lead
            travel = np.abs(measured - self._measured)
            self.moves_clearly = bool((travel > CLEAR_MOTION * self._speeds * self._period).any())
            if displaced.any():
                self.problem = "is far from where it was sent: something else has moved it"
        else:
            displaced = self._in_force & (gap > self._nearest + self._slack)
            self._nearest = np.minimum(self._nearest, gap)
        if displaced.any():
            self._is_driven, self.stops_left = False, 0
        self._in_force &= ~displaced
        self._measured, self.held = measured, np.where(self._in_force, self.held, measured)

    def _follow_foreign(self, now: float) -> None:
        assert self._foreign is not None
        course, since, start = self._foreign
        # Like our own commands, `held` is where the joints are to be one tick later.
        elapsed_s = now - since + self._period
        self.held = course.at(elapsed_s, start)
        self._in_force[:], self._nearest = True, np.full_like(self.held, np.inf)
        if not 0 <= elapsed_s < course.times[-1]:
            self._foreign = None
