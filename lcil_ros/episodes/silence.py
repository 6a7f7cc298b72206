"""What a robot did when its speed commands fell silent. Some drivers stop, and some drive on."""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from scipy.ndimage import median_filter

from lcil_ros.core import Array
from lcil_ros.episodes.bags import Bag
from lcil_ros.errors import SensorError
from lcil_ros.robot.field_paths import field_reader
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.observations import JOINT_STATE

_SPEED = re.compile(r"twist|(linear_|angular_)?(velocity|speed)")
_PLACE = re.compile(r"position|orientation|x|y|theta")
# An IMU feels turning alone, and so does not tell driving straight from standing.
_HALF_BLIND = "sensor_msgs/msg/Imu"
# No driver stops sooner than this, and a measured speed lags by no more.
SHORTEST_S = 0.2
_SMOOTHING_S = 0.1


def measured_speed(
    bag: Bag, types: MessageTypes, topic: str, joints: list[str]
) -> tuple[Array, Array] | None:
    """Times, and how fast the robot or its `joints` moved, in any unit. None if it is not told."""
    type_name = bag.topics[topic].type
    if type_name == _HALF_BLIND or bool(joints) != (type_name == JOINT_STATE):
        return None
    for pattern, field in ((_SPEED, "velocity"), (_PLACE, "position")):
        if joints:
            read = _joint_reader(joints, field)
        elif paths := list(_paths(types, type_name, pattern)):
            read = field_reader(types, type_name, paths)
        else:
            continue
        samples = {}
        for _, time, raw in bag.messages([topic]):
            try:
                values = np.asarray(read(types.decode(type_name, raw)), float)
            except (SensorError, ValueError, IndexError):
                continue
            if np.isfinite(values).all():
                samples[time] = values
        if len(samples) < 5 or len({len(values) for values in samples.values()}) > 1:
            continue
        times, rows = np.array(list(samples)), np.array(list(samples.values()))
        if not np.ptp(rows, axis=0).any():
            continue
        width = max(1, round(_SMOOTHING_S * len(times) / np.ptp(times) / 2))
        if pattern is _PLACE:
            spans = times[width:] - times[:-width]
            times, rows = (
                times[:-width] + spans / 2,
                (rows[width:] - rows[:-width]) / spans[:, None],
            )
        return times, median_filter(np.linalg.norm(rows, axis=1), 2 * width + 1, mode="nearest")
    return None


def measured_hold(silences: Array, times: Array, speeds: Array) -> float | None:
    """Seconds for which the robot followed a command, infinite if it never stopped by itself.

    `silences` (n, 2) are the stretches after a command to move. None means that none shows it.
    """
    noticeable = 0.05 * speeds.max()
    stops, outlasted = [], []
    for start, end in silences:
        within = slice(*np.searchsorted(times, [start + SHORTEST_S / 2, end]))
        moments, seen = times[within], speeds[within]
        if len(seen) < 2 or seen.max() <= noticeable:
            continue
        # Braking from an earlier, faster command is not a stop.
        usual = np.median(seen[seen > max(noticeable, 0.1 * seen.max())])
        last = np.flatnonzero(seen >= usual / 2)[-1]
        if seen[-1] < 0.2 * usual:
            stops.append(moments[last : last + 2].mean() - start)
        else:
            outlasted.append(moments[last] - start)
    longest = max(outlasted, default=0.0)
    # If it drove on for longer another time, then something stood in its way.
    if stops and longest < 1.2 * np.median(stops) + SHORTEST_S:
        return float(np.median(stops))
    # It must have been seen to drive on through about the longest of the silences.
    return math.inf if longest > np.ptp(silences, axis=1).max() / 2 else None


def _joint_reader(joints: list[str], field: str) -> Callable[[Any], Any]:
    return lambda message: getattr(message, field)[[message.name.index(one) for one in joints]]


def _paths(types: MessageTypes, type_name: str, pattern: re.Pattern[str]) -> Iterator[str]:
    """The fields whose names match, without the covariances beside them."""
    for member, (kind, details) in types.fields(type_name).items():
        inner = kind == Nodetype.NAME and ("pose" in member or "WithCovariance" in details)
        if inner:
            yield from (f"{member}.{path}" for path in _paths(types, details, pattern))
        elif pattern.fullmatch(member):
            yield member
