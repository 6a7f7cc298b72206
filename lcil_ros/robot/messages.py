"""Message definitions and CDR bytes, without ROS. Live topics and recordings both come here."""

import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from lcil_ros.errors import InputError, SensorError
from lcil_ros.files import share_folder

# A field's description as rosbags gives it: (kind, details).
FieldType = tuple[Nodetype, Any]


class MessageTypes:
    """Message definitions by name, such as `sensor_msgs/msg/Image`.

    Those given to `learn` come first, then the ones installed on this machine, then the
    standard ones. So the bytes are read by the definition that wrote them.
    """

    def __init__(self) -> None:
        self.store = get_typestore(Stores.EMPTY)
        self._complete: set[str] = set()

    def learn(self, name: str, definition: str) -> None:
        """Takes the text of a .msg file, or the joined definitions that a bag stores."""
        self.store.register(get_types_from_msg(definition, name))

    def knows(self, name: str) -> bool:
        """Whether the type, and every type within it, can be found."""
        if name not in self.store.fielddefs:
            if path := _installed_definition(name):
                self.learn(name, path.read_text(encoding="utf-8"))
            elif name in _standard_definitions():
                self.store.register({name: _standard_definitions()[name]})
            else:
                return False
        return all(map(self.knows, self._types_within(name)))

    def require(self, name: str) -> None:
        if name not in self._complete and not self.knows(name):
            raise InputError(
                f"the message type {name} is not installed; source the workspace that defines it"
            )
        self._complete.add(name)

    def fields(self, name: str) -> dict[str, FieldType]:
        return dict(self.store.fielddefs[name][1])

    def decode(self, name: str, raw: bytes) -> Any:
        """Arrays in the result are views of `raw`."""
        self.require(name)
        try:
            return self.store.deserialize_cdr(memoryview(raw), name)
        except SerdeError as error:
            raise SensorError(f"the message is not a valid {name}: {error}") from None

    def encode(self, name: str, values: dict[str, Any]) -> bytes:
        """`values` maps dotted paths to values. The other fields are zero or empty."""
        self.require(name)
        return bytes(self.store.serialize_cdr(self._build(name, values, ""), name))

    def _build(self, name: str, values: dict[str, Any], prefix: str) -> Any:
        members = {}
        for member, (kind, details) in self.fields(name).items():
            path = prefix + member
            if path in values:
                members[member] = values[path]
            elif kind == Nodetype.NAME:
                members[member] = self._build(details, values, path + ".")
            elif kind == Nodetype.BASE:
                members[member] = "" if details[0] == "string" else 0
            else:
                (item_kind, item), length = details
                numeric = item_kind == Nodetype.BASE and item[0] != "string"
                length = length if kind == Nodetype.ARRAY else 0
                members[member] = np.zeros(length, item[0]) if numeric else []
        return self.store.types[name](**members)

    def _types_within(self, name: str) -> Iterator[str]:
        for kind, details in self.fields(name).values():
            if kind in (Nodetype.ARRAY, Nodetype.SEQUENCE):
                kind, details = details[0]
            if kind == Nodetype.NAME:
                yield details


def stamp_fields(path: str, seconds: float) -> dict[str, int]:
    """The values that put a time into the stamp at `path`, for `MessageTypes.encode`."""
    whole, nanoseconds = divmod(round(seconds * 1e9), 10**9)
    return {f"{path}.sec": whole, f"{path}.nanosec": nanoseconds}


def stamp_seconds(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


@cache
def _standard_definitions() -> dict[str, Any]:
    return dict(get_typestore(Stores.ROS2_KILTED).fielddefs)


def _installed_definition(name: str) -> Path | None:
    if name.startswith("lcil_ros/"):
        paths = [share_folder() / f"{name.removeprefix('lcil_ros/')}.msg"]
    else:
        prefixes = [*os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep), sys.prefix]
        paths = [Path(prefix, "share", f"{name}.msg") for prefix in prefixes if prefix]
    return next((path for path in paths if path.is_file()), None)
