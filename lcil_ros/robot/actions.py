"""What a robot file may say of an action group."""

import re
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, model_validator

from lcil_ros.core import Array
from lcil_ros.errors import choices
from lcil_ros.robot.joy import FieldName, Joy
from lcil_ros.robot.observations import JOINT_STATE
from lcil_ros.robot.sections import Number, Positive, Section, Topic, TypeName

TWIST = "geometry_msgs/msg/Twist"
TWIST_STAMPED = "geometry_msgs/msg/TwistStamped"
FLOAT_ARRAY = "std_msgs/msg/Float64MultiArray"
TRAJECTORY = "trajectory_msgs/msg/JointTrajectory"
JOY = "sensor_msgs/msg/Joy"
TWIST_TYPES = [TWIST, TWIST_STAMPED]
JOINT_TYPES = [FLOAT_ARRAY, TRAJECTORY, JOINT_STATE]

TWIST_FIELDS = [f"{kind}.{axis}" for kind in ("linear", "angular") for axis in "xyz"]
DEFAULT_SECONDS_TO_FULL_SPEED = 0.25
# A leader has been moved once a joint is this far off, or this share of its range if that is less.
DEFAULT_DEADBAND, DEFAULT_DEADBAND_SHARE = 0.05, 0.03
MAX_JOINT_LIMIT = 1e6
_GRIPPER = re.compile("grip|finger|jaw|claw|knuckle|thumb|(?<![a-z])hand(?![a-z])", re.IGNORECASE)
_KEYS_OF_KIND = {
    "a Twist": {"accelerations", "frame_id"},
    "joint velocities": {
        *("command", "joints", "state", "teleop_joints"),
        *("accelerations", "position_limits"),
    },
    "joint positions": {
        *("command", "joints", "state", "teleop_joints"),
        *("speeds", "grippers", "teleop_deadband"),
    },
}


