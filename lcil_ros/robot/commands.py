"""Commands to and from messages."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lcil_ros.core import Array
from lcil_ros.errors import SensorError
from lcil_ros.robot.actions import FLOAT_ARRAY, TRAJECTORY, TWIST_STAMPED, TWIST_TYPES, Action
from lcil_ros.robot.field_paths import field_reader
from lcil_ros.robot.messages import MessageTypes, stamp_fields, stamp_seconds

# The operator's keyboard: a share of full speed, from -1 to 1, for each entry of an action vector.
JOG_TOPIC, JOG_TYPE = "lcil/jog", FLOAT_ARRAY
_POINT = "trajectory_msgs/msg/JointTrajectoryPoint"


@dataclass(frozen=True)
class Course:
    """What a message commands: `points` (n, fields), due `times` (n,) seconds after it came."""

    times: Array
    points: Array

    def at(self, elapsed_s: float, start: Array) -> Array:
        """(fields,), on straight lines from `start` through the points."""
        times, points = self.times, self.points
        if times[0] > 0:
            times, points = np.append(0.0, times), np.vstack([start, points])
        return np.array([np.interp(elapsed_s, times, column) for column in points.T])


class CommandCodec:
    """One action group's (fields,) commands, to and from the bytes of any type but Joy.

    A trajectory is to be at its point after `period_s`. With `teleop`, joints have the names
    that they have on the teleop topic.
    """

    def __init__(
        self,
        action: Action,
        type_name: str,
        types: MessageTypes,
        period_s: float = 0.0,
        teleop: bool = False,
    ) -> None:
        types.require(type_name)
        self._type, self._types, self._frame_id = type_name, types, action.frame_id
        self._period_s = period_s
        self._quantity = "position" if action.is_position else "velocity"
        renamed = action.teleop_joints if teleop else {}
        prefix = "twist." if type_name == TWIST_STAMPED else ""
        self._names = [prefix + renamed.get(name, name) for name in action.fields]
        if type_name in TWIST_TYPES:
            self._read_twist = field_reader(types, type_name, self._names)

    def encode(self, command: Array, now: float) -> bytes:
        command, stamp = np.array(command, np.float64), stamp_fields("header.stamp", now)
        values: dict[str, Any]
        if self._type in TWIST_TYPES:
            speeds = dict(zip(self._names, command.tolist(), strict=True))
            values = {"header.frame_id": self._frame_id, **stamp, **speeds}
        elif self._type == FLOAT_ARRAY:
            values = {"data": command}
        elif self._type == TRAJECTORY:
            # To joint_trajectory_controller a stamp is the time to start, and zero is "on arrival".
            # With any other, a clock that is one tick off would make it drop every command.
            values = {"joint_names": self._names, "points": [self._point(command)]}
        else:
            values = {"name": self._names, self._quantity: command, **stamp}
        return self._types.encode(self._type, values)

    def decode(self, raw: bytes) -> Array:
        """(fields,). Of a trajectory, this is its end."""
        return np.asarray(self.course(raw).points[-1])

    def course(self, raw: bytes) -> Course:
        message, times = self._types.decode(self._type, raw), [0.0]
        if self._type in TWIST_TYPES:
            points = [self._read_twist(message)]
        elif self._type == FLOAT_ARRAY:
            if len(message.data) != len(self._names):
                raise SensorError(f"it has {len(message.data)} values, not {len(self._names)}")
            points = [message.data]
        elif self._type == TRAJECTORY:
            times = [stamp_seconds(point.time_from_start) for point in message.points]
            if not times or (np.diff(times) <= 0).any():
                raise SensorError("the trajectory has no points, or their times do not rise")
            points = [self._pick(message.joint_names, one.positions) for one in message.points]
        else:
            points = [self._pick(message.name, getattr(message, self._quantity))]
        return Course(np.array(times), np.array(points, np.float64))

    def _point(self, command: Array) -> Any:
        """Without velocities the controller goes in a straight line, and accepts it as an end."""
        values = {"positions": command, **stamp_fields("time_from_start", self._period_s)}
        return self._types.decode(_POINT, self._types.encode(_POINT, values))

    def _pick(self, names: list[str], values: Array) -> Array:
        for name in self._names:
            if name not in names:
                raise SensorError(f"it has no joint '{name}', only {', '.join(names) or 'none'}")
        if len(values) != len(names):
            raise SensorError(f"it does not give a {self._quantity} for each joint")
        return np.asarray(values[[names.index(name) for name in self._names]])
