"""Cameras as LeRobot stores them: colour as video, and depth as 16-bit PNG in millimetres."""

from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from lcil_ros.core import Array

QUANTILES = {"q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}
# Training reads frames in any order, which is quick only with a key frame close before each.
_KEY_FRAME_EVERY = 2
_QUALITY = 18
_SAMPLED_WIDTH = 160


class Camera:
    """Takes uint8 RGB (height, width, 3) or uint16 depth (height, width, 1), and keeps figures.

    A feature has one shape, so a picture of another size is brought to it, and counted.
    """

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape, self.is_depth, self.resized = shape, shape[2] == 1, 0
        self._levels = np.arange(2**16) if self.is_depth else np.arange(256) / 255
        self._earlier = np.zeros((shape[2], len(self._levels)), np.int64)
        self._histogram = self._earlier.copy()
        self._earlier_frames = self._frames = 0

    @property
    def pixel_format(self) -> str:
        """The usual one halves the colours, which needs even sides."""
        return "yuv444p" if self.shape[0] % 2 or self.shape[1] % 2 else "yuv420p"

    def take(self, pixels: Array) -> Array:
        if pixels.shape != self.shape:
            self.resized += 1
            how = cv2.INTER_NEAREST if self.is_depth else cv2.INTER_AREA
            pixels = cv2.resize(pixels, self.shape[1::-1], interpolation=how).reshape(self.shape)
        step = max(1, self.shape[1] // _SAMPLED_WIDTH)
        for channel, counts in enumerate(self._histogram):
            counts += np.bincount(pixels[::step, ::step, channel].ravel(), minlength=len(counts))
        self._frames += 1
        return pixels

    def end_episode(self) -> dict[str, Any]:
        """The figures of the pictures since the last call."""
        stats = self._stats(self._histogram, self._frames)
        self._earlier += self._histogram
        self._earlier_frames += self._frames
        self._histogram[:], self._frames = 0, 0
        return stats

    def stats(self) -> dict[str, Any]:
        return self._stats(self._earlier, self._earlier_frames)

    def feature(self, fps: float) -> dict[str, Any]:
        info: dict[str, Any] = {"is_depth_map": True, "depth_unit": "mm"}
        if not self.is_depth:
            video = dict[str, Any](zip(("height", "width", "channels"), self.shape, strict=True))
            video |= {"codec": "h264", "pix_fmt": self.pixel_format, "fps": fps}
            video |= {"g": _KEY_FRAME_EVERY, "crf": _QUALITY}
            info = {f"video.{key}": value for key, value in video.items()}
            info |= {"has_audio": False, "is_depth_map": False}
        return {
            "dtype": "image" if self.is_depth else "video",
            "shape": self.shape,
            "names": ["height", "width", "channels"],
            "info": info,
        }

    def _stats(self, histogram: Array, frames: int) -> dict[str, Any]:
        """Each figure is (channels, 1, 1)."""
        levels, shares = self._levels, histogram / histogram.sum(1, keepdims=True)
        mean, below = shares @ levels, shares.cumsum(1)
        figures = {
            "min": levels[(shares > 0).argmax(1)],
            "max": levels[::-1][(shares[:, ::-1] > 0).argmax(1)],
            "mean": mean,
            "std": np.sqrt((shares * (levels - mean[:, None]) ** 2).sum(1)),
            **{name: levels[(below >= share).argmax(1)] for name, share in QUANTILES.items()},
        }
        lists = {name: row.astype(float)[:, None, None].tolist() for name, row in figures.items()}
        return lists | {"count": [frames]}


class Video:
    def __init__(self, path: Path, camera: Camera, fps: float) -> None:
        # An absolute path, since FFmpeg takes what comes before a colon for a protocol.
        self._file = av.open(str(path.absolute()), "w", format="mp4")
        options = {"g": str(_KEY_FRAME_EVERY), "crf": str(_QUALITY), "preset": "veryfast"}
        rate = Fraction(fps).limit_denominator(100_000)
        height, width = camera.shape[:2]
        self._stream: Any = self._file.add_stream(
            "libx264", rate, options, width=width, height=height, pix_fmt=camera.pixel_format
        )

    def add(self, pixels: Array) -> None:
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format="rgb24")
        self._file.mux(self._stream.encode(frame))

    def close(self) -> None:
        with self._file:
            self._file.mux(self._stream.encode())


def depth_png(millimetres: Array) -> bytes:
    return bytes(cv2.imencode(".png", millimetres)[1])
