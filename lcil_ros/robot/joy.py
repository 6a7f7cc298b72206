"""A gamepad as teleop: what a robot file may say of it, and how its messages are read."""

from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from lcil_ros.core import Array
from lcil_ros.errors import SensorError
from lcil_ros.robot.sections import Number, Section

# Some drivers number their joints, and YAML reads those names as numbers.
FieldName = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]
Index = Annotated[int, Field(strict=True, ge=0, le=255)]
_TRIGGER_AT_REST = 0.9


class Control(Section):
    """A stick's axis, a trigger or a button. `scale` is the share of full speed that it gives."""

    axis: Index | None = None
    trigger: Index | None = None
    button: Index | None = None
    scale: Annotated[Number, Field(ge=-1, le=1)] = 1.0

    @model_validator(mode="after")
    def _check(self) -> "Control":
        if [self.axis, self.trigger, self.button].count(None) != 2:
            raise ValueError("give one of axis, trigger and button, like {axis: 1, scale: -0.5}")
        return self


def _as_controls(given: Any) -> list[Any]:
    listed = given if isinstance(given, list) else [given]
    return [{"axis": one} if isinstance(one, int) else one for one in listed]


class Joy(Section):
    deadman: Index
    axes: Annotated[
        dict[FieldName, Annotated[list[Control], BeforeValidator(_as_controls)]],
        Field(min_length=1),
    ]
    deadzone: Annotated[Number, Field(ge=0, lt=1)] = 0.05


class Gamepad:
    """Reads one group's share of full speed from sensor_msgs/Joy messages, in their order."""

    def __init__(self, joy: Joy, fields: list[str]) -> None:
        self._joy, self._controls = joy, [joy.axes.get(name, []) for name in fields]
        # A trigger rests at 1, but some drivers report 0, which is half pulled, until it is used.
        self._seen_at_rest: set[int] = set()

    def shares(self, message: Any) -> Array | None:
        """(fields,) from -1 to 1, or None while the dead-man button is up."""
        self._seen_at_rest.update(np.flatnonzero(message.axes > _TRIGGER_AT_REST).tolist())
        if not _entry(message, "buttons", self._joy.deadman):
            return None
        sums = [
            sum(one.scale * self._deflection(one, message) for one in controls)
            for controls in self._controls
        ]
        return np.clip(np.array(sums, float), -1, 1)

    def _deflection(self, control: Control, message: Any) -> float:
        if control.button is not None:
            return float(bool(_entry(message, "buttons", control.button)))
        if control.axis is not None:
            value = _entry(message, "axes", control.axis)
        else:
            assert control.trigger is not None
            pulled = (1 - _entry(message, "axes", control.trigger)) / 2
            value = pulled if control.trigger in self._seen_at_rest else 0.0
        return value if abs(value) > self._joy.deadzone else 0.0


def _entry(message: Any, array: str, index: int) -> float:
    values = getattr(message, array)
    if index >= len(values):
        raise SensorError(f"the gamepad has {len(values)} {array}, so no number {index}; mend joy")
    if not np.isfinite(values[index]):
        raise SensorError(f"the gamepad's axis {index} is not finite")
    return float(values[index])