class Action(Section):
    topic: Topic
    type: TypeName
    command: Literal["position", "velocity"] | None = None
    joints: list[FieldName] = []
    limits: dict[FieldName, tuple[Number, Number]] = {}
    speeds: dict[FieldName, Positive] = {}
    accelerations: dict[FieldName, Positive] = {}
    position_limits: dict[FieldName, tuple[Number, Number]] = {}
    grippers: list[FieldName] | None = None
    state: str | None = None
    teleop_topic: Topic | None = None
    teleop_type: TypeName | None = None
    teleop_timeout_s: Positive = 0.5
    teleop_joints: dict[FieldName, FieldName] = {}
    teleop_deadband: dict[FieldName, Annotated[Number, Field(ge=0)]] = {}
    joy: Joy | None = None
    frame_id: str = "base_link"

    @property
    def is_joints(self) -> bool:
        return self.type in JOINT_TYPES

    @property
    def is_position(self) -> bool:
        return self.is_joints and self.command != "velocity"

    @property
    def fields(self) -> list[str]:
        """The commanded fields, in an order that does not depend on that of `limits`."""
        if self.is_joints:
            return self.joints or sorted(self.limits)
        return [name for name in TWIST_FIELDS if name in self.limits]

    @property
    def meaning(self) -> str:
        """What a model's output is to this group, in words."""
        kind = "position of " if self.is_position else "velocity of " if self.is_joints else ""
        return kind + ", ".join(self.fields)

    @property
    def input_topic(self) -> str:
        """Where a human's commands appear."""
        return self.teleop_topic or self.topic

    @property
    def input_type(self) -> str:
        return self.teleop_type or self.type

    @property
    def bounds(self) -> Array:
        """(2, fields): the lowest and the highest commands."""
        return np.array([self.limits[name] for name in self.fields], float).T

    @property
    def deadbands(self) -> Array:
        """(fields,): how far a leader's joint may tremble without having been moved."""
        usual = np.minimum(DEFAULT_DEADBAND, DEFAULT_DEADBAND_SHARE * np.ptp(self.bounds, axis=0))
        return np.array(list(map(self.teleop_deadband.get, self.fields, usual)))

    def acceleration(self, name: str) -> float:
        top_speed = max(map(abs, self.limits[name]))
        return self.accelerations.get(name, top_speed / DEFAULT_SECONDS_TO_FULL_SPEED)

    def grips(self, group: str) -> Array:
        """(fields,): whether a joint that stands short of its command is holding something."""
        if self.grippers is not None:
            return np.isin(self.fields, self.grippers)
        named = np.array([bool(_GRIPPER.search(name)) for name in self.fields])
        return named if named.any() else named | bool(_GRIPPER.search(group))

    def velocities(self, shares: Array) -> Array:
        """(fields,): the speeds that are these shares, from -1 to 1, of the highest allowed."""
        if self.is_position:
            return shares * [self.speeds[name] for name in self.fields]
        low, high = self.bounds
        return np.abs(shares) * np.where(shares > 0, high, low) + 0.0

    @model_validator(mode="before")
    @classmethod
    def _one_number_for_every_joint(cls, given: Any) -> Any:
        if not (isinstance(given, dict) and isinstance(given.get("limits"), dict)):
            return given
        return given | {
            key: dict.fromkeys(given["limits"], given[key])
            for key in ("speeds", "teleop_deadband")
            if isinstance(given.get(key), int | float)
        }

    @model_validator(mode="after")
    def _check(self) -> "Action":
        self._check_kind()
        self._check_limits()
        self._check_teleop()
        if self.is_joints:
            self._check_joints()
        return self

    def _check_kind(self) -> None:
        if self.type not in (types := TWIST_TYPES + JOINT_TYPES):
            raise ValueError(f"type: {self.type} cannot be commanded; {choices(types)}")
        if self.type == FLOAT_ARRAY and self.command is None:
            raise ValueError(
                "'command' is missing; write command: position or command: velocity, whichever "
                "the controller takes. The zero that stops one would make the other jump"
            )
        if TRAJECTORY in (self.type, self.teleop_type) and self.command == "velocity":
            raise ValueError(f"command: a {TRAJECTORY} carries positions, not velocities")
        joints = "joint positions" if self.is_position else "joint velocities"
        kind = joints if self.is_joints else "a Twist"
        foreign = set().union(*_KEYS_OF_KIND.values()) - _KEYS_OF_KIND[kind]
        for key in sorted(self.model_fields_set & foreign):
            raise ValueError(f"'{key}' does not apply to {kind}; leave it out")

    def _check_limits(self) -> None:
        if not self.limits:
            like = "elbow: [-1.5, 1.5]}" if self.is_joints else "linear.x: [-0.2, 0.2]}"
            raise ValueError(
                "'limits' is missing; give [lowest, highest] for each field to command, like "
                f"limits: {{{like}" + ("" if self.is_joints else f"; {choices(TWIST_FIELDS)}")
            )
        for name, (low, high) in self.limits.items():
            if not self.is_joints and name not in TWIST_FIELDS:
                raise ValueError(f"limits: unknown field '{name}'; {choices(TWIST_FIELDS)}")
            if not (self.is_position or (low <= 0 <= high and low < high)):
                raise ValueError(
                    f"limits.{name}: [{low}, {high}] must be [lowest, highest] and include 0, "
                    "so that the robot can stop"
                )
        by_field = "speeds accelerations position_limits grippers teleop_joints teleop_deadband"
        named = {key: getattr(self, key) or () for key in ("joints", *by_field.split())}
        for key, names in (named | {"joy.axes": self.joy.axes if self.joy else ()}).items():
            for name in sorted(set(names) - set(self.limits)):
                raise ValueError(
                    f"{key}: '{name}' has no limit; limits has {', '.join(self.limits)}"
                )

    def _check_joints(self) -> None:
        for key in ("limits", "position_limits"):
            for name, (low, high) in getattr(self, key).items():
                if not -MAX_JOINT_LIMIT <= low < high <= MAX_JOINT_LIMIT:
                    raise ValueError(
                        f"{key}.{name}: [{low}, {high}] must be [lowest, highest], "
                        f"within {MAX_JOINT_LIMIT:g} of 0"
                    )
        if self.joints and sorted(self.joints) != sorted(self.limits):
            raise ValueError(f"joints: list each of these once: {', '.join(self.limits)}")
        if FLOAT_ARRAY in (self.type, self.teleop_type) and len(self.limits) > 1 > len(self.joints):
            raise ValueError(
                f"'joints' is missing; a {FLOAT_ARRAY} has no names, so list the joints in the "
                "order of the controller's own 'joints' parameter"
            )
        for name in sorted(set(self.limits) - set(self.speeds)) if self.is_position else ():
            raise ValueError(
                f"speeds: '{name}' has none; give the highest in rad/s or m/s, for every joint "
                "like speeds: 0.5, or by joint like speeds: {elbow: 0.5}"
            )

    def _check_teleop(self) -> None:
        types = [*(JOINT_TYPES if self.is_joints else TWIST_TYPES), JOY]
        if self.input_type not in types:
            raise ValueError(f"teleop_type: {self.teleop_type} cannot drive this; {choices(types)}")
        for key in ("teleop_type", "teleop_joints"):
            if getattr(self, key) and not self.teleop_topic:
                raise ValueError(f"{key} needs a teleop_topic")
        if self.teleop_topic and self.teleop_topic.lstrip("/") == self.topic.lstrip("/"):
            raise ValueError("teleop_topic is the same as topic; leave it out to record topic")
        if (self.input_type == JOY) != (self.joy is not None):
            raise ValueError(
                f"teleop_type: {JOY} and 'joy' go together; name the dead-man button and an axis "
                f"for each field, like joy: {{deadman: 4, axes: {{{self.fields[0]}: 1}}}}"
            )
