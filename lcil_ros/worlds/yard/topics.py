"""The yard's observations as the serialised messages that a real robot's drivers would send."""

import math

from lcil_ros.core import Array
from lcil_ros.robot.messages import MessageTypes, stamp_fields
from lcil_ros.robot.observations import IMAGE
from lcil_ros.worlds.yard.scene import Pose

ODOMETRY = "nav_msgs/msg/Odometry"


def sensor_messages(
    observation: dict[str, Array], pose: Pose, now: float, types: MessageTypes
) -> dict[str, bytes]:
    """By observation name. The camera comes last, because its arrival starts a tick."""
    stamp = stamp_fields("header.stamp", now)
    height, width, _ = observation["camera"].shape
    odometry = {
        "header.frame_id": "odom",
        "child_frame_id": "base_link",
        "pose.pose.position.x": pose.x,
        "pose.pose.position.y": pose.y,
        "pose.pose.orientation.z": math.sin(pose.heading / 2),
        "pose.pose.orientation.w": math.cos(pose.heading / 2),
        "twist.twist.linear.x": observation["odometry"][0],
        "twist.twist.angular.z": observation["odometry"][1],
    }
    image = {
        "header.frame_id": "camera",
        "height": height,
        "width": width,
        "encoding": "rgb8",
        "step": 3 * width,
        "data": observation["camera"].reshape(-1),
    }
    return {
        "odometry": types.encode(ODOMETRY, odometry | stamp),
        "camera": types.encode(IMAGE, image | stamp),
    }
