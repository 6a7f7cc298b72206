"""Whether commands would reach the robot, mean there what they mean here, and come alone."""

from collections.abc import Iterator

from lcil_ros.errors import SensorError
from lcil_ros.inspection.absence import absence_mend
from lcil_ros.inspection.controllers import (
    described_joints,
    is_active,
    joint_order,
    parameters_of,
)
from lcil_ros.inspection.findings import Finding, problem, warning
from lcil_ros.inspection.survey import Survey
from lcil_ros.robot.actions import FLOAT_ARRAY, JOINT_TYPES, TWIST_TYPES, Action
from lcil_ros.robot.commands import CommandCodec
from lcil_ros.robot.joy import Gamepad
from lcil_ros.robot.spec import Robot

# Limits are often copied with fewer digits.
_ROUNDING = 0.01


def check_commands(robot: Robot, survey: Survey) -> Iterator[Finding]:
    for group, action in robot.actions.items():
        subject = f"actions.{group}"
        checks = (_delivery, _meaning, _joint_limits, _rivals, _teleop)
        found = [one for check in checks for one in check(subject, action, survey)]
        if all(one.level != "problem" for one in found):
            nodes = ", ".join(one.node for one in survey.topic(action.topic).listeners)
            yield Finding("ok", "command", subject, f"{survey.full_name(action.topic)} to {nodes}")
        yield from found


def _delivery(subject: str, action: Action, survey: Survey) -> Iterator[Finding]:
    name, listeners = survey.full_name(action.topic), survey.topic(action.topic).listeners
    matching = [one for one in listeners if one.type == action.type]
    if not listeners:
        kinds = set(JOINT_TYPES if action.is_joints else TWIST_TYPES) - {
            "sensor_msgs/msg/JointState"
        }
        mend = absence_mend(survey, action.topic, {action.type, *kinds}, published=False)
        yield problem("listener", subject, f"nobody listens on {name}: it has no subscriber", mend)
    elif not matching:
        one = listeners[0]
        message = f"type mismatch: {one.node} takes {one.type} on {name}, not {action.type}"
        yield problem("type", subject, message, f"write type: {one.type}")
    for one in listeners:
        if matching and one.type != action.type:
            message = (
                f"type mismatch: {one.node} takes {one.type} on {name}, and would hear nothing"
            )
            yield warning("type", subject, message, f"if it is the driver, write type: {one.type}")
    for one in matching:
        if one.demands:
            message = f"QoS mismatch: {one.node} demands {' and '.join(one.demands)} on {name}"
            mend = "have it subscribe with the default QoS; commands are reliable and volatile"
            yield problem("qos", subject, message, mend)
    if is_active(survey, action.topic) is False:
        mend = "activate it with ros2 control switch_controllers, or write an active one's topic"
        yield problem("controller", subject, f"the controller behind {name} is not active", mend)


def _meaning(subject: str, action: Action, survey: Survey) -> Iterator[Finding]:
    """An array has no names or units, so the controller would take a wrong one as it is."""
    if not action.is_joints:
        return
    theirs, is_array = joint_order(survey, action.topic), action.type == FLOAT_ARRAY
    known, ours = parameters_of(survey, action.topic), set(action.fields)
    needs_all = known.get("allow_partial_joints_goal") is False
    differs = ours != set(theirs) if needs_all else ours - set(theirs)
    if theirs and (theirs != action.fields if is_array else differs):
        message = (
            f"the controller has the joints {', '.join(theirs)}, not {', '.join(action.fields)}"
        )
        yield problem("controller", subject, message, "write those under joints, in that order")
    if known.get("interpolate_from_desired_state") is False and not known.get("open_loop_control"):
        message = "the controller starts each command from the measured position, and may judder"
        yield warning(
            "controller", subject, message, "give it interpolate_from_desired_state: true"
        )
    interface = known.get("interface_name")
    if is_array and interface and interface != action.command:
        message = f"the controller takes each number as {interface}, not as {action.command}"
        mend = "use a controller that takes what 'command' says, or change 'command' and the limits"
        yield problem("controller", subject, message, mend)


def _joint_limits(subject: str, action: Action, survey: Survey) -> Iterator[Finding]:
    described = described_joints(survey, survey.full_name(action.topic))
    for name, (low, high) in action.limits.items() if action.is_position else ():
        span = described[name].range if name in described else None
        if span and (low < span[0] - _ROUNDING or high > span[1] + _ROUNDING):
            message = f"the limits of {name} are wider than the URDF's {list(span)}"
            yield warning("limits", subject, message, "narrow them")


def _rivals(subject: str, action: Action, survey: Survey) -> Iterator[Finding]:
    topic, name = survey.topic(action.topic), survey.full_name(action.topic)
    controls = [one for one in topic.publishers if one.node.endswith("/lcil_control")]
    if len(controls) > 1:
        message = f"{len(controls)} control nodes publish on {name}"
        yield problem("publisher", subject, message, "leave one lcil run going")
    nodes = sorted({one.node for one in topic.sources})
    if not nodes:
        return
    message = f"a second publisher on {name}: {', '.join(nodes)}"
    if action.teleop_topic:
        message += ". It would fight the policy, unlimited and unrecorded"
        mend = f"stop it; if it is your teleop, remap it to {survey.full_name(action.teleop_topic)}"
        yield problem("publisher", subject, message, mend)
        return
    mend = "write a teleop_topic and remap your teleop to it; stop any other publisher"
    if len(nodes) > 1 or (topic.heard and len(topic.heard.times) > 1 and not controls):
        message += ". Whatever comes there counts as a human's, and takes over from the policy"
        yield problem("publisher", subject, message, mend)
    else:
        message += ". It counts as the human, and neither limits nor lcil/stop hold it back"
        yield warning("publisher", subject, message, mend)


def _teleop(subject: str, action: Action, survey: Survey) -> Iterator[Finding]:
    topic, name = survey.topic(action.input_topic), survey.full_name(action.input_topic)
    for one in topic.sources:
        if one.type != action.input_type:
            message = (
                f"type mismatch: {one.node} sends {one.type} on {name}, not {action.input_type}"
            )
            mend = f"write teleop_type: {one.type}" + " and a teleop_topic" * (
                not action.teleop_topic
            )
            yield problem("type", subject, message, mend)
            return
    if not action.teleop_topic:
        return
    if not topic.sources and action.input_type != action.type:
        mend = absence_mend(survey, action.teleop_topic, [action.input_type], published=True)
        yield warning("teleop", subject, f"nothing publishes {name}, so only keys can drive", mend)
    for raw in topic.heard.kept[-1:] if topic.heard else ():
        try:
            if action.joy:
                message = survey.types.decode(action.input_type, raw)
                Gamepad(action.joy, action.fields).shares(message)
            else:
                CommandCodec(action, action.input_type, survey.types, teleop=True).decode(raw)
        except SensorError as error:
            mend = "mend 'joy'" if action.joy else "give the leader's names in teleop_joints"
            yield problem("teleop", subject, f"{name} is unusable: {error}", mend)
