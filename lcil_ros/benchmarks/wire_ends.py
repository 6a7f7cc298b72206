"""Two processes for the wire's benchmark: a camera that times its answers, and an empty node."""

import json
import sys
import time
from itertools import cycle
from typing import Any

import numpy as np
import rclpy
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image
from std_msgs.msg import String

from lcil_ros.benchmarks.step import drive
from lcil_ros.nodes.graph import COMMAND

RATE_HZ, _LEAD_IN_S = 30, 4


def camera(node: Any, executor: Any, frames: int, reliable: bool, command: str) -> None:
    """Prints the share of its frames that got a command, and the median milliseconds to that."""
    kind = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
    images = node.create_publisher(Image, "camera/image_raw", QoSProfile(depth=5, reliability=kind))
    odometry, orders = (
        node.create_publisher(Odometry, "odom", 5),
        node.create_publisher(String, COMMAND, 1),
    )
    answers, sent, messages = list[float](), list[float](), cycle(drive(640, 480, 0))
    node.create_subscription(
        Twist, "cmd_vel", lambda _: answers.append(time.perf_counter()), 10, raw=True
    )
    lead_in, due = _LEAD_IN_S * RATE_HZ, time.perf_counter()
    for at in range(lead_in + frames):
        if at == lead_in - RATE_HZ:
            orders.publish(String(data=command))
        odometry.publish((raw := next(messages))["odometry"])
        time.sleep(0.005)
        sent.append(time.perf_counter())
        images.publish(raw["camera"])
        due += 1 / RATE_HZ
        while (left := due - time.perf_counter()) > 0:
            executor.spin_once(timeout_sec=left)
    times = np.array([one for one in answers if one > sent[lead_in]])
    delays = times - np.array(sent)[np.searchsorted(sent, times) - 1]
    print(json.dumps([min(len(times) / frames, 1), 1000 * np.median(delays) if len(times) else -1]))


def empty(node: Any, executor: Any) -> None:
    commands, zero = node.create_publisher(Twist, "cmd_vel", 10), Twist()
    node.create_subscription(Odometry, "odom", lambda _: None, 1, raw=True)
    node.create_subscription(
        Image, "camera/image_raw", lambda _: commands.publish(zero), 1, raw=True
    )
    executor.spin()


def main(role: str, *arguments: str) -> None:
    rclpy.init(args=[])
    node, executor = rclpy.create_node(role), SingleThreadedExecutor()
    executor.add_node(node)
    if role == "camera":
        return camera(node, executor, int(arguments[0]), arguments[1] == "True", arguments[2])
    empty(node, executor)


if __name__ == "__main__":
    main(*sys.argv[1:])
