"""Messages to arrays. Joint states, which may take several messages, are in joints.py."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from lcil_ros.core import Array
from lcil_ros.errors import InputError, SensorError, choices
from lcil_ros.robot import images, observations, ranges
from lcil_ros.robot.field_paths import field_reader
from lcil_ros.robot.messages import MessageTypes

Codec = Callable[[Any], Array]
# What makes a picture of each type, and what makes metres.
_CAMERAS = {
    observations.IMAGE: (images.decode_image, images.image_metres),
    observations.COMPRESSED_IMAGE: (images.decode_compressed_image, images.compressed_metres),
}


def make_codec(observation: observations.Observation, types: MessageTypes) -> Codec:
    """A function from a decoded message to its array in a `Frame`. It raises `SensorError`."""
    if not types.knows(observation.type):
        known = {*_CAMERAS, observations.LASER_SCAN, observations.POINT_CLOUD}
        raise InputError(
            f"type: {observation.type} is not installed; "
            f"{choices(sorted({*known, *observations.DEFAULT_FIELDS}))}, "
            "or any type of a sourced workspace together with 'fields'"
        )
    if observation.is_image:
        return partial(_CAMERAS[observation.type][0], size=observation.size, bits=observation.bits)
    read = _numbers(observation, types)

    def read_finite(message: Any) -> Array:
        with np.errstate(all="ignore"):
            return finite(read(message))

    return read_finite


def finite(values: Array) -> Array:
    """As float32."""
    with np.errstate(over="ignore"):
        values = values.astype(np.float32)
    if not np.isfinite(values).all():
        raise SensorError("it holds a value that is not finite")
    return values


def _numbers(seen: observations.Observation, types: MessageTypes) -> Codec:
    if seen.is_depth:
        metres = _CAMERAS[seen.type][1]
        return lambda message: ranges.depth_ranges(metres(message), seen.grid, seen.max_range_m)
    if seen.is_cloud:
        return ranges.cloud_reader(seen.grid, seen.max_range_m)
    if seen.type == observations.LASER_SCAN:
        return partial(ranges.scan_ranges, bins=seen.bins)
    if not seen.paths:
        members = types.fields(seen.type)
        raise InputError(f"'fields' is missing; list the numbers to read; {choices(members)}")
    return field_reader(types, seen.type, seen.paths)
