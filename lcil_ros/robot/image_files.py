"""The file inside a compressed image. A few bytes may claim any size, so its header comes first."""

import io
import warnings

import cv2
import numpy as np
from PIL import Image

from lcil_ros.core import Array
from lcil_ros.errors import SensorError

MAX_SIDE = 8192
MAX_PIXELS = 8192 * 4320
_FORMATS = ["JPEG", "PNG", "TIFF", "WEBP", "BMP"]
# Each scan of a progressive JPEG is a pass over every pixel. Encoders write about ten.
_MAX_SCANS = 64
_START_OF_SCAN, _END_OF_IMAGE = b"\xff\xda", b"\xff\xd9"
_GREY, _PADDING = 128, 1024
_TOO_LARGE = (
    f"is too large: the limit is {MAX_SIDE} pixels a side and {MAX_PIXELS // 10**6} megapixels; "
    "lower the camera's resolution"
)


def check_size(width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise SensorError(f"a {width}x{height} image {_TOO_LARGE}")


def decode_file(data: Array, format_name: str, flags: int) -> Array:
    """The pixels as `cv2.imdecode` gives them. The bytes decide the format, whatever its name."""
    content = data.tobytes()
    file = io.BytesIO(content)
    pixels = None
    if header := _header(file):
        check_size(*header.size)
        if header.format == "JPEG":
            pixels = _whole_jpeg(content, file.tell(), "progressive" in header.info, flags)
        else:
            pixels = _decode(content, flags)
    if pixels is None:
        raise SensorError(f"the compressed image ('{format_name[:60]}') is not a whole JPEG or PNG")
    return pixels


def _header(file: io.BytesIO) -> Image.Image | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return Image.open(file, formats=_FORMATS)
    except Image.DecompressionBombError:
        raise SensorError(f"the compressed image {_TOO_LARGE}") from None
    except Exception:  # Pillow's parsers raise whatever a damaged header leads them to.
        return None


def _whole_jpeg(content: bytes, start: int, progressive: bool, flags: int) -> Array | None:
    """`start` is where its first scan begins. The decoder would paint a missing part grey."""
    end = content.find(_END_OF_IMAGE, start)
    if end < 0 or (progressive and content.count(_START_OF_SCAN, start, end) > _MAX_SCANS):
        return None
    pixels = _decode(content, flags)
    if pixels is None or progressive or (pixels[-1, -1] != _GREY).any():
        return pixels
    # The corner may truly be grey. If so, bytes after the last cannot change the picture.
    padded = _decode(content[:end] + bytes(_PADDING), flags)
    return pixels if padded is not None and np.array_equal(padded, pixels) else None


def _decode(content: bytes, flags: int) -> Array | None:
    try:
        return cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    except cv2.error:
        return None
