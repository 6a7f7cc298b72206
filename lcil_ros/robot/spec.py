"""What a robot file may say."""

import re
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from lcil_ros.core import Array
from lcil_ros.errors import choices

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
JOINT_STATE = "sensor_msgs/msg/JointState"
LASER_SCAN = "sensor_msgs/msg/LaserScan"
TWIST = "geometry_msgs/msg/Twist"
TWIST_STAMPED = "geometry_msgs/msg/TwistStamped"

TWIST_FIELDS = [f"{kind}.{axis}" for kind in ("linear", "angular") for axis in "xyz"]
JOINT_FIELDS = ["position", "velocity", "effort"]
DEFAULT_FIELDS = {
    # Speeds, not the pose: a pose depends on where the robot was switched on.
    "nav_msgs/msg/Odometry": ["twist.twist.linear.x", "twist.twist.angular.z"],
    "sensor_msgs/msg/Imu": ["angular_velocity", "linear_acceleration"],
    JOINT_STATE: ["position"],
}
_TYPE_KEYS = {
    IMAGE: {"size"},
    COMPRESSED_IMAGE: {"size"},
    LASER_SCAN: {"bins"},
    JOINT_STATE: {"joints", "fields"},
}
DEFAULT_SECONDS_TO_FULL_SPEED = 0.25


def _topic(name: str) -> str:
    if not re.fullmatch(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", name, re.ASCII):
        raise ValueError(f"'{name}' is not a topic name; write one like camera/image_raw")
    return name


def _type_name(name: str) -> str:
    """Also takes the short form that ROS tools take, sensor_msgs/Image."""
    match = re.fullmatch(r"(\w+)/(?:msg/)?(\w+)", name, re.ASCII)
    if not match:
        raise ValueError(f"'{name}' is not a message type; write one like {IMAGE}")
    return f"{match[1]}/msg/{match[2]}"


Name = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_-]*$")]
Topic = Annotated[str, AfterValidator(_topic)]
TypeName = Annotated[str, AfterValidator(_type_name)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]
Pixels = Annotated[int, Field(ge=16, le=320)]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError(f"expected keys and values; {choices(cls.model_fields)}")
        for key in given:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'; {choices(cls.model_fields)}")
        return given


class Observation(_Section):
    topic: Topic
    type: TypeName
    max_age_s: Positive = 0.25
    fields: list[str] = []
    joints: list[str] = []
    size: tuple[Pixels, Pixels] = (80, 60)
    bins: Annotated[int, Field(ge=1, le=1024)] = 36

    @property
    def is_image(self) -> bool:
        return self.type in (IMAGE, COMPRESSED_IMAGE)

    @property
    def paths(self) -> list[str]:
        return self.fields or DEFAULT_FIELDS.get(self.type, [])

    @property
    def meaning(self) -> str:
        """What a model sees of this observation, in words."""
        if self.is_image:
            return "an image of {}x{}".format(*self.size)
        if self.type == LASER_SCAN:
            return f"a scan in {self.bins} bins"
        return ", ".join(self.paths) + (f" of {', '.join(self.joints)}" if self.joints else "")

    @model_validator(mode="after")
    def _check_keys_of_type(self) -> "Observation":
        allowed = {"topic", "type", "max_age_s"} | _TYPE_KEYS.get(self.type, {"fields"})
        for key in sorted(self.model_fields_set - allowed):
            raise ValueError(f"'{key}' does not apply to {self.type}; {choices(sorted(allowed))}")
        if self.type == JOINT_STATE:
            if not self.joints:
                raise ValueError("'joints' is missing; list the names of the joints to read")
            for path in set(self.paths) - set(JOINT_FIELDS):
                raise ValueError(f"fields: a joint has no '{path}'; {choices(JOINT_FIELDS)}")
        return self


