"""Where an observation's array holds angles, which wrap, and quaternions, which flip sign."""

import re
from collections import defaultdict

from rosbags.interfaces import Nodetype

from lcil_ros.errors import InputError
from lcil_ros.robot.field_paths import Route, routes_of, type_at
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.observations import JOINT_STATE, Observation

_ANGLE = re.compile(r"(\w+_)?(theta|yaw|pitch|roll|heading|bearing|azimuth)(_angle)?(_rad)?")
# Some planar twists call their turning speed theta.
_NOT_AN_ANGLE = re.compile(r"twist|vel|speed|rate|accel|torque|varian|deg", re.IGNORECASE)


def rotations(observation: Observation, types: MessageTypes) -> list[list[int]]:
    """The columns of each angle (1), planar quaternion (z, w) and quaternion (x, y, z, w)."""
    if observation.type == JOINT_STATE:
        entries = [(field, joint) for field in observation.paths for joint in observation.joints]
        wrapping = {("position", joint) for joint in observation.angles or ()}
        return [[column] for column, entry in enumerate(entries) if entry in wrapping]
    types.require(observation.type)
    columns = _columns(observation, types)
    if observation.angles is None:
        angles = [route for route in columns if _is_angle(types, observation.type, route)]
    else:
        angles = _named_angles(observation, types, columns)
    return sorted([[columns[one]] for one in angles] + _quaternions(observation, types, columns))


def _columns(observation: Observation, types: MessageTypes) -> dict[Route, int]:
    """The column of each single number, up to the first array whose length only messages tell."""
    columns: dict[Route, int] = {}
    width = 0
    for path in observation.paths:
        for route in routes_of(types, observation.type, path):
            kind, details = type_at(types, observation.type, route)
            if kind == Nodetype.SEQUENCE:
                return columns
            items = (
                [(*route, at) for at in range(details[1])] if kind == Nodetype.ARRAY else [route]
            )
            columns |= {item: width + at for at, item in enumerate(items)}
            width += len(items)
    return columns


def _is_angle(types: MessageTypes, type_name: str, route: Route) -> bool:
    # A whole number is never in radians.
    return bool(
        _ANGLE.fullmatch(str(route[-1]))
        and type_at(types, type_name, route)[1][0].startswith("float")
        and not _NOT_AN_ANGLE.search(f"{type_at(types, type_name, route[:-1])[1]} {route}")
    )


def _named_angles(
    observation: Observation, types: MessageTypes, columns: dict[Route, int]
) -> list[Route]:
    angles: list[Route] = []
    for path in observation.angles or ():
        try:
            routes = routes_of(types, observation.type, path)
        except InputError as error:
            raise InputError(str(error).replace("fields", "angles", 1)) from None
        found = [one for route in routes for one in columns if one[: len(route)] == route]
        if not found:
            raise InputError(
                f"angles: '{path}' has no fixed place in 'fields'; "
                "list it there, before any array of varying length"
            )
        angles += found
    return list(dict.fromkeys(angles))


def _quaternions(
    observation: Observation, types: MessageTypes, columns: dict[Route, int]
) -> list[list[int]]:
    members: dict[Route, dict[str | int, int]] = defaultdict(dict)
    for route, column in columns.items():
        members[route[:-1]][route[-1]] = column
    return [
        [taken[axis] for axis in axes]
        for parent, taken in members.items()
        for axes in ("xyzw", "zw")
        if set(taken) == set(axes)
        and "Quaternion" in str(type_at(types, observation.type, parent)[1])
    ]
