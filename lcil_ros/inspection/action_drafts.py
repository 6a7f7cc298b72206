"""Drafts a robot file's actions. A limit or a meaning that nothing states is left to fill in."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter

from lcil_ros.inspection import controllers
from lcil_ros.inspection.blocks import FILL_IN, Block, flow
from lcil_ros.inspection.roles import is_plumbing, is_within, says_command, says_teleop
from lcil_ros.inspection.sensor_drafts import is_wheel
from lcil_ros.inspection.survey import Survey
from lcil_ros.robot.actions import FLOAT_ARRAY, TRAJECTORY, TWIST_FIELDS, TWIST_TYPES
from lcil_ros.robot.observations import JOINT_STATE

Span = tuple[float, float]
# A URDF gives what a motor can do, which is no speed for a first try.
_CAUTIOUS_RAD_S, _CAUTIOUS_M_S = 1.0, 0.1
_CAUTION = f"lowered to {_CAUTIOUS_RAD_S:g} rad/s or {_CAUTIOUS_M_S:g} m/s where that is less"
_SEEN = "the lowest and highest commands in the bag, NOT the robot's rated limits; check them"


@dataclass(frozen=True)
class JointGroup:
    """`joints` and `command` are empty where nothing states them."""

    topic: str
    type: str
    joints: list[str]
    command: str


def command_topics(survey: Survey) -> dict[str, str]:
    """The topics on which the robot may take commands, with their types."""
    found = {}
    for name, topic in sorted(survey.topics.items()):
        ends = [
            one for one in topic.listeners or topic.sources if controllers.takes_commands(one.type)
        ]
        if not ends or not is_within(name, survey.namespace) or is_plumbing(name, ends[0].type):
            continue
        kind = ends[0].type
        is_taken = bool(topic.listeners) and kind != JOINT_STATE
        is_named = says_command(name) or kind == TRAJECTORY
        if (is_taken or is_named) and not says_teleop(name):
            found[name] = kind
    return found


def draft_base(survey: Survey, commands: dict[str, str]) -> Block | None:
    def rank(name: str) -> tuple[bool, bool, bool, bool]:
        topic = survey.topics[name]
        is_used = topic.listeners or (survey.is_bag and topic.heard)
        is_top = name == survey.full_name("cmd_vel")
        return not is_used, not name.endswith("/cmd_vel"), not says_command(name), not is_top

    twists = sorted((name for name, kind in commands.items() if kind in TWIST_TYPES), key=rank)
    if not twists:
        return None
    topic, block = twists[0], Block()
    if len(equals := [name for name in twists if rank(name) == rank(topic)]) > 1:
        choice = (
            f"One of {', '.join(equals)}. For one robot of several, give lcil init --namespace."
        )
        block.put("topic", FILL_IN, choice, notice=True)
    else:
        block.put("topic", topic)
    block.put("type", commands[topic])
    _put_base_teleop(block, survey, topic)
    seen = {
        field: (min(low, 0.0), max(high, 0.0))
        for field, (low, high) in _seen(survey, topic, "velocity", []).items()
        if low or high
    }
    if limits := controllers.drive_limits(survey, topic):
        source = "In m/s and rad/s, from the controller's parameters. Lower them for a first try."
    elif limits := seen:
        source = f"In m/s and rad/s. These are {_SEEN}."
    else:
        source = "Nothing states them. Give [lowest, highest] in m/s and rad/s, like [-0.1, 0.2]."
    unknown = dict.fromkeys(controllers.DRIVE_FIELDS, (FILL_IN, FILL_IN))
    block.put("limits", Block(dict(limits or unknown)), source, notice=True)
    return block


def joint_groups(survey: Survey, commands: dict[str, str]) -> list[JointGroup]:
    """Of the controllers that share a joint, the one that is most likely in use."""

    def rank(group: JointGroup) -> tuple[bool, bool, bool, bool]:
        active, topic = controllers.is_active(survey, group.topic), survey.topics[group.topic]
        return not active, not topic.sources, group.command != "position", group.type != TRAJECTORY

    found = [_group(survey, *one) for one in commands.items() if one[1] not in TWIST_TYPES]
    chosen: list[JointGroup] = []
    for group in sorted(found, key=rank):
        is_free = not any(set(group.joints) & set(other.joints) for other in chosen)
        is_off = controllers.is_active(survey, group.topic) is False and not group.joints
        if is_free and not is_off and group.command in ("position", "velocity", ""):
            chosen.append(group)
    return sorted(chosen, key=attrgetter("topic"))


def draft_joints(survey: Survey, group: JointGroup) -> Block:
    block = Block({"topic": group.topic, "type": group.type})
    if controllers.controller_of(survey, group.topic) and not controllers.is_active(
        survey, group.topic
    ):
        doubt = "See with ros2 control list_controllers that this one is active."
        block.remark("topic", doubt, notice=True)
    if not group.command:
        choice = "position or velocity, whichever the controller takes. A wrong one makes it jump."
        block.put("command", FILL_IN, choice, notice=True)
    elif group.type != TRAJECTORY:
        block.put("command", group.command)
    if not group.joints:
        order = "Their names, in the order of the controller's own 'joints' parameter."
        block.put("joints", FILL_IN, order, notice=True)
    else:
        block.put("joints", group.joints)
    if group.joints and group.command:
        _put_joint_limits(block, survey, group)
    else:
        described = controllers.described_joints(survey, group.topic)
        block.put("limits", FILL_IN, "[lowest, highest] for each joint.", notice=True)
        if ranges := {name: one.range for name, one in described.items() if one.range}:
            block.remark("limits", f"For positions, the URDF gives {flow(ranges)}")
        block.put("speeds", FILL_IN, "The highest, in rad/s or m/s. Remove this for velocities.")
    for name in survey.topics:
        leads = says_teleop(name) and not says_command(name) and group.command == "position"
        if leads and group.joints and set(group.joints) <= set(_named_joints(survey, name)):
            block.put("teleop_topic", name, "A leader arm. Stop any node that relays it itself.")
            block.put("teleop_type", survey.topics[name].sources[0].type)
            break
    return block


def _group(survey: Survey, topic: str, type_name: str) -> JointGroup:
    joints = controllers.joint_order(survey, topic) or _named_joints(survey, topic)
    command = "position"
    if type_name == FLOAT_ARRAY:
        command = str(controllers.parameters_of(survey, topic).get("interface_name", ""))
    elif type_name == JOINT_STATE:
        filled = {
            field
            for message in survey.messages(topic)
            for field in ("position", "velocity", "effort")
            if any(math.isfinite(value) and value for value in getattr(message, field))
        }
        command = filled.pop() if len(filled) == 1 else ""
    return JointGroup(topic, type_name, joints, command)


def _named_joints(survey: Survey, topic: str) -> list[str]:
    names = (
        name
        for message in survey.messages(topic)
        for name in getattr(message, "joint_names", None) or getattr(message, "name", ())
    )
    return list(dict.fromkeys(names))


def _put_base_teleop(block: Block, survey: Survey, topic: str) -> None:
    if survey.is_bag or survey.topics[topic].sources:
        block.remark("topic", "With no teleop_topic, what others publish here is the human.")
        return
    for name, other in survey.topics.items():
        ours = says_teleop(name) and is_within(name, survey.namespace)
        if ours and other.sources and other.sources[0].type in TWIST_TYPES:
            block.put("teleop_topic", name)
            block.put("teleop_type", other.sources[0].type)
            return
    block.put("teleop_topic", f"{topic}_teleop", "Remap your own teleop to this, if you use one.")


def _put_joint_limits(block: Block, survey: Survey, group: JointGroup) -> None:
    described = controllers.described_joints(survey, group.topic)
    ranges, speeds = {}, {}
    for name in described.keys() & group.joints:
        joint = described[name]
        cautious = _CAUTIOUS_M_S if joint.kind == "prismatic" else _CAUTIOUS_RAD_S
        if joint.range:
            ranges[name] = joint.range
        if joint.speed:
            speeds[name] = joint.speed if is_wheel(name) else min(joint.speed, cautious)
    seen = _seen(survey, group.topic, group.command, group.joints)
    if group.command == "position":
        stated, origin = ranges, "From robot_description's URDF"
    else:
        stated = {name: (-speed, speed) for name, speed in speeds.items()}
        origin = f"From robot_description's URDF, {_CAUTION}"
        seen = {name: (min(low, 0.0), max(high, 0.0)) for name, (low, high) in seen.items()}
    seen = {name: span for name, span in seen.items() if span[0] < span[1]}
    limits = {
        name: stated.get(name) or seen.get(name) or (FILL_IN, FILL_IN) for name in group.joints
    }
    block.put("limits", Block(dict(limits)))
    sources = defaultdict(list)
    for name in group.joints:
        unstated = f"These are {_SEEN}" if name in seen else "Give [lowest, highest]"
        sources[origin if name in stated else unstated].append(name)
    for source, names in sources.items():
        which = f": {', '.join(names)}" if len(sources) > 1 else ""
        block.remark("limits", f"{source}{which}.", notice=True)
    if group.command == "position":
        source = f"From the URDF, {_CAUTION}." if speeds else "The highest, in rad/s or m/s."
        by_joint = Block({name: speeds.get(name, FILL_IN) for name in group.joints})
        block.put("speeds", by_joint if speeds else FILL_IN, source, notice=True)
    elif ranges:
        in_order = {name: ranges[name] for name in group.joints if name in ranges}
        block.put("position_limits", Block(dict(in_order)), "From the URDF.", notice=True)


def _seen(survey: Survey, topic: str, command: str, joints: list[str]) -> dict[str, Span]:
    """The span of each field's commands in a bag. A few live seconds would say nothing."""
    values = defaultdict(list)
    for name, value in _commanded(survey, topic, command) if survey.is_bag else ():
        if math.isfinite(value) and (not joints or name in joints):
            values[name].append(value)
    return {
        name: (0.0 - _round_up(-min(all_)), _round_up(max(all_))) for name, all_ in values.items()
    }


def _commanded(survey: Survey, topic: str, command: str) -> Iterator[tuple[str, float]]:
    for message in survey.messages(topic):
        if hasattr(message, "points"):
            for point in message.points:
                yield from zip(message.joint_names, point.positions.tolist(), strict=False)
        elif hasattr(message, "name"):
            yield from zip(message.name, getattr(message, command).tolist(), strict=False)
        elif not hasattr(message, "data"):
            twist = getattr(message, "twist", message)
            yield from ((field, attrgetter(field)(twist)) for field in TWIST_FIELDS)


def _round_up(value: float) -> float:
    """To a thousandth, and blind to the error of a float32."""
    return math.ceil(round(value * 1000, 3)) / 1000 if abs(value) < 1e12 else value
