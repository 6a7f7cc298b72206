"""Camera messages to small RGB arrays, and depth images to metres."""

import struct
from typing import Any

import cv2
import numpy as np

from lcil_ros.core import Array
from lcil_ros.errors import SensorError, choices
from lcil_ros.robot.image_files import check_size, decode_file

# Channels, and the conversion to RGB. OpenCV names a Bayer pattern by its second row.
_LAYOUTS: dict[str, tuple[int, int | None]] = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2RGB),
}
_INTERLEAVED: dict[str, tuple[str, int, int | None]] = {
    **{f"{name}8": ("u1", *layout) for name, layout in _LAYOUTS.items()},
    **{f"{name}16": ("u2", *layout) for name, layout in _LAYOUTS.items()},
    # These names give no order of colours, so it is OpenCV's, whose names they are.
    "8uc1": ("u1", *_LAYOUTS["mono"]),
    "8uc3": ("u1", *_LAYOUTS["bgr"]),
    "8uc4": ("u1", *_LAYOUTS["bgra"]),
    "16uc3": ("u2", *_LAYOUTS["bgr"]),
    "16uc4": ("u2", *_LAYOUTS["bgra"]),
    **dict.fromkeys(["uyvy", "yuv422"], ("u1", 2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(["yuyv", "yuv422_yuy2"], ("u1", 2, cv2.COLOR_YUV2RGB_YUY2)),
}
# The rows of all planes for each row of the picture, and the conversion to RGB.
_PLANAR = {
    "nv12": (1.5, cv2.COLOR_YUV2RGB_NV12),
    "nv21": (1.5, cv2.COLOR_YUV2RGB_NV21),
    "nv24": (3.0, cv2.COLOR_YUV2RGB_YUY2),
}
# As in REP 118, whole numbers are millimetres and others metres.
_DEPTHS = {"16uc1": "u2", "32fc1": "f4", "64fc1": "f8"}
# What compressed_depth_image_transport puts before the file: a format and two parameters.
_DEPTH_HEADER = struct.Struct("<iff")


def decode_image(message: Any, size: tuple[int, int], bits: int | None = None) -> Array:
    """A sensor_msgs/Image as uint8 RGB (height, width, 3). `size` is (width, height).

    `bits` is how many bits of a 16-bit channel the camera uses.
    """
    encoding = message.encoding.lower()
    if encoding == "16uc1" and bits:
        encoding = "mono16"
    if encoding in _DEPTHS:
        return _depth_picture(image_metres(message), size)
    conversion: int | None
    if encoding in _PLANAR:
        pixels, conversion = _planes(message, encoding), _PLANAR[encoding][1]
    elif encoding in _INTERLEAVED:
        kind, channels, conversion = _INTERLEAVED[encoding]
        pixels = _eight_bits(_rows(message, kind, channels), bits)
    else:
        known = [*_INTERLEAVED, *_PLANAR, *_DEPTHS]
        raise SensorError(f"unknown image encoding '{message.encoding[:40]}'; {choices(known)}")
    try:
        return _shrink(pixels if conversion is None else cv2.cvtColor(pixels, conversion), size)
    except cv2.error:
        raise _impossible_size(message) from None


def decode_compressed_image(message: Any, size: tuple[int, int], bits: int | None = None) -> Array:
    """A sensor_msgs/CompressedImage, in the same form as `decode_image` gives."""
    if "compressedDepth" in message.format:
        return _depth_picture(compressed_metres(message), size)
    flags = cv2.IMREAD_COLOR | (cv2.IMREAD_ANYDEPTH if bits else 0)
    pixels = decode_file(message.data, message.format, flags)
    if pixels.dtype not in (np.uint8, np.uint16):
        raise SensorError(f"the compressed image holds {pixels.dtype}; for depth, give a 'grid'")
    return np.asarray(cv2.cvtColor(_shrink(_eight_bits(pixels, bits), size), cv2.COLOR_BGR2RGB))


def image_metres(message: Any) -> Array:
    """A depth image as float32 (height, width). Where nothing was measured it is 0 or NaN."""
    kind = (_DEPTHS | {"mono16": "u2"}).get(message.encoding.lower())
    if kind is None:
        raise SensorError(
            f"the encoding '{message.encoding[:40]}' is not depth, which is 16UC1 or 32FC1; "
            "for a picture, leave out 'grid'"
        )
    return _metres(_rows(message, kind, 1)[..., 0])


def compressed_metres(message: Any) -> Array:
    """The same from compressedDepth, or from a plain 16-bit or floating-point file."""
    if "compressedDepth rvl" in message.format:
        raise SensorError("RVL depth cannot be read; set the publisher's depth format to png")
    start = _DEPTH_HEADER.size if "compressedDepth" in message.format else 0
    pixels = decode_file(message.data[start:], message.format, cv2.IMREAD_UNCHANGED)
    if pixels.ndim != 2 or pixels.dtype not in (np.uint16, np.float32):
        raise SensorError(
            f"the compressed image ('{message.format[:60]}') is not depth; "
            "read the compressedDepth topic, or for a picture leave out 'grid'"
        )
    if start and message.format.startswith("32F"):
        _, scale, offset = _DEPTH_HEADER.unpack_from(message.data)
        with np.errstate(all="ignore"):
            return np.where(pixels, scale / (pixels.astype(np.float32) - offset), np.float32(0))
    return _metres(pixels)


def _metres(pixels: Array) -> Array:
    with np.errstate(all="ignore"):
        return pixels / np.float32(1000) if pixels.dtype.kind == "u" else pixels.astype(np.float32)


def _depth_picture(metres: Array, size: tuple[int, int]) -> Array:
    """White at the lens, half of that at 1 m, and black far away or where nothing was measured."""
    with np.errstate(all="ignore"):
        grey = np.where(metres > 0, 255 / (1 + metres), np.isneginf(metres) * np.float32(255))
    return np.asarray(
        cv2.cvtColor(_shrink(grey.round().astype(np.uint8), size), cv2.COLOR_GRAY2RGB)
    )


def _rows(message: Any, kind: str, channels: int) -> Array:
    """(height, width, channels) in this machine's byte order, without the rows' padding."""
    stored = np.dtype((">" if message.is_bigendian else "<") + kind)
    row = message.width * channels * stored.itemsize
    rows = _bytes(message, message.height, message.step, row)[:, :row]
    pixels = rows if kind == "u1" else np.ascontiguousarray(rows).view(stored).astype(kind)
    return pixels.reshape(message.height, message.width, channels)


def _bytes(message: Any, rows: int, step: int, row: int) -> Array:
    check_size(message.width, message.height)
    if not rows or not row or step < row or len(message.data) < rows * step:
        raise SensorError(
            f"a {message.width}x{message.height} {message.encoding} image does not fit its "
            f"{len(message.data)} bytes in rows of {step}"
        )
    return np.asarray(message.data[: rows * step].reshape(rows, step))


def _planes(message: Any, encoding: str) -> Array:
    """A plane of brightness and one of colour, laid out for the encoding's conversion."""
    height, width = message.height, message.width
    rows = int(height * _PLANAR[encoding][0])
    # Some drivers' step is the length of all planes over the height.
    step = width if len(message.data) == rows * width == height * message.step else message.step
    planes = _bytes(message, rows, step, width)
    if encoding != "nv24":
        if height % 2 or width % 2:
            raise _impossible_size(message)
        return planes[:, :width]
    # OpenCV has no NV24. Without every other pixel's colour it is YUYV.
    even = width - width % 2
    colours = planes[height:].reshape(height, 2 * step)[:, : 2 * even].reshape(height, even // 2, 4)
    return np.dstack([planes[:height, :even], colours[..., :2].reshape(height, even)])


def _impossible_size(message: Any) -> SensorError:
    size = f"{message.width}x{message.height}"
    return SensorError(f"{size} is not a possible size for {message.encoding}")


def _eight_bits(pixels: Array, bits: int | None) -> Array:
    if pixels.dtype == np.uint8:
        return pixels
    if bits is None:
        # A camera of 10 or 12 bits would otherwise be nearly black.
        brightest = int(pixels[..., :3].max())
        bits = next(used for used in (10, 12, 16) if brightest < 2**used)
    return np.asarray(np.minimum(pixels >> (bits - 8), 255).astype(np.uint8))


def _shrink(pixels: Array, size: tuple[int, int]) -> Array:
    # Halving has a far quicker path in OpenCV than averaging over any other area.
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        height, width = pixels.shape[0] // 2, pixels.shape[1] // 2
        even = pixels[: 2 * height, : 2 * width]
        pixels = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
