"""Drafts a whole robot file from a survey."""

import re
from dataclasses import dataclass

import numpy as np

from lcil_ros.errors import InputError, LcilError
from lcil_ros.inspection.absence import network_mend
from lcil_ros.inspection.action_drafts import command_topics, draft_base, draft_joints, joint_groups
from lcil_ros.inspection.blocks import FILL_IN, Block, comment_lines
from lcil_ros.inspection.roles import is_plumbing, is_within, sensor_topics
from lcil_ros.inspection.sensor_drafts import UnfitError, draft_sensor
from lcil_ros.inspection.survey import CLOCK, Survey
from lcil_ros.robot.observations import COMPRESSED_IMAGE, IMAGE, LASER_SCAN

_FASTEST_PACE_HZ = 33.0
_TIMER_HZ = 20.0
_MOST_LISTED = 40


@dataclass(frozen=True)
class Draft:
    """`notices` are what the user must read before the robot moves."""

    text: str
    notices: list[str]


def draft_robot(survey: Survey, name: str, source: str) -> Draft:
    """`source` says in a few words what was surveyed."""
    offered = {
        topic: one.sources[0].type
        for topic, one in sorted(survey.topics.items())
        if one.sources
        and is_within(topic, survey.namespace)
        and not is_plumbing(topic, one.sources[0].type)
    }
    commands = command_topics(survey)
    if not (offered or commands):
        if survey.is_bag:
            raise InputError(f"{source} has no robot's topics under {survey.namespace}")
        raise LcilError(f"no robot is in sight under {survey.namespace}; {network_mend(survey)}")
    actions, positioned = _actions(survey, commands)
    observations, reasons = Block(), {}
    listened = {
        topic: kind
        for topic, kind in offered.items()
        if survey.topics[topic].heard or survey.topics[topic].obstacle
    }
    for topic in sensor_topics(
        {one: kind for one, kind in listened.items() if one not in commands}
    ):
        try:
            for key, block in draft_sensor(survey, topic, positioned).items():
                observations.add(key, block)
        except UnfitError as error:
            reasons[topic] = str(error)
    robot = Block({"version": 1, "name": name})
    _put_rate(robot, survey, observations)
    robot.put("observations", observations, "Each must keep coming, or the robot stops.")
    robot.put("actions", actions)
    used = _settle_topics(survey, [*observations.values.values(), *actions.values.values()])
    lines = [
        *comment_lines(f"Drafted by lcil init from {source}. Read it before the robot moves."),
        *robot.lines(),
    ]
    if unused := [one for one in (offered | commands).items() if one[0] not in used]:
        lines += ["", "# Left out:"]
    for topic, kind in unused[:_MOST_LISTED]:
        reason = f": {reasons[topic]}" if topic in reasons else ""
        lines += comment_lines(f"  {topic} ({kind}){reason}")
    notices = [*robot.all_notices(), *(f"{one} is left out: {why}" for one, why in reasons.items())]
    if survey.topic(CLOCK).sources and not survey.is_bag:
        notices.append("/clock is running: give --use-sim-time to lcil doctor and lcil run")
    return Draft("\n".join(lines) + "\n", notices)


def _actions(survey: Survey, commands: dict[str, str]) -> tuple[Block, set[str]]:
    """With the joints whose positions are commanded."""
    actions, groups = Block(), joint_groups(survey, commands)
    if base := draft_base(survey, commands):
        actions.add("base", base)
    for group in groups:
        name = re.sub(r"(_?controller)?/(commands?|joint_trajectory)$", "", group.topic)
        actions.add(name.rpartition("/")[2] or "arm", draft_joints(survey, group))
    if not actions.values:
        unknown = Block(dict.fromkeys(("topic", "type", "limits"), FILL_IN))
        unknown.remark("topic", "No topic that takes commands was found.", notice=True)
        actions.add("base", unknown)
    return actions, {joint for one in groups if one.command == "position" for joint in one.joints}


def _put_rate(robot: Block, survey: Survey, observations: Block) -> None:
    """A tick for each picture or scan, if they come steadily and not too fast."""
    heard = {
        name: one
        for name, block in observations.values.items()
        if (one := survey.topics[block.values["topic"]].heard)
    }
    cameras = [name for name, one in heard.items() if one.type in (IMAGE, COMPRESSED_IMAGE)]
    views = cameras or [name for name, one in heard.items() if one.type == LASER_SCAN]
    if pacer := min(views, key=lambda name: heard[name].rate_hz, default=None):
        rate = heard[pacer].rate_hz
        if rate <= _FASTEST_PACE_HZ and np.quantile(heard[pacer].gaps, 0.9) < 1.5 / rate:
            robot.put("rate_hz", _rounded(rate), f"The measured rate of {pacer}.")
            robot.put("paced_by", pacer)
            return
    rate = min(_TIMER_HZ, max((one.rate_hz for one in heard.values()), default=_TIMER_HZ))
    robot.put("rate_hz", _rounded(rate), f"The fastest sensor's rate, up to {_TIMER_HZ:g}.")


def _rounded(rate_hz: float) -> float:
    return round(rate_hz) if rate_hz >= 9.5 else round(rate_hz, 1)


def _settle_topics(survey: Survey, blocks: list[Block]) -> set[str]:
    """Returns the topics in use. They become relative, unless a namespace was chosen."""
    used = set()
    for block in blocks:
        for key in block.values.keys() & {"topic", "teleop_topic"}:
            used.add(block.values[key])
            if survey.namespace == "/":
                block.values[key] = block.values[key].removeprefix("/")
    return used
