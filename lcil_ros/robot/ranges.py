"""Scans, depth images and point clouds, each as the nearest return in each direction, in metres."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from lcil_ros.core import Array
from lcil_ros.errors import InputError, SensorError

MAX_POINTS = 2**22
# Free space in a scan whose range_max is unset, or is a way to say that there is none.
_FAR_M = 30.0
_MAX_RANGE_M = 1e4
_AXES = ("x", "y", "z")


def scan_ranges(message: Any, bins: int) -> Array:
    """(bins,): equal sectors of the scan. With fewer beams than bins, neighbours share one."""
    nearest = message.range_min if 0 < message.range_min < _MAX_RANGE_M else 0.0
    farthest = message.range_max if nearest < message.range_max <= _MAX_RANGE_M else _FAR_M
    return _nearest(message.ranges, (bins,), nearest, farthest, "scan")


def depth_ranges(metres: Array, grid: tuple[int, int], max_range_m: float) -> Array:
    """(rows * columns,): the cells of a depth image, row by row. `grid` is (columns, rows)."""
    return _nearest(metres, grid[::-1], 0.0, max_range_m, "depth image")


def cloud_reader(grid: tuple[int, int], max_range_m: float) -> Callable[[Any], Array]:
    """A function from a PointCloud2 to (rows * columns,), row by row.

    Columns go anticlockwise round the cloud's z axis from -x, and rows from +z down to -z.
    """
    try:
        point_cloud2 = import_module("sensor_msgs_py.point_cloud2")
    except ImportError:
        raise InputError(
            "type: a PointCloud2 is read by sensor_msgs_py, which this Python cannot import; "
            "install ros-$ROS_DISTRO-sensor-msgs-py and source that ROS, "
            "or read the sensor's depth image or scan instead"
        ) from None
    columns, rows = grid

    def read(message: Any) -> Array:
        x, y, z = _points(message, point_cloud2.dtype_from_fields)
        across = np.hypot(x, y)
        distances = np.hypot(across, z)
        # Drivers mark a beam without a return by NaN, or by a point at the origin.
        real = np.isfinite(distances) & (distances > 0)
        if not real.any():
            raise SensorError("the cloud has no valid point")
        turns = np.arctan2(y[real], x[real]) / (2 * np.pi) + 0.5
        dips = np.arctan2(across[real], z[real]) / np.pi
        column = (turns * columns).astype(int) % columns
        row = (dips * rows).astype(int).clip(max=rows - 1)
        nearest = np.full(rows * columns, max_range_m, np.float32)
        np.minimum.at(nearest, row * columns + column, distances[real])
        return nearest

    return read


def _points(message: Any, dtype_from_fields: Callable[..., np.dtype[Any]]) -> list[Array]:
    """x, y and z. `read_points` would misread padded rows, and write to big-endian bytes."""
    fields = [field for field in message.fields if field.name in _AXES and field.count == 1]
    if sorted(field.name for field in fields) != list(_AXES):
        raise SensorError("the cloud needs one field each called x, y and z")
    height, width, step = message.height, message.width, message.point_step
    if max(height, width, height * width) > MAX_POINTS:
        raise SensorError(f"a cloud may have {MAX_POINTS} points at most; thin it out")
    try:
        point = dtype_from_fields(fields, step).newbyteorder(">" if message.is_bigendian else "<")
        strides = (max(message.row_step, width * step), step)
        if len(message.data) < height * width * step:
            raise ValueError
        points = np.ndarray((height, width), point, message.data, strides=strides)
    except (KeyError, ValueError, TypeError, OverflowError):
        raise SensorError(
            f"a cloud of {width}x{height} points of {step} bytes does not fit "
            f"its fields or its {len(message.data)} bytes"
        ) from None
    return [points[axis].astype(np.float32).ravel() for axis in _AXES]


def _nearest(
    ranges: Array, cells: tuple[int, ...], nearest: float, farthest: float, kind: str
) -> Array:
    """As in REP 117, +inf is free space and -inf is too close to measure.

    Many drivers report free space as 0 or NaN, so those count as free unless there is nothing else.
    """
    measured = (ranges >= nearest) & (ranges > 0) | (ranges == -np.inf)
    if not measured.any():
        raise SensorError(f"the {kind} has no valid range")
    ranges = np.where(measured, ranges, np.inf)
    for axis, count in reversed(list(enumerate(cells))):
        ranges = np.minimum.reduceat(ranges, np.arange(count) * ranges.shape[axis] // count, axis)
    return np.asarray(ranges.clip(nearest, farthest).ravel())
