"""Surveys of robots that are not there."""

import numpy as np

from lcil_ros.inspection.survey import Endpoint, Heard, Survey, Topic
from lcil_ros.robot.messages import MessageTypes, stamp_fields

NOW = 1.8e9
ODOMETRY, IMAGE = "nav_msgs/msg/Odometry", "sensor_msgs/msg/Image"
JOINTS, ARRAY = "sensor_msgs/msg/JointState", "std_msgs/msg/Float64MultiArray"
TWIST, STAMPED = "geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"
URDF = """<?xml version="1.0"?><robot name="arm">
<joint name="a" type="revolute"><limit lower="-1.5" upper="1" velocity="10"/></joint>
<joint name="b" type="prismatic"><limit upper="0.04" velocity="0.05"/></joint>
<joint name="c" type="continuous"/>
<ros2_control><joint name="a"/></ros2_control></robot>"""
TYPES = MessageTypes()


def stream(kind, hz=20, values=None, offset=0.0, keep=lambda at: True, node="/driver", **qos):
    """Two seconds of it. `values` may be a function of the time. Stamps are `offset` ahead."""
    heard = Heard(kind)
    for at in filter(keep, range(int(2 * hz) + 1)):
        time = NOW + at / hz
        given = values(at / hz) if callable(values) else values or {}
        stamp = {} if offset is None else stamp_fields("header.stamp", time + offset)
        heard.add(time, TYPES.encode(kind, stamp | given))
    return Topic([Endpoint(node, kind, **qos)], heard=heard)


def listener(kind, node="/driver", **qos):
    return Topic(subscribers=[Endpoint(node, kind, **qos)])


def survey(topics, **more):
    return Survey(topics, NOW + 2, TYPES, **more)


def picture(encoding="rgb8", width=32, channels=3):
    shape = {"width": width, "height": width, "step": width * channels, "encoding": encoding}
    return shape | {"data": np.ones(width * width * channels, np.uint8)}


def joints(*names, position=0.0):
    return {"name": list(names), "position": np.full(len(names), position)}


def description(text=URDF):
    return stream("std_msgs/msg/String", values={"data": text}, keep=lambda at: at == 0)


def clock(reading=lambda time: time):
    return stream("rosgraph_msgs/msg/Clock", 50, lambda time: stamp_fields("clock", reading(time)))
