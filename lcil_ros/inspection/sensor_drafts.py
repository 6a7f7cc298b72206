"""Drafts a robot file's observations from what was heard."""

import math
import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

from rosbags.interfaces import Nodetype

from lcil_ros.errors import LcilError
from lcil_ros.inspection.blocks import Block
from lcil_ros.inspection.controllers import described_joints
from lcil_ros.inspection.roles import camera_of
from lcil_ros.inspection.sensor_checks import safe_age_s
from lcil_ros.inspection.survey import Heard, Survey
from lcil_ros.robot import observations as kinds
from lcil_ros.robot.codecs import make_codec

_SLOWEST_HZ = 0.5
_MOST_NUMBERS = 64
_TRIED = 20
_DEPTH_GRID = [8, 6]


class UnfitError(LcilError):
    """Why a topic is left out of a draft."""


def is_wheel(joint: str) -> bool:
    return bool(re.search(r"wheel|caster", joint, re.IGNORECASE))


def draft_sensor(survey: Survey, topic: str, positioned: Collection[str]) -> dict[str, Block]:
    """A topic's observations by name. `positioned` are the joints that are commanded so."""
    heard, obstacle = survey.topics[topic].heard, survey.topics[topic].obstacle
    if not heard or heard.rate_hz < _SLOWEST_HZ:
        raise UnfitError(obstacle or "too few messages came")
    if heard.type == kinds.JOINT_STATE:
        drafts = dict(_joints(survey, topic, positioned))
    else:
        drafts = dict([_whole(survey, topic, heard.type)])
    if not drafts:
        raise UnfitError("it gives no joint's position or velocity")
    blocks = {}
    for name, keys in drafts.items():
        paced = _slowest_joint(survey, topic, keys["joints"]) if "joints" in keys else heard
        blocks[name] = Block({"topic": topic, "type": heard.type, **keys})
        measured = f"Measured: {paced.rate_hz:.3g} Hz, with gaps of up to {paced.gaps.max():.2f} s."
        blocks[name].put("max_age_s", age := safe_age_s(paced), measured)
        if stops := int((paced.gaps > age).sum()):
            rare = f"The robot would have stopped at {stops} of the gaps on {topic}."
            blocks[name].remark("max_age_s", rare, notice=True)
    return blocks


def _whole(survey: Survey, topic: str, type_name: str) -> tuple[str, dict[str, Any]]:
    messages = list(islice(survey.messages(topic), _TRIED))
    if not messages:
        raise UnfitError(f"its messages cannot be read as {type_name}")
    name, keys = topic.rpartition("/")[2], dict[str, Any]()
    if type_name in (kinds.IMAGE, kinds.COMPRESSED_IMAGE):
        name = camera_of(topic).rpartition("/")[2] or "camera"
        form = getattr(messages[0], "encoding", None) or getattr(messages[0], "format", "")
        if re.search("16UC1|32FC1|compressedDepth", form, re.IGNORECASE):
            name, keys = f"{name}_depth", {"grid": _DEPTH_GRID}
    elif type_name not in (kinds.LASER_SCAN, kinds.POINT_CLOUD, *kinds.DEFAULT_FIELDS):
        keys = {"fields": list(_numbers(survey, type_name, messages[0]))}
        if not 0 < len(keys["fields"]) <= _MOST_NUMBERS:
            raise UnfitError("choose its 'fields' yourself")
    elif type_name in kinds.DEFAULT_FIELDS:
        keys = {"fields": kinds.DEFAULT_FIELDS[type_name]}
    try:
        seen = kinds.Observation(topic="any", type=type_name, **keys)
        make_codec(seen, survey.types)(messages[-1])
    except LcilError as error:
        raise UnfitError(str(error)) from None
    return name, keys


def _numbers(survey: Survey, type_name: str, message: Any, prefix: str = "") -> Iterator[str]:
    """The paths of its measurements: floats, and short arrays of them."""
    for member, (kind, details) in survey.types.fields(type_name).items():
        value = getattr(message, member)
        if kind == Nodetype.NAME and member != "header":
            yield from _numbers(survey, details, value, f"{prefix}{member}.")
        elif isinstance(value, float) or (
            getattr(value, "dtype", None) in ("float32", "float64")
            and 0 < len(value) <= _MOST_NUMBERS
            and "covariance" not in member
        ):
            yield prefix + member


def _joints(
    survey: Survey, topic: str, positioned: Collection[str]
) -> Iterator[tuple[str, dict[str, Any]]]:
    given: dict[str, dict[str, None]] = {"position": {}, "velocity": {}}
    for message in survey.messages(topic):
        for field, names in given.items():
            if len(values := getattr(message, field)) == len(message.name):
                pairs = zip(message.name, values.tolist(), strict=True)
                names |= {name: None for name, value in pairs if math.isfinite(value)}
    described = described_joints(survey, topic)
    # A wheel's angle grows without end, and depends on where the robot was switched on.
    placed = [name for name in given["position"] if name in positioned or not is_wheel(name)]
    turning = [name for name in given["velocity"] if name not in placed]
    if placed:
        endless = [
            one for one in placed if one in described and described[one].kind == "continuous"
        ]
        yield "joints", {"joints": placed} | ({"angles": endless} if endless else {})
    if turning:
        name = "wheels" if all(map(is_wheel, turning)) else "joint_speeds"
        yield name, {"joints": turning, "fields": ["velocity"]}


def _slowest_joint(survey: Survey, topic: str, joints: list[str]) -> Heard:
    """Where several publishers share a topic, each joint comes at its own publisher's rate."""
    heard = survey.topics[topic].heard
    assert heard is not None
    by_joint = {joint: Heard(heard.type) for joint in joints}
    for time, message in survey.timed_messages(topic):
        for joint in by_joint.keys() & message.name:
            by_joint[joint].times.append(time)
    joint, slowest = min(by_joint.items(), key=lambda pair: pair[1].rate_hz)
    if not slowest.rate_hz:
        raise UnfitError(f"too few messages gave '{joint}'")
    return slowest
