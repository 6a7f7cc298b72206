"""What a robot file may say of an observation."""

from typing import Annotated

from pydantic import Field, model_validator

from lcil_ros.errors import choices
from lcil_ros.robot.joy import FieldName
from lcil_ros.robot.sections import Positive, Section, Topic, TypeName

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
JOINT_STATE = "sensor_msgs/msg/JointState"
LASER_SCAN = "sensor_msgs/msg/LaserScan"
POINT_CLOUD = "sensor_msgs/msg/PointCloud2"
JOINT_FIELDS = ["position", "velocity", "effort"]
DEFAULT_FIELDS = {
    # Speeds, not the pose: a pose depends on where the robot was switched on.
    "nav_msgs/msg/Odometry": ["twist.twist.linear.x", "twist.twist.angular.z"],
    "sensor_msgs/msg/Imu": ["angular_velocity", "linear_acceleration"],
    JOINT_STATE: ["position"],
}
_COMMON_KEYS = {"topic", "type", "max_age_s", "check_stamps"}
_PICTURE_KEYS = {"size", "bits", "grid", "may_repeat"}
_DEPTH_KEYS = {"grid", "max_range_m", "may_repeat"}
_FIELD_KEYS = {"fields", "angles"}
_TYPE_KEYS = {
    LASER_SCAN: {"bins"},
    POINT_CLOUD: {"grid", "max_range_m"},
    JOINT_STATE: {"joints", *_FIELD_KEYS},
}
Pixels = Annotated[int, Field(ge=16, le=320)]
Cells = Annotated[int, Field(ge=1, le=64)]
Names = Annotated[list[FieldName], Field(max_length=1024)]


class Observation(Section):
    topic: Topic
    type: TypeName
    max_age_s: Positive = 0.25
    check_stamps: bool = True
    fields: Names = []
    joints: Names = []
    angles: Names | None = None
    size: tuple[Pixels, Pixels] = (80, 60)
    bits: Annotated[int, Field(ge=8, le=16)] | None = None
    may_repeat: bool = False
    bins: Annotated[int, Field(ge=1, le=1024)] = 36
    grid: tuple[Cells, Cells] = (18, 6)
    max_range_m: Annotated[Positive, Field(le=1000)] = 10.0

    @property
    def is_camera(self) -> bool:
        return self.type in (IMAGE, COMPRESSED_IMAGE)

    @property
    def is_depth(self) -> bool:
        return self.is_camera and "grid" in self.model_fields_set

    @property
    def is_image(self) -> bool:
        """Whether a model sees it as a picture."""
        return self.is_camera and not self.is_depth

    @property
    def is_cloud(self) -> bool:
        return self.type == POINT_CLOUD and not self.fields

    @property
    def queue_depth(self) -> int:
        """Only the newest message matters, unless several publishers each send some joints."""
        return 16 if self.type == JOINT_STATE else 1

    @property
    def paths(self) -> list[str]:
        return self.fields or DEFAULT_FIELDS.get(self.type, [])

    @property
    def meaning(self) -> str:
        """What a model sees of this observation, in words."""
        if self.is_image:
            return "an image of {}x{}".format(*self.size)
        if self.is_depth or self.is_cloud:
            kind = "depth" if self.is_depth else "a cloud"
            return "{} in {}x{} cells up to {:g} m".format(kind, *self.grid, self.max_range_m)
        if self.type == LASER_SCAN:
            return f"a scan in {self.bins} bins"
        return ", ".join(self.paths) + (f" of {', '.join(self.joints)}" if self.joints else "")

    @model_validator(mode="after")
    def _check_keys_of_type(self) -> "Observation":
        kind, keys = self.type, _TYPE_KEYS.get(self.type, _FIELD_KEYS)
        if self.is_camera:
            kind += " with a 'grid'" if self.is_depth else " without a 'grid'"
            keys = _DEPTH_KEYS if self.is_depth else _PICTURE_KEYS
        elif self.type == POINT_CLOUD and self.fields:
            kind, keys = f"{kind} with 'fields'", _FIELD_KEYS
        allowed = _COMMON_KEYS | keys
        for key in sorted(self.model_fields_set - allowed):
            raise ValueError(f"'{key}' does not apply to {kind}; {choices(sorted(allowed))}")
        if self.type == JOINT_STATE:
            if not self.joints:
                raise ValueError("'joints' is missing; list the names of the joints to read")
            for path in set(self.paths) - set(JOINT_FIELDS):
                raise ValueError(f"fields: a joint has no '{path}'; {choices(JOINT_FIELDS)}")
            for joint in set(self.angles or ()) - set(self.joints):
                raise ValueError(f"angles: '{joint}' is not in 'joints'; {choices(self.joints)}")
        return self
