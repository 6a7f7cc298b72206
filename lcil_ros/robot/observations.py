"""What a robot file may say of an observation."""

from typing import Annotated

from pydantic import Field, model_validator

from lcil_ros.errors import choices
from lcil_ros.robot.sections import Positive, Section, Topic, TypeName

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
JOINT_STATE = "sensor_msgs/msg/JointState"
LASER_SCAN = "sensor_msgs/msg/LaserScan"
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
Pixels = Annotated[int, Field(ge=16, le=320)]


class Observation(Section):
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
