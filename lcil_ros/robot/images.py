"""Camera messages to small RGB arrays."""

from typing import Any

import cv2
import numpy as np

from lcil_ros.core import Array
from lcil_ros.errors import SensorError, choices

# Channels, and the conversion to RGB. OpenCV names a Bayer pattern by its second row.
_ENCODINGS: dict[str, tuple[int, int | None]] = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr8": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg8": (1, cv2.COLOR_BayerGB2RGB),
}


def decode_image(message: Any, size: tuple[int, int]) -> Array:
    """A sensor_msgs/Image as uint8 RGB (height, width, 3). `size` is (width, height)."""
    encoding = message.encoding.lower()
    if encoding not in _ENCODINGS:
        raise SensorError(f"unknown image encoding '{message.encoding}'; {choices(_ENCODINGS)}")
    channels, conversion = _ENCODINGS[encoding]
    height, width, step = message.height, message.width, message.step
    if not height or not width or step < width * channels or len(message.data) < height * step:
        raise SensorError(
            f"a {width}x{height} {encoding} image does not fit its {len(message.data)} bytes "
            f"in rows of {step}"
        )
    rows = message.data[: height * step].reshape(height, step)[:, : width * channels]
    pixels = rows.reshape(height, width, channels)
    try:
        return _shrink(pixels if conversion is None else cv2.cvtColor(pixels, conversion), size)
    except cv2.error:
        raise SensorError(f"{width}x{height} is not a possible size for {encoding}") from None


def decode_compressed_image(message: Any, size: tuple[int, int]) -> Array:
    """A sensor_msgs/CompressedImage (JPEG or PNG), in the same form as `decode_image` gives."""
    try:
        pixels = cv2.imdecode(np.asarray(message.data), cv2.IMREAD_COLOR)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise SensorError(f"the compressed image ('{message.format}') is not a whole JPEG or PNG")
    return np.asarray(cv2.cvtColor(_shrink(pixels, size), cv2.COLOR_BGR2RGB))


def _shrink(pixels: Array, size: tuple[int, int]) -> Array:
    # Halving has a far quicker path in OpenCV than averaging over any other area.
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        height, width = pixels.shape[0] // 2, pixels.shape[1] // 2
        even = pixels[: 2 * height, : 2 * width]
        pixels = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
