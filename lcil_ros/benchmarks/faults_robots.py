"""Robot files of every kind that can be commanded, as plain data."""

from typing import Any

import numpy as np

from lcil_ros.robot.actions import FLOAT_ARRAY, JOINT_TYPES, JOY, TWIST_TYPES
from lcil_ros.robot.observations import IMAGE, JOINT_STATE

ODOMETRY = "nav_msgs/msg/Odometry"
JOINTS = ["shoulder", "elbow", "jaw"]
_BODIES = [["base"], ["arm"], ["arm", "gripper"], ["wheels"], ["base", "arm", "gripper"]]


def random_robot(rng: np.random.Generator) -> dict[str, Any]:
    def pick(options: list[Any]) -> Any:
        return options[rng.integers(len(options))]

    def group(name: str) -> dict[str, Any]:
        keys: dict[str, Any]
        if name == "base":
            limits = {"linear.x": [pick([0.0, -0.3]), 0.5], "angular.z": [-2.0, 2.0]}
            kinds, keys = TWIST_TYPES, {"accelerations": dict.fromkeys(limits, pick([1.0, 8.0]))}
        elif name == "wheels":
            limits = {joint: [-1.0, 1.5] for joint in JOINTS[:2]}
            kinds = [FLOAT_ARRAY, JOINT_STATE]
            keys = {"command": "velocity", "accelerations": dict.fromkeys(limits, 6.0)}
            keys["position_limits"] = {JOINTS[0]: [-0.4, 0.4]}
        else:
            joints = JOINTS[2:] if name == "gripper" else JOINTS[:2]
            limits = {joint: pick([[-1.5, 1.5], [0.2, 0.9]]) for joint in joints}
            kinds = JOINT_TYPES
            keys = {"command": "position", "speeds": {j: pick([0.3, 2.0]) for j in joints}}
        action = {"topic": name, "type": pick(kinds), "limits": limits, "teleop_timeout_s": 0.5}
        if name != "base":
            action["joints"] = list(limits)
        # A Twist without a teleop topic is driven on its own.
        if teleop_type := pick([*kinds, JOY, *([None] if name == "base" else [])]):
            action |= {"teleop_topic": f"{name}_teleop", "teleop_type": teleop_type}
        if teleop_type == JOY:
            action["joy"] = {"deadman": 0, "axes": {field: at for at, field in enumerate(limits)}}
        return action | keys

    body = pick(_BODIES)
    seen: dict[str, dict[str, Any]] = {}
    if "base" in body:
        seen["odometry"] = {"type": ODOMETRY}
    if body != ["base"]:
        seen["joints"] = {"type": JOINT_STATE, "joints": JOINTS}
    if rng.random() < 0.5:
        seen["camera"] = {"type": IMAGE, "size": [16, 16]}
    for name, keys in seen.items():
        keys |= {"topic": name, "max_age_s": pick([0.15, 0.25, 0.6])}
    return {
        "name": "faulty",
        "rate_hz": pick([10, 20, 30]),
        "paced_by": pick([None, *seen]),
        "observations": seen,
        "actions": {name: group(name) for name in body},
    }
