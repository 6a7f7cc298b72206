"""Messages to arrays."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from lcil_ros.core import Array
from lcil_ros.errors import InputError, SensorError, choices
from lcil_ros.robot import observations
from lcil_ros.robot.field_paths import field_reader
from lcil_ros.robot.images import decode_compressed_image, decode_image
from lcil_ros.robot.messages import MessageTypes

Codec = Callable[[Any], Array]


def make_codec(observation: observations.Observation, types: MessageTypes) -> Codec:
    """A function from a decoded message to its array in a `Frame`. It raises `SensorError`."""
    codecs: dict[str, Codec] = {
        observations.IMAGE: partial(decode_image, size=observation.size),
        observations.COMPRESSED_IMAGE: partial(decode_compressed_image, size=observation.size),
        observations.LASER_SCAN: partial(_nearest_ranges, bins=observation.bins),
        observations.JOINT_STATE: partial(
            _joints, names=observation.joints, fields=observation.paths
        ),
    }
    if not types.knows(observation.type):
        raise InputError(
            f"type: {observation.type} is not installed; "
            f"{choices(sorted({*codecs, *observations.DEFAULT_FIELDS}))}, "
            "or any type of a sourced workspace together with 'fields'"
        )
    if observation.is_image:
        return codecs[observation.type]
    if observation.type in codecs:
        return partial(_finite, codecs[observation.type])
    if not observation.paths:
        members = types.fields(observation.type)
        raise InputError(f"'fields' is missing; list the numbers to read; {choices(members)}")
    return partial(_finite, field_reader(types, observation.type, observation.paths))


def _finite(read: Codec, message: Any) -> Array:
    with np.errstate(over="ignore"):
        values = read(message).astype(np.float32)
    if not np.isfinite(values).all():
        raise SensorError("it holds a value that is not finite")
    return values


def _joints(message: Any, names: list[str], fields: list[str]) -> Array:
    """(fields * joints,), in the robot file's order whatever the message's."""
    for name in names:
        if name not in message.name:
            raise SensorError(f"it has no joint '{name}', only {', '.join(message.name)}")
    for field in fields:
        if len(getattr(message, field)) != len(message.name):
            raise SensorError(f"it does not give a {field} for each joint")
    order = [message.name.index(name) for name in names]
    return np.concatenate([getattr(message, field)[order] for field in fields])


def _nearest_ranges(message: Any, bins: int) -> Array:
    """(bins,): the nearest return in each equal sector of the scan, in metres.

    As in REP 117, +inf is free space and -inf is too close to measure. Many drivers report
    free space as 0 or NaN, so those count as free unless the scan holds nothing else.
    """
    ranges = np.where(np.isneginf(message.ranges), message.range_min, message.ranges)
    measured = (ranges >= message.range_min) & (ranges > 0) | np.isneginf(message.ranges)
    if not measured.any():
        raise SensorError("the scan has no valid range")
    ranges = np.where(measured, ranges, np.inf).clip(max=message.range_max)
    return np.asarray(np.minimum.reduceat(ranges, np.arange(bins) * len(ranges) // bins))
