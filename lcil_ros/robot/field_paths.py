"""Numeric fields of any message, named by paths such as `pose.position.x` or `data[2]`."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype

from lcil_ros.core import Array
from lcil_ros.errors import InputError, SensorError, choices
from lcil_ros.robot.messages import FieldType, MessageTypes

# Member names and array indices, from a message down to a number or an array of numbers.
Route = tuple[str | int, ...]
_ARRAYS = (Nodetype.ARRAY, Nodetype.SEQUENCE)


def field_reader(types: MessageTypes, type_name: str, paths: list[str]) -> Callable[[Any], Array]:
    """A function from a message to (n,) numbers. A path to a message takes all of its numbers."""
    routes = [(path, route) for path in paths for route in routes_of(types, type_name, path)]

    def read(message: Any) -> Array:
        return np.concatenate([_value(message, path, route) for path, route in routes], axis=None)

    return read


def routes_of(types: MessageTypes, type_name: str, path: str) -> list[Route]:
    """The way to each number, or array of numbers, that a path takes."""
    found = list(_numbers_under(types, *_follow(types, type_name, path)))
    if not found:
        raise InputError(f"fields: '{path}' holds no numbers; pick a number, or index an array")
    return found


def type_at(types: MessageTypes, type_name: str, route: Route) -> FieldType:
    field: FieldType = (Nodetype.NAME, type_name)
    for turn in route:
        field = field[1][0] if isinstance(turn, int) else types.fields(field[1])[turn]
    return field


def _follow(types: MessageTypes, type_name: str, path: str) -> tuple[Route, FieldType]:
    route: Route = ()
    field: FieldType = (Nodetype.NAME, type_name)
    for part in path.split("."):
        if field[0] != Nodetype.NAME:
            mend = "give an index, like [0]" if field[0] in _ARRAYS else "it is a single value"
            raise InputError(f"fields: '{path}' goes past '{route[-1]}'; {mend}")
        members = types.fields(field[1])
        match = re.fullmatch(r"(\w+)(?:\[(\d{1,9})\])?", part)
        if not match or match[1] not in members:
            raise InputError(f"fields: '{path}': {field[1]} has no '{part}'; {choices(members)}")
        route, field = (*route, match[1]), members[match[1]]
        if match[2]:
            index = int(match[2])
            if field[0] not in _ARRAYS or (field[0] == Nodetype.ARRAY and index >= field[1][1]):
                raise InputError(f"fields: '{path}': '{match[1]}' has no item {index}")
            route, field = (*route, index), field[1][0]
    return route, field


def _numbers_under(types: MessageTypes, route: Route, field: FieldType) -> Iterator[Route]:
    kind, details = field[1][0] if field[0] in _ARRAYS else field
    if kind == Nodetype.BASE and details[0] not in ("string", "wstring"):
        yield route
    elif field[0] == Nodetype.NAME:
        for member, inner in types.fields(details).items():
            if member != "header":
                yield from _numbers_under(types, (*route, member), inner)


def _value(message: Any, path: str, route: Route) -> Any:
    try:
        for turn in route:
            message = message[turn] if isinstance(turn, int) else getattr(message, turn)
    except IndexError:
        raise SensorError(f"the message is too short to have {path}") from None
    if isinstance(message, np.ndarray) and not len(message):
        raise SensorError(f"{path} is empty")
    return message
