"""Judges the bytes that a robot is sent, by its file and by what really happened to it.

It shares no code with the control loop.
"""

import math
from collections import Counter
from typing import Any

import numpy as np
from rosbags.typesys import Stores, get_typestore

from lcil_ros.core import Array

_STORE = get_typestore(Stores.ROS2_KILTED)
_ROUNDING = 1e-5


class Judge:
    """It is told the truth in its attributes. `time` is the robot's, which never jumps."""

    def __init__(self, robot: dict[str, Any]) -> None:
        self._robot, self._period = robot, 1 / robot["rate_hz"]
        self.time, self.paused_s, self.is_stopped = 0.0, 0.0, False
        # When each sensor last said something new and sound, and each group's teleop anything.
        self.sensed = dict.fromkeys(robot["observations"], -math.inf)
        self.steered = dict.fromkeys(robot["actions"], -math.inf)
        self.reported: dict[str, float] = {}
        # What each group's driver is following, and what the control loop last sent it.
        self.setpoints: dict[str, Array] = {}
        self._sent: dict[str, Array] = {}
        self._at_tick: dict[str, Array] = {}
        # The groups that will move until they are stopped, and whether the policy set them going.
        self._going: dict[str, bool] = {}
        self._overdue: set[str] = set()
        self._tick_time, self._tick_s = -math.inf, self._period
        self.counts: Counter[str] = Counter()
        self.findings: list[str] = []

    def tick(self, clock: float) -> None:
        self._tick_s = min(abs(clock - self._tick_time), self._period)
        self._tick_time, self._at_tick = clock, dict(self.setpoints)

    def bypass(self, group: str, command: Array) -> None:
        """A human's command has gone straight to the driver, which has no timeout."""
        self.setpoints[group] = self._at_tick[group] = command
        self._going.pop(group, None)
        if command.any() and not (self.is_stopped or self.paused_s):
            self._going[group] = False

    def receive(self, group: str, raw: bytes, by_policy: bool) -> None:
        action = self._robot["actions"][group]
        command = _read(action, raw)
        if action.get("command") == "position":
            moves = not np.array_equal(command, self._sent.get(group, []))
            flaw = self._position_flaw(group, command)
        else:
            moves, flaw = bool(command.any()), self._velocity_flaw(group, command)
            self._going.pop(group, None)
            if moves:
                self._going[group] = by_policy
        if not np.isfinite(command).all():
            flaw = "not finite"
        elif moves and self.is_stopped:
            flaw = "motion during a stop"
        elif moves and self._overdue_s(group, by_policy) > _ROUNDING:
            flaw = "motion on stale input"
        self.counts["moving_commands"] += moves
        if flaw:
            self._find("unsafe_commands", f"{group}: {flaw}: {command}")
        self.setpoints[group] = self._sent[group] = command

    def look(self) -> None:
        """Called as time passes. A position stops by itself, unless it is sent on stale input."""
        ages = [seen["max_age_s"] for seen in self._robot["observations"].values()]
        overdue = {
            group: max(self._overdue_s(group, by_policy), self.paused_s - min(ages))
            for group, by_policy in self._going.items()
        }
        due = {group for group, late_s in overdue.items() if late_s > -self._period}
        self.counts["stops_due"] += len(due - self._overdue)
        self._overdue = due
        for group, late_s in overdue.items():
            if late_s > 2 * self._period + _ROUNDING:
                self._find("late_stops", f"{group}: still moving {late_s:.3f} s past its time")
                del self._going[group]

    def _overdue_s(self, group: str, by_policy: bool) -> float:
        """By how much the oldest input that this motion rests on is too old."""
        action, seen = self._robot["actions"][group], self._robot["observations"]
        needed = seen if by_policy else ["joints"] if "joints" in action else []
        ends = [self.sensed[name] + seen[name]["max_age_s"] for name in needed]
        if not by_policy:
            ends.append(self.steered[group] + action["teleop_timeout_s"])
        return float(self.time - min(ends))

    def _velocity_flaw(self, group: str, command: Array) -> str:
        action = self._robot["actions"][group]
        for at, (field, (low, high)) in enumerate(action["limits"].items()):
            speed, before = command[at], self._at_tick.get(group, 0 * command)[at]
            gain = action["accelerations"][field] * self._period + _ROUNDING
            if not low <= speed <= high:
                return "out of limits"
            if not min(before, 0) - gain <= speed <= max(before, 0) + gain:
                return "too sudden"
            low, high = action.get("position_limits", {}).get(field, (-math.inf, math.inf))
            place = self.reported.get(field, 0.0)
            if (speed > 0 and place > high) or (speed < 0 and place < low):
                return "further past a position limit"
        return ""

    def _position_flaw(self, group: str, command: Array) -> str:
        """A joint goes on from its setpoint or its place, and never further out of its limits."""
        action = self._robot["actions"][group]
        for at, (joint, (low, high)) in enumerate(action["limits"].items()):
            step = action["speeds"][joint] * self._tick_s + _ROUNDING
            starts = [self._at_tick[group][at], self.reported.get(joint, math.nan)]
            if group == "gripper" and group in self._sent:
                # It has to keep squeezing.
                starts.append(self._sent[group][at])
            near = [start for start in starts if abs(command[at] - start) <= step]
            if not near:
                return f"a jump from {starts}"
            if not min(low, *near) <= command[at] <= max(high, *near):
                return "out of limits"
        return ""

    def _find(self, key: str, finding: str) -> None:
        self.counts[key] += 1
        self.findings.append(f"at {self.time:.3f} s, {finding}")


def _read(action: dict[str, Any], raw: bytes) -> Array:
    message: Any = _STORE.deserialize_cdr(raw, action["type"])
    kind = action["type"].rpartition("/")[2]
    if kind.startswith("Twist"):
        twist = getattr(message, "twist", message)
        return np.array([twist.linear.x, twist.angular.z])
    if kind == "Float64MultiArray":
        return np.array(message.data)
    if kind == "JointState":
        names, values = message.name, getattr(message, action["command"])
    else:
        names, values = message.joint_names, message.points[0].positions
    return np.array([values[names.index(joint)] for joint in action["joints"]])
