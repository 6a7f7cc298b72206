"""Sensor messages as drivers send them."""

import numpy as np

from helpers import cart
from lcil_ros.robot.codecs import make_codec
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.observations import Observation

TYPES = MessageTypes()


def read(type_name, values, **keys):
    codec = make_codec(Observation(topic="t", type=type_name, **keys), TYPES)
    return codec(TYPES.decode(type_name, TYPES.encode(type_name, values)))


def robot_with(**observations):
    """Each is given by its keys in a robot file, but for the topic."""
    seen = {name: Observation(topic=name, **keys) for name, keys in observations.items()}
    return cart().model_copy(update={"observations": seen})


def image(encoding, pixels, padding=0, big=False):
    height, width = pixels.shape[:2]
    stored = pixels.astype(pixels.dtype.newbyteorder(">" if big else "<"), order="C")
    rows = stored.reshape(height, -1).view(np.uint8)
    rows = np.pad(rows, [(0, 0), (0, padding)], constant_values=255)
    size = {"height": height, "width": width, "step": rows.shape[1]}
    return {"encoding": encoding, "data": rows.ravel(), "is_bigendian": int(big), **size}


def file(content, format_name=""):
    return {"format": format_name, "data": np.frombuffer(bytes(content), np.uint8)}


def cloud(points, height=1, padding=0, big=False):
    """Each point is an intensity and then x, y and z."""
    rows = np.pad(np.array(points, np.float32), [(0, 0), (1, 0)]).reshape(height, -1, 4)
    layout = image("", rows, padding, big)
    TYPES.require("sensor_msgs/msg/PointField")
    field = TYPES.store.types["sensor_msgs/msg/PointField"]
    fields = [field(name, 4 * at, 7, 1) for at, name in enumerate(["intensity", "x", "y", "z"])]
    return layout | {"fields": fields, "point_step": 16, "row_step": layout["step"]}
