"""The planar pose in a message, for plans and goals. No network is given it."""

import math
from operator import attrgetter
from typing import Any

import numpy as np

from lcil_ros.core import Array

# Where each type that has a pose keeps it.
POSE_PATHS = {
    "nav_msgs/msg/Odometry": "pose.pose",
    "geometry_msgs/msg/PoseWithCovarianceStamped": "pose.pose",
    "geometry_msgs/msg/PoseStamped": "pose",
}


def planar_pose(type_name: str, message: Any) -> tuple[Array, str]:
    """x, y and heading, and the frame that they are in."""
    return planar(attrgetter(POSE_PATHS[type_name])(message)), message.header.frame_id.lstrip("/")


def planar(pose: Any) -> Array:
    """x, y and heading of a geometry_msgs/Pose."""
    x, y, z, w = attrgetter(*"xyzw")(pose.orientation)
    heading = math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
    return np.array([pose.position.x, pose.position.y, heading])
