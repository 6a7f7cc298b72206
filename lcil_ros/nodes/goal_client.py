"""Sends the running robot to a picture or a pose, and follows the trip to its end."""

import math
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger

from lcil_ros.core import DONE, Array, Mode, Outcome
from lcil_ros.errors import InputError, SensorError
from lcil_ros.nodes import graph
from lcil_ros.nodes.client import CONNECT_S, Operator
from lcil_ros.robot.image_files import decode_file

# More than any policy sees.
_SIZE = (320, 240)


def read_picture(path: Path) -> Array:
    """uint8 RGB."""
    try:
        pixels = decode_file(
            np.fromfile(path.expanduser(), np.uint8), path.suffix, cv2.IMREAD_COLOR
        )
    except SensorError as error:
        raise InputError(f"{path}: {error}") from None
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB))


def go_to_picture(operator: Operator, pixels: Array) -> tuple[Outcome, str]:
    if pixels.shape[1] > _SIZE[0]:
        pixels = cv2.resize(pixels, _SIZE, interpolation=cv2.INTER_AREA)
    height, width, _ = pixels.shape
    goal = Image(height=height, width=width, encoding="rgb8", step=3 * width, data=pixels.tobytes())
    return _follow(operator, goal, graph.GOAL_IMAGE)


def go_to_pose(operator: Operator, x: float, y: float, heading: float) -> tuple[Outcome, str]:
    """In the frame of the drives' poses."""
    if not np.isfinite([x, y, heading]).all():
        raise InputError("a pose is three finite numbers")
    goal = PoseStamped()
    position, orientation = goal.pose.position, goal.pose.orientation
    position.x, position.y = float(x), float(y)
    orientation.z, orientation.w = math.sin(heading / 2), math.cos(heading / 2)
    return _follow(operator, goal, graph.GOAL_POSE)


def _follow(operator: Operator, goal: Any, topic: str) -> tuple[Outcome, str]:
    publisher = operator.node.create_publisher(type(goal), topic, 1)
    operator.wait(
        lambda: operator.status and publisher.get_subscription_count(),
        "the control node",
        CONNECT_S,
    )
    if operator.status.mode == Mode.RUNNING:
        operator.call(Trigger, graph.CANCEL)
        operator.wait(lambda: operator.status.mode != Mode.RUNNING, "the last command to end")
    before = len(operator.statuses)
    publisher.publish(goal)
    try:
        operator.wait(lambda: operator.statuses[before:], "the goal to be taken")
        if (first := operator.statuses[before]).mode != Mode.RUNNING:
            return Outcome.REFUSED, first.detail
        # With the control node goes its subscription.
        operator.wait(
            lambda: operator.statuses[before + 1 :] or not publisher.get_subscription_count(),
            "",
            math.inf,
        )
    except KeyboardInterrupt:
        operator.call(Trigger, graph.CANCEL)
        raise
    finally:
        operator.node.destroy_publisher(publisher)
    last = operator.statuses[before:][:2][-1]
    if last.mode == Mode.ASKING:
        return Outcome.ASKED, last.detail
    return (Outcome.DONE if last.detail == DONE else Outcome.INTERRUPTED), last.detail
