"""A camera's newest picture as JPEG. It is encoded once, and only if someone asks for it."""

import asyncio
import base64
import time
from dataclasses import dataclass

import cv2
import numpy as np

from lcil_ros.core import Array
from lcil_ros.episodes.footage import recorded_pixels
from lcil_ros.errors import SensorError
from lcil_ros.robot.messages import MessageTypes, stamp_seconds
from lcil_ros.robot.observations import Observation

_WIDTH, _QUALITY = 640, 82
# A narrower picture is enlarged on the page, and its flaws with it.
_SMALL_WIDTH, _SMALL_QUALITY = 320, 95
_SHORTEST_PERIOD_S = 0.025
# An older picture would be taken for the present.
_FRESH_S = 1.0


@dataclass(frozen=True)
class Picture:
    """`jpeg` is empty if there is a `problem`."""

    stamp_s: float = 0.0
    jpeg: bytes = b""
    problem: str = ""


def to_jpeg(pixels: Array, width: int = _WIDTH) -> bytes:
    """From uint8 RGB, or from uint16 millimetres (height, width, 1), which are brighter if near."""
    if pixels.dtype == np.uint16:
        pixels = np.where(pixels, 255_000 / (1000.0 + pixels), 0).astype(np.uint8).repeat(3, axis=2)
    if pixels.shape[1] > width:
        size = (width, max(1, pixels.shape[0] * width // pixels.shape[1]))
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    quality = [
        cv2.IMWRITE_JPEG_QUALITY,
        _SMALL_QUALITY if pixels.shape[1] < _SMALL_WIDTH else _QUALITY,
    ]
    return bytes(cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), quality)[1])


def data_url(jpeg: bytes) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode() if jpeg else ""


class Feed:
    """For the event loop's thread alone. `number` counts the messages."""

    def __init__(self, seen: Observation, types: MessageTypes) -> None:
        self._seen, self._types = seen, types
        self.number, self._raw, self._came = 0, b"", -np.inf
        self._arrived = asyncio.Event()
        self._encoding: asyncio.Future[Picture] | None = None

    def push(self, raw: bytes) -> None:
        if (now := time.monotonic()) - self._came < _SHORTEST_PERIOD_S:
            return
        self.number, self._raw, self._came, self._encoding = self.number + 1, raw, now, None
        self._arrived.set()
        self._arrived = asyncio.Event()

    @property
    def is_fresh(self) -> bool:
        return time.monotonic() - self._came < _FRESH_S

    async def wait_past(self, number: int) -> None:
        if number == self.number or not self.is_fresh:
            await self._arrived.wait()

    def newest(self) -> "asyncio.Future[Picture]":
        if self._encoding is None:
            self._encoding = asyncio.ensure_future(asyncio.to_thread(self._encode, self._raw))
        return asyncio.shield(self._encoding)

    def _encode(self, raw: bytes) -> Picture:
        try:
            message = self._types.decode(self._seen.type, raw)
            pixels = recorded_pixels(self._seen, message)
            return Picture(stamp_seconds(message.header.stamp), to_jpeg(pixels))
        except SensorError as error:
            return Picture(problem=str(error))
