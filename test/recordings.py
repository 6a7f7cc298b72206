"""Bags as other people's robots leave them, and the lcil command in this process."""

import sys
from functools import cache

import numpy as np
import pytest
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from lcil_ros.cli.main import main
from lcil_ros.robot.messages import MessageTypes, stamp_fields

ODOMETRY, TWIST = "nav_msgs/msg/Odometry", "geometry_msgs/msg/Twist"
IMAGE, JOINTS = "sensor_msgs/msg/Image", "sensor_msgs/msg/JointState"
EPOCH_NS = 1_750_000_000 * 10**9
ROVER = """\
name: rover
rate_hz: 10
observations:
  odometry: {topic: odom, type: nav_msgs/msg/Odometry}
actions:
  base:
    topic: cmd_vel
    type: geometry_msgs/msg/Twist
    limits: {linear.x: [-0.5, 0.5], angular.z: [-2.0, 2.0]}
"""
# Each is sent once, between two ticks.
COMMANDS = {0.55: 0.2, 2.55: 0.4, 4.55: 0.0}


@cache
def standard_types():
    return MessageTypes()


def write_bag(path, messages, storage="mcap", compression=None, version=9, types=None):
    """`messages` are (seconds, topic, type, values by path)."""
    types = types or standard_types()
    writer = Writer(path, version=version, storage_plugin=StoragePlugin[storage.upper()])
    if compression:
        writer.set_compression(CompressionMode[compression.upper()], CompressionFormat.ZSTD)
    with writer:
        connections = {}
        for time, topic, type_name, values in sorted(messages, key=lambda one: one[0]):
            raw = types.encode(type_name, values)
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, type_name, typestore=types.store)
            writer.write(connections[topic], EPOCH_NS + round(time * 1e9), raw)
    return path


def speed_at(time, stops_after=np.inf, commands=COMMANDS):
    sent = max((at for at in commands if at <= time), default=None)
    return commands[sent] if sent is not None and time - sent <= stops_after else 0.0


def rover(stops_after=np.inf, commands=COMMANDS, space="", rate=25, measures=True):
    """Six seconds of a rover whose stamps are on a simulator's clock."""
    messages = [(at, f"{space}/cmd_vel", TWIST, {"linear.x": v}) for at, v in commands.items()]
    for time in np.arange(6 * rate + 1) / rate:
        values = {"twist.twist.linear.x": measures * speed_at(time, stops_after, commands)}
        messages.append(
            (time, f"{space}/odom", ODOMETRY, values | stamp_fields("header.stamp", 7 + time))
        )
    return messages


def image(time, topic, pixels, encoding="rgb8"):
    height, width = pixels.shape[:2]
    values = {"height": height, "width": width, "encoding": encoding, "step": pixels[0].nbytes}
    return time, topic, IMAGE, values | {"data": np.frombuffer(pixels.tobytes(), np.uint8)}


def run(capsys, *arguments):
    """Exit status, stdout and stderr."""
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ended:
        patch.setattr(sys, "argv", ["lcil", *map(str, arguments)])
        main()
    return ended.value.code, *capsys.readouterr()


def import_bag(capsys, folder, bag, robot=ROVER, *options, command="drive on"):
    (folder / "robot.yaml").write_text(robot)
    given = ("--robot", folder / "robot.yaml", "--command", command, "--data", folder / "data")
    return run(capsys, "import", bag, *given, *options)
