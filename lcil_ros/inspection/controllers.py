"""What ros2_control's controllers and a robot's URDF say of its joints and limits."""

import math
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from lcil_ros.inspection.survey import Survey
from lcil_ros.robot.actions import JOINT_TYPES, TWIST_TYPES

DRIVE_FIELDS = ("linear.x", "angular.z")
PARAMETERS = (
    "joints",
    "interface_name",
    *("allow_partial_joints_goal", "interpolate_from_desired_state", "open_loop_control"),
    *(f"{field}.{end}_velocity" for field in DRIVE_FIELDS for end in ("min", "max")),
)


@dataclass(frozen=True)
class Joint:
    """A movable joint of a URDF, in radians or metres. What the URDF leaves open is None."""

    kind: str
    range: tuple[float, float] | None
    speed: float | None


def takes_commands(type_name: str) -> bool:
    return type_name in TWIST_TYPES + JOINT_TYPES


def is_description(topic: str, type_name: str) -> bool:
    return topic.endswith("/robot_description") and type_name == "std_msgs/msg/String"


def controller_of(survey: Survey, topic: str) -> str | None:
    """The node that listens on a topic under its own name, as each controller does."""
    name = survey.full_name(topic)
    nodes = (one.node for one in survey.topic(topic).listeners)
    return next((node for node in nodes if name.startswith(f"{node}/")), None)


def parameters_of(survey: Survey, topic: str) -> dict[str, Any]:
    """Those of the topic's controller, or else of its only listener.

    If that node takes such commands on several topics, its parameters may be for any of them.
    """
    listeners = survey.topic(topic).listeners
    node = controller_of(survey, topic) or (listeners[0].node if len(listeners) == 1 else "")
    ours = {(node, one.type) for one in listeners}
    alike = [
        other
        for other in survey.topics.values()
        if any((one.node, one.type) in ours for one in other.listeners)
    ]
    return survey.parameters.get(node, {}) if len(alike) == 1 else {}


def joint_order(survey: Survey, topic: str) -> list[str]:
    joints = parameters_of(survey, topic).get("joints")
    return [str(joint) for joint in joints] if isinstance(joints, list) else []


def is_active(survey: Survey, topic: str) -> bool | None:
    """None if no controller manager has said."""
    return survey.active.get(controller_of(survey, topic) or "")


def drive_limits(survey: Survey, topic: str) -> dict[str, tuple[float, float]]:
    """Those of diff_drive_controller, if it has them all. It writes NaN for none."""
    parameters, limits = parameters_of(survey, topic), {}
    for field in DRIVE_FIELDS:
        low, high = (_number(parameters.get(f"{field}.{end}_velocity")) for end in ("min", "max"))
        if high is None or high <= 0:
            return {}
        limits[field] = (-high if low is None else min(low, 0.0), high)
    return limits


def described_joints(survey: Survey, near: str) -> dict[str, Joint]:
    """Where two URDFs name one joint, as a leader's and its follower's do, the nearer counts."""
    topics = [
        name
        for name, topic in survey.topics.items()
        if topic.heard and is_description(name, topic.heard.type)
    ]
    joints: dict[str, Joint] = {}
    for name in sorted(topics, key=lambda name: _nearness(name, near)):
        for message in survey.messages(name):
            joints |= read_urdf(message.data)
    return joints


def read_urdf(text: str) -> dict[str, Joint]:
    """A text that is no URDF has no joints."""
    try:
        robot = ElementTree.fromstring(text.strip())
    except (ElementTree.ParseError, ValueError):
        return {}
    joints = {}
    # Only direct children: ros2_control and transmissions have elements of the same name.
    for joint in robot.findall("joint"):
        kind, limit = joint.get("type", ""), joint.find("limit")
        given = {} if limit is None else limit.attrib
        low, high = (_number(given.get(end, 0)) for end in ("lower", "upper"))
        speed = _number(given.get("velocity"))
        if kind in ("revolute", "prismatic", "continuous"):
            span = None
            if kind != "continuous" and low is not None and high is not None and low < high:
                span = (low, high)
            joints[joint.get("name", "")] = Joint(
                kind, span, speed if speed and speed > 0 else None
            )
    return joints


def _nearness(description: str, topic: str) -> tuple[bool, int]:
    """One in a namespace around the topic is nearer, and the more so the deeper that is."""
    around = topic.startswith(description.removesuffix("robot_description"))
    return around, description.count("/")


def _number(given: Any) -> float | None:
    try:
        return float(given) if math.isfinite(float(given)) else None
    except (TypeError, ValueError):
        return None
