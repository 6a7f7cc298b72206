"""An episode's pictures at the size at which they were recorded, one at a time."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from lcil_ros.core import Array
from lcil_ros.episodes.bags import Bag
from lcil_ros.episodes.folder import EpisodeInfo
from lcil_ros.robot import images
from lcil_ros.robot.image_files import decode_file
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.observations import IMAGE, Observation
from lcil_ros.robot.spec import Robot
from lcil_ros.robot.streams import checksum
from lcil_ros.robot.ticks import TICK_TOPIC, TICK_TYPE, Tick


def full_pictures(
    bag: Bag, robot: Robot, info: EpisodeInfo, ticks: Array
) -> Iterator[dict[str, Array]]:
    """For each of these rising ticks, by camera: uint8 RGB, or uint16 millimetres (h, w, 1)."""
    cameras = {name: seen for name, seen in robot.observations.items() if seen.is_camera}
    if not cameras:
        yield from ({} for _ in ticks)
        return
    types = MessageTypes()
    for type_name in (TICK_TYPE, *(seen.type for seen in cameras.values())):
        bag.learn(types, type_name)
    logged = [(time, raw) for _, time, raw in bag.messages([info.topics[TICK_TOPIC]])]
    used = [(logged[at][0], Tick.decode(types, logged[at][1]).checksums) for at in ticks]
    streams = [
        _messages(bag, info.topics[seen.topic], [(time, sums[name]) for time, sums in used])
        for name, seen in cameras.items()
    ]
    for raws in zip(*streams, strict=True):
        yield {
            name: recorded_pixels(seen, types.decode(seen.type, raw))
            for (name, seen), raw in zip(cameras.items(), raws, strict=True)
        }


def _messages(bag: Bag, topic: str, used: list[tuple[float, int]]) -> Iterator[bytes]:
    """The message of each (time, checksum) or, if the recorder lost it, the one before."""
    times, places = [], defaultdict(list)
    for at, (_, time, raw) in enumerate(bag.messages([topic])):
        times.append(time)
        places[checksum(raw)].append(at)
    wanted = []
    for time, mark in used:
        before = max(0, bisect_right(times, time) - 1)
        # Of equal messages the nearest is taken, so that none has to be kept for long.
        equal = places.get(mark, [before])
        after = bisect_right(equal, before)
        wanted.append(min(equal[max(0, after - 1) : after + 1], key=lambda at: abs(at - before)))
    uses_left, waiting = Counter(wanted), dict[int, bytes]()
    stream = enumerate(bag.messages([topic]))
    for place in wanted:
        while place not in waiting:
            at, (_, _, raw) = next(stream)
            if uses_left[at]:
                waiting[at] = raw
        uses_left[place] -= 1
        yield waiting[place] if uses_left[place] else waiting.pop(place)


def recorded_pixels(seen: Observation, message: Any) -> Array:
    """One message at its own size, as `full_pictures` gives it."""
    is_raw = seen.type == IMAGE
    if seen.is_depth:
        metres = images.image_metres(message) if is_raw else images.compressed_metres(message)
        # Zero stands for no measurement, as in REP 118.
        in_range = (metres > 0) & (metres <= 65.535)
        return np.asarray(
            (np.where(in_range, metres, 0) * 1000).round().astype(np.uint16)[..., None]
        )
    if is_raw:
        return images.decode_image(message, (message.width, message.height), seen.bits)
    if "compressedDepth" in message.format:
        height, width = images.compressed_metres(message).shape
    else:
        height, width = decode_file(message.data, message.format, cv2.IMREAD_GRAYSCALE).shape
    return images.decode_compressed_image(message, (width, height), seen.bits)
