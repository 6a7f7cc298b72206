"""What each topic of an unknown robot is for, as far as its name and its type tell."""

import re
from collections.abc import Mapping

from lcil_ros.inspection.controllers import is_description, takes_commands
from lcil_ros.robot import observations as kinds

_SENSORS = {
    *(kinds.IMAGE, kinds.COMPRESSED_IMAGE, kinds.LASER_SCAN, kinds.POINT_CLOUD),
    *kinds.DEFAULT_FIELDS,
}
_VIEWS = (kinds.COMPRESSED_IMAGE, kinds.IMAGE, kinds.POINT_CLOUD)
# The words by which the topics of one camera differ.
_FORMS = re.compile(
    r"(_?(image|raw|rect|colou?r|rgb|mono|depth|aligned|to|infra\d?|ir|preview|points|registered"
    r"|compressed|zstd|theora))+",
    re.IGNORECASE,
)
_PLUMBING = re.compile(
    r"(rcl_interfaces|rosgraph_msgs|tf2_msgs|diagnostic_msgs|rosbag2_interfaces|lifecycle_msgs"
    r"|statistics_msgs|action_msgs|visualization_msgs|lcil_ros)/.*|.*/(CameraInfo|String|Joy)"
)


def says_command(topic: str) -> bool:
    return bool(re.search(r"cmd|command|target|goal|setpoint|desired", topic, re.IGNORECASE))


def says_teleop(topic: str) -> bool:
    return bool(re.search(r"leader|master|teleop|gello", topic, re.IGNORECASE))


def is_plumbing(topic: str, type_name: str) -> bool:
    return bool(_PLUMBING.fullmatch(type_name)) or "/lcil/" in topic or "/_" in topic


def is_within(topic: str, namespace: str) -> bool:
    return topic.startswith(namespace.rstrip("/") + "/")


def camera_of(topic: str) -> str:
    """What the topics of one camera have in common."""
    parts = topic.split("/")
    while parts and _FORMS.fullmatch(parts[-1]):
        parts.pop()
    return "/".join(parts)


def sensor_topics(offered: Mapping[str, str]) -> list[str]:
    """One topic for each camera's picture and one for its depth, and the other known sensors.

    On a robot with none of those, anything else may be its state.
    """
    candidates = {
        name: kind
        for name, kind in sorted(offered.items())
        if not (is_plumbing(name, kind) or says_command(name) or says_teleop(name))
    }
    known = [name for name, kind in candidates.items() if kind in _SENSORS]
    views: dict[tuple[str, bool], str] = {}
    for name in sorted(
        (one for one in known if offered[one] in _VIEWS), key=lambda one: _rank(one, offered[one])
    ):
        is_depth = _says_depth(name) or offered[name] == kinds.POINT_CLOUD
        views.setdefault((camera_of(name), is_depth), name)
    chosen = [name for name in known if offered[name] not in _VIEWS or name in views.values()]
    return chosen or list(candidates)


def topics_to_hear(namespace: str, offered: Mapping[str, str]) -> list[str]:
    """Listening to every form of a picture at once could itself slow them all down."""
    within = {name: kind for name, kind in offered.items() if is_within(name, namespace)}
    others = [
        name for name, kind in within.items() if takes_commands(kind) or is_description(name, kind)
    ]
    return [*sensor_topics(within), *others]


def _rank(topic: str, type_name: str) -> tuple[bool, bool, int, bool, int]:
    """Colour before grey, and compressed before raw, which a network may not carry."""
    is_grey = bool(re.search(r"mono|infra|/ir/", topic))
    transport = "compressedDepth" if _says_depth(topic) else "compressed"
    # image_transport offers every transport on every picture, though few can serve it.
    is_unreadable = type_name == kinds.COMPRESSED_IMAGE and (
        topic.rpartition("/")[2] in {"zstd", "compressed", "compressedDepth"} - {transport}
    )
    return is_unreadable, is_grey, _VIEWS.index(type_name), "raw" not in topic, len(topic)


def _says_depth(topic: str) -> bool:
    return "depth" in topic.removesuffix("/compressedDepth").lower()
