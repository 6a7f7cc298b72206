"""Commands to and from messages."""

from lcil_ros.core import Array
from lcil_ros.robot.actions import TWIST_STAMPED, Action
from lcil_ros.robot.field_paths import field_reader
from lcil_ros.robot.messages import MessageTypes, stamp_fields


class CommandCodec:
    """One action group's (fields,) commands, to and from Twist or TwistStamped bytes."""

    def __init__(self, action: Action, type_name: str, types: MessageTypes) -> None:
        types.require(type_name)
        self._type, self._types, self._frame_id = type_name, types, action.frame_id
        prefix = "twist." if type_name == TWIST_STAMPED else ""
        self._paths = [prefix + name for name in action.fields]
        self._read = field_reader(types, type_name, self._paths)

    def encode(self, command: Array, now: float) -> bytes:
        header = {"header.frame_id": self._frame_id, **stamp_fields("header.stamp", now)}
        values = dict(zip(self._paths, command.tolist(), strict=True))
        return self._types.encode(self._type, header | values)

    def decode(self, raw: bytes) -> Array:
        return self._read(self._types.decode(self._type, raw))
