"""Why a topic that the robot file names is not there."""

from collections.abc import Collection
from difflib import SequenceMatcher

from lcil_ros.inspection.survey import Survey

_EVERY_NODE_HAS = {"/rosout", "/parameter_events"}
_NAMED = 3


def is_deserted(survey: Survey) -> bool:
    return not any(
        topic.sources or topic.listeners
        for name, topic in survey.topics.items()
        if name not in _EVERY_NODE_HAS
    )


def network_mend(survey: Survey) -> str:
    settings = {"ROS_DOMAIN_ID": "0", **survey.environment}
    here = " ".join(f"{name}={value}" for name, value in settings.items())
    mend = f"start the driver, and use the ROS settings that it has; this terminal has {here}"
    confined = settings.get("ROS_AUTOMATIC_DISCOVERY_RANGE") in ("LOCALHOST", "OFF")
    if confined or settings.get("ROS_LOCALHOST_ONLY") == "1":
        mend += ". That hides other machines"
    if "ROS_DISCOVERY_SERVER" in settings and "ROS_SUPER_CLIENT" not in settings:
        mend += "; with a discovery server, export ROS_SUPER_CLIENT=true to see every topic"
    return mend


def absence_mend(survey: Survey, topic: str, type_names: Collection[str], published: bool) -> str:
    """Looks for its like among the topics with publishers, or else those with listeners."""
    full = survey.full_name(topic)
    others = {
        name: {one.type for one in (found.sources if published else found.listeners)}
        for name, found in survey.topics.items()
        if name != full
    }
    alike = sorted(
        (name for name, types in others.items() if types & set(type_names)),
        key=lambda name: -SequenceMatcher(None, name, full).ratio(),
    )
    for name in alike:
        if name.endswith(f"/{topic}"):
            namespace = name.removesuffix(f"/{topic}") or "/"
            return f"there is {name}: give --namespace {namespace}, or write that as the topic"
    if alike:
        return f"write the right topic in the robot file; of this type: {', '.join(alike[:_NAMED])}"
    for name, types in others.items():
        if types and (
            name.startswith(f"{full}/") or SequenceMatcher(None, name, full).ratio() > 0.8
        ):
            return f"there is {name}, a {', '.join(sorted(types))}; write that topic and type"
    return network_mend(survey)
