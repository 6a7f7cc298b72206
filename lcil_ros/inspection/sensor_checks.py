"""Whether each observation arrives often enough, whole and readable."""

import math
from collections.abc import Iterator

import numpy as np

from lcil_ros.core import Array
from lcil_ros.errors import SensorError
from lcil_ros.inspection.absence import absence_mend
from lcil_ros.inspection.findings import Finding, problem, warning
from lcil_ros.inspection.survey import Heard, Survey, Topic
from lcil_ros.robot.observations import JOINT_STATE, Observation
from lcil_ros.robot.spec import Robot
from lcil_ros.robot.streams import Streams

# Fast DDS's shared memory segment. Best-effort messages beyond it are mostly lost.
_LARGE_BYTES = 512 * 1024
_TOLERATED_LOSS = 0.1
_PACE_TOLERANCE = 0.2
_LOSS_MEND = (
    "make the driver publish reliably or give it our DDS profile (docs/machines.md), "
    "use its compressed topic, lower its resolution, or use a cable in place of Wi-Fi"
)


def check_sensors(robot: Robot, survey: Survey) -> Iterator[Finding]:
    for name, seen in robot.observations.items():
        topic, subject = survey.topic(seen.topic), f"observations.{name}"
        if silence := _silence(subject, seen, topic, survey):
            yield silence
            continue
        assert topic.heard is not None
        found = [
            *_age(subject, seen, topic.heard, survey.ended),
            *_loss(subject, seen, topic, survey, name == robot.paced_by),
            *_content(subject, name, robot, topic.heard, survey),
            *(_pace(subject, robot, topic.heard) if name == robot.paced_by else ()),
        ]
        qos = "reliable" if all(one.reliable for one in topic.sources) else "best effort"
        summary = f"{survey.full_name(seen.topic)} at {topic.heard.rate_hz:.3g} Hz, {qos}"
        yield from found or [Finding("ok", "sensor", subject, summary)]


def safe_age_s(heard: Heard) -> float:
    """A max_age_s that rides out one lost message and the usual jitter, in steps of 0.05 s."""
    needed = max(0.25, 2.5 / heard.rate_hz, 1.5 * float(np.quantile(heard.gaps, 0.99)))
    return math.ceil(round(needed * 20, 1)) / 20


def lost_share(stamps: Array) -> float:
    """The share of a periodic stream that is missing between its stamps."""
    steps = np.diff(stamps)
    steps = steps[steps > 0]
    if len(steps) < 4:
        return 0.0
    # When most are lost, the usual step is a multiple of the period. Jitter leaves no such grid.
    period = float(np.median(steps[steps <= 1.2 * np.quantile(steps, 0.1)]))
    multiples = steps / period
    if np.mean(np.abs(multiples - multiples.round()) < 0.15) < 0.8:
        period = float(np.median(steps))
    return max(0.0, 1 - len(steps) * period / float(steps.sum()))


def _silence(subject: str, seen: Observation, topic: Topic, survey: Survey) -> Finding | None:
    name = survey.full_name(seen.topic)
    if not topic.sources:
        mend = absence_mend(survey, seen.topic, [seen.type], published=True)
        return problem("silent", subject, f"{name} is silent: nothing publishes it", mend)
    for one in topic.sources:
        if one.type != seen.type:
            message = f"type mismatch: {one.node} publishes {one.type} on {name}, not {seen.type}"
            return problem("type", subject, message, f"write type: {one.type}, or another topic")
    if topic.obstacle:
        return problem("type", subject, f"{name} cannot be heard", topic.obstacle)
    if topic.heard and topic.heard.times:
        return None
    message = f"{name} is silent: {topic.sources[0].node} offers it, but nothing came"
    if all(one.latched for one in topic.sources):
        # With Fast DDS, ros2_control's broadcasters are transient local too.
        mend = (
            "see whether its controller is active (ros2 control list_controllers); otherwise "
            "have it published steadily, since a message from before the start is never used"
        )
        return problem("qos", subject, f"{message}; its QoS is transient local", mend)
    mend = "see whether its sensor is on, and whether a firewall or a slow network holds it back"
    if seen.is_camera and not all(one.reliable for one in topic.sources):
        mend += f". Its QoS is best effort, which can lose every large image: {_LOSS_MEND}"
    return problem("silent", subject, message, mend)


def _age(subject: str, seen: Observation, heard: Heard, ended: float) -> Iterator[Finding]:
    longest, since = float(heard.gaps.max(initial=0)), ended - heard.times[-1]
    if not heard.rate_hz:
        message = "only one message came, so its rate is too slow to measure"
        mend = "publish it more often, or listen for longer with --seconds and raise max_age_s"
        yield problem("rate", subject, message, mend)
    elif longest > seen.max_age_s:
        message = (
            f"it comes at {heard.rate_hz:.3g} Hz with gaps of up to {longest:.2f} s, too slow for "
            f"max_age_s {seen.max_age_s:g}: it goes stale, and the robot stops"
        )
        age = max(safe_age_s(heard), math.ceil(longest * 12) / 10)
        yield problem("rate", subject, message, f"publish it faster, or write max_age_s: {age:g}")
    elif since > seen.max_age_s + longest:
        message = f"it fell silent for the last {since:.1f} s"
        yield problem("silent", subject, message, "see whether its driver still runs")


def _pace(subject: str, robot: Robot, heard: Heard) -> Iterator[Finding]:
    if heard.rate_hz and abs(heard.rate_hz / robot.rate_hz - 1) > _PACE_TOLERANCE:
        message = f"it paces the ticks at {heard.rate_hz:.3g} Hz, but rate_hz is {robot.rate_hz:g}"
        mend = f"remove paced_by to tick on a timer, or write rate_hz: {heard.rate_hz:.3g}"
        yield problem("pace", subject, message, mend + " and train anew")


def _loss(
    subject: str, seen: Observation, topic: Topic, survey: Survey, paces: bool
) -> Iterator[Finding]:
    assert topic.heard is not None
    stamps, size = survey.stamps(seen.topic), topic.heard.size / len(topic.heard.times)
    lost = lost_share(stamps) if stamps is not None and len(topic.sources) == 1 else 0.0
    large = size > _LARGE_BYTES and not all(one.reliable for one in topic.sources)
    risk = f"its QoS is best effort, which loses frames as large as {size / 1e6:.1f} MB"
    if lost > _TOLERATED_LOSS:
        message = f"gaps in its stamps show that {lost:.0%} of its frames are lost"
        level = problem if seen.is_camera or paces else warning
        yield level("lost", subject, message + f"; {risk}" * large, _LOSS_MEND)
    elif large:
        yield warning("lost", subject, risk, _LOSS_MEND)


def _content(
    subject: str, name: str, robot: Robot, heard: Heard, survey: Survey
) -> Iterator[Finding]:
    """Plays the messages to the very code that the control node reads them with."""
    seen = robot.observations[name]
    streams = Streams(robot.model_copy(update={"observations": {name: seen}}), survey.types)
    arrivals = list(zip(heard.times, heard.kept, strict=False))
    # Joints may come from several publishers, of which the slowest must have had its turn.
    settled = min(arrivals[0][0] + seen.max_age_s * (seen.type == JOINT_STATE), arrivals[-1][0])
    for time, raw in arrivals:
        streams.push(name, raw, time)
        if time >= settled and isinstance(error := streams.frame(time), SensorError):
            mend = "change the robot file to fit the messages, or the driver's settings"
            yield problem("content", subject, str(error), mend)
            return
