"""Names for the entries of a robot's observation and action vectors."""

from rosbags.interfaces import Nodetype

from lcil_ros.robot.field_paths import routes_of, type_at
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.observations import JOINT_STATE, Observation
from lcil_ros.robot.spec import Robot

# As LeRobot's own robots have them.
_SHORT = {"position": "pos", "velocity": "vel", "effort": "effort"}


def state_names(robot: Robot, types: MessageTypes, widths: dict[str, int]) -> dict[str, list[str]]:
    """For each observation in `widths`, which gives its number of entries."""
    return _distinct(
        {name: _entries(name, robot.observations[name], types, n) for name, n in widths.items()}
    )


def action_names(robot: Robot) -> list[str]:
    names = {}
    for group, action in sorted(robot.actions.items()):
        ending = (".pos" if action.is_position else ".vel") if action.is_joints else ""
        names[group] = [field + ending for field in action.fields]
    return [name for group in _distinct(names).values() for name in group]


def _entries(name: str, seen: Observation, types: MessageTypes, width: int) -> list[str]:
    if seen.type == JOINT_STATE:
        return [f"{joint}.{_SHORT[field]}" for field in seen.paths for joint in seen.joints]
    routes = [route for path in seen.paths for route in routes_of(types, seen.type, path)]
    fields = [type_at(types, seen.type, route) for route in routes]
    lengths = [
        1 if kind == Nodetype.BASE else details[1] if kind == Nodetype.ARRAY else 0
        for kind, details in fields
    ]
    # The length of one array that declares none is what the rest leave over.
    if not routes or lengths.count(0) > 1:
        return [f"{name}.{at}" for at in range(width)]
    entries = []
    for route, (kind, _), length in zip(routes, fields, lengths, strict=True):
        path = ".".join(map(str, [name, *route]))
        items = range(length or width - sum(lengths))
        entries += [path] if kind == Nodetype.BASE else [f"{path}.{at}" for at in items]
    return entries


def _distinct(names: dict[str, list[str]]) -> dict[str, list[str]]:
    """Two arms may have the same joints, and then each name says whose it is."""
    every = [name for part in names.values() for name in part]
    if len(set(every)) == len(every):
        return names
    return {
        owner: [f"{owner}.{name.removeprefix(owner + '.')}" for name in part]
        for owner, part in names.items()
    }