class Action(_Section):
    topic: Topic
    type: TypeName
    limits: dict[str, tuple[Number, Number]] = {}
    accelerations: dict[str, Positive] = {}
    teleop_topic: Topic | None = None
    teleop_type: TypeName | None = None
    teleop_timeout_s: Positive = 0.5
    frame_id: str = "base_link"

    @property
    def fields(self) -> list[str]:
        """The commanded fields, in an order that does not depend on the file's."""
        return [name for name in TWIST_FIELDS if name in self.limits]

    @property
    def input_topic(self) -> str:
        """Where a human's commands appear."""
        return self.teleop_topic or self.topic

    @property
    def input_type(self) -> str:
        return self.teleop_type or self.type

    def acceleration(self, name: str) -> float:
        top_speed = max(map(abs, self.limits[name]))
        return self.accelerations.get(name, top_speed / DEFAULT_SECONDS_TO_FULL_SPEED)

    @model_validator(mode="after")
    def _check(self) -> "Action":
        types = [TWIST, TWIST_STAMPED]
        for key in ("type", "teleop_type"):
            if (given := getattr(self, key)) not in (*types, None):
                raise ValueError(f"{key}: {given} cannot be commanded; {choices(types)}")
        if not self.limits:
            raise ValueError(
                "'limits' is missing; give [lowest, highest] for each field to command, like "
                f"limits: {{linear.x: [-0.2, 0.2]}}; {choices(TWIST_FIELDS)}"
            )
        for name, (low, high) in self.limits.items():
            if name not in TWIST_FIELDS:
                raise ValueError(f"limits: unknown field '{name}'; {choices(TWIST_FIELDS)}")
            if not (low <= 0 <= high and low < high):
                raise ValueError(
                    f"limits.{name}: [{low}, {high}] must be [lowest, highest] and include 0, "
                    "so that the robot can stop"
                )
        for name in set(self.accelerations) - set(self.limits):
            raise ValueError(f"accelerations: '{name}' has no limit; {choices(self.limits)}")
        if self.teleop_type and not self.teleop_topic:
            raise ValueError("teleop_type needs a teleop_topic")
        if self.teleop_topic and self.teleop_topic.lstrip("/") == self.topic.lstrip("/"):
            raise ValueError("teleop_topic is the same as topic; leave it out to record topic")
        return self


class Robot(_Section):
    """A parsed robot file. An action vector holds every group's fields, groups in name order."""

    version: Literal[1] = 1
    name: str
    rate_hz: Annotated[Number, Field(ge=0.5, le=500)]
    paced_by: str | None = None
    observations: dict[Name, Observation] = {}
    actions: Annotated[dict[Name, Action], Field(min_length=1)]

    @model_validator(mode="after")
    def _check(self) -> "Robot":
        if self.paced_by is not None and self.paced_by not in self.observations:
            raise ValueError(
                f"paced_by: no observation is called '{self.paced_by}'; "
                + choices(self.observations)
            )
        topics = [action.topic.lstrip("/") for action in self.actions.values()]
        if len(set(topics)) < len(topics):
            raise ValueError("actions: two groups share a topic; join their limits in one group")
        return self

    @property
    def action_fields(self) -> list[tuple[str, str]]:
        """(group, field) for each entry of an action vector."""
        return [
            (group, name) for group in sorted(self.actions) for name in self.actions[group].fields
        ]

    @property
    def action_slices(self) -> dict[str, slice]:
        groups = [group for group, _ in self.action_fields]
        return {
            group: slice(groups.index(group), groups.index(group) + groups.count(group))
            for group in sorted(self.actions)
        }

    @property
    def action_limits(self) -> Array:
        """(2, fields): the lowest and the highest commands."""
        return np.array([self.actions[group].limits[name] for group, name in self.action_fields]).T

    @property
    def fingerprint(self) -> dict[str, str]:
        """All that a model depends on. Topics, limits and ages are free to change."""
        return {
            "rate_hz": f"{self.rate_hz:g}",
            **{f"observations.{name}": seen.meaning for name, seen in self.observations.items()},
            **{f"actions.{name}": ", ".join(act.fields) for name, act in self.actions.items()},
        }


def differences(ours: dict[str, str], theirs: dict[str, str], we: str, they: str) -> list[str]:
    """Each way in which two fingerprints differ, in words."""
    return [
        f"{key}: {we} has {ours.get(key, 'none')}, but {they} has {theirs.get(key, 'none')}"
        for key in sorted(ours.keys() | theirs.keys())
        if ours.get(key) != theirs.get(key)
    ]
