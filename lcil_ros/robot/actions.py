"""What a robot file may say of an action group."""

from pydantic import model_validator

from lcil_ros.errors import choices
from lcil_ros.robot.sections import Number, Positive, Section, Topic, TypeName

TWIST = "geometry_msgs/msg/Twist"
TWIST_STAMPED = "geometry_msgs/msg/TwistStamped"

TWIST_FIELDS = [f"{kind}.{axis}" for kind in ("linear", "angular") for axis in "xyz"]
DEFAULT_SECONDS_TO_FULL_SPEED = 0.25


class Action(Section):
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
    def is_position(self) -> bool:
        return False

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
