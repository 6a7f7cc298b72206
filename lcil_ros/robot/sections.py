"""What the sections of a robot file have in common."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from lcil_ros.errors import choices


def _topic(name: str) -> str:
    if not re.fullmatch(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", name, re.ASCII):
        raise ValueError(f"'{name}' is not a topic name; write one like camera/image_raw")
    return name


def _type_name(name: str) -> str:
    """Also takes the short form that ROS tools take, sensor_msgs/Image."""
    match = re.fullmatch(r"(\w+)/(?:msg/)?(\w+)", name, re.ASCII)
    if not match:
        raise ValueError(f"'{name}' is not a message type; write one like sensor_msgs/msg/Image")
    return f"{match[1]}/msg/{match[2]}"


Name = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_-]*$")]
Topic = Annotated[str, AfterValidator(_topic)]
TypeName = Annotated[str, AfterValidator(_type_name)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]


class Section(BaseModel):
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
