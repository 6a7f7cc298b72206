import struct
import sys
import zlib
from importlib.util import find_spec

import cv2
import numpy as np
import pytest

from capped import run_capped
from helpers import CART
from lcil_ros.core import Frame
from lcil_ros.errors import InputError, SensorError
from lcil_ros.robot.observations import (
    COMPRESSED_IMAGE,
    IMAGE,
    JOINT_STATE,
    LASER_SCAN,
    POINT_CLOUD,
)
from lcil_ros.robot.robot_file import load_robot
from lcil_ros.robot.streams import Streams
from sensor_data import TYPES, cloud, file, image, read, robot_with

# Four quarters in four colours, so that any mix-up of rows, columns or channels shows.
COLOURS = np.array([[[250, 120, 10], [20, 200, 60]], [[30, 40, 220], [90, 90, 90]]], np.uint8)
SCENE = COLOURS.repeat(24, 0).repeat(32, 1)
CHANNELS = dict(zip("rgb", np.moveaxis(SCENE, 2, 0), strict=True), a=np.full((48, 64), 255, "u1"))
# Metres, with holes. The nearest of each quarter is 0.5, 2, nothing and beyond reach.
DEPTH = np.array([[1.5, 2], [0, 20]], np.float32).repeat(24, 0).repeat(32, 1)
DEPTH[3, 5], DEPTH[0, 0], DEPTH[2, 40] = 0.5, 0, 0
MILLIMETRES = (DEPTH * 1000).astype(np.uint16)
NEAREST = [0.5, 2, 10, 10]
needs_clouds = pytest.mark.skipif(
    not find_spec("sensor_msgs_py"), reason="sensor_msgs_py comes only with an installed ROS"
)


def quarters(type_name, message, **keys):
    found = read(type_name, message, **keys)
    assert found.shape == (60, 80, 3) and found.dtype == np.uint8
    return found[15::30, 20::40].astype(int)


def layers(order):
    return np.dstack([CHANNELS[name] for name in order])


def mosaic(pattern):
    pixels = np.empty((48, 64), np.uint8)
    for (row, column), name in zip(np.ndindex(2, 2), pattern, strict=True):
        pixels[row::2, column::2] = CHANNELS[name][row::2, column::2]
    return pixels


def yuv(encoding, padding):
    """By BT.601, and the layouts of Video4Linux."""
    matrix = [[65.481, 128.553, 24.966], [-37.797, -74.203, 112], [112, -93.786, -18.214]]
    values = (SCENE / 255 @ np.transpose(matrix) + [16, 128, 128]).round().astype(np.uint8)
    y, u, v = np.moveaxis(values, 2, 0)
    if encoding in ("nv12", "nv21", "nv24"):
        colours = np.dstack([v, u] if encoding == "nv21" else [u, v])
        halved = encoding != "nv24"
        second = (
            image("", colours[::2, ::2], padding) if halved else image("", colours, 2 * padding)
        )
        first = image(encoding, y, padding)
        return first | {"data": np.concatenate([first["data"], second["data"]])}
    colours = np.dstack([u, v])[:, ::2].reshape(48, 64)
    order = [colours, y] if encoding in ("uyvy", "yuv422") else [y, colours]
    return image(encoding, np.dstack(order), padding)


def packed(extension, pixels, *options):
    return cv2.imencode(extension, pixels, options)[1].tobytes()


def compressed_depth(encoding):
    """As compressed_depth_image_transport writes it."""
    scale, offset = 10100, 1 - 10100 / 10
    inverse = np.where((DEPTH > 0) & (DEPTH < 10), scale / DEPTH.clip(0.1) + offset, 0)
    png = packed(".png", MILLIMETRES if encoding == "16UC1" else inverse.astype(np.uint16))
    return file(struct.pack("<iff", 0, scale, offset) + png, f"{encoding}; compressedDepth png")


LAYOUTS = {
    **{f"{order}{{}}": layers(order) for order in ("rgb", "bgr", "rgba", "bgra")},
    **{f"bayer_{order}{{}}": mosaic(order) for order in ("rggb", "bggr", "gbrg", "grbg")},
    "{}UC3": layers("bgr"),
    "{}UC4": layers("bgra"),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_scene_in_any_depth_padding_and_byte_order(name):
    for padding, big in [(0, False), (7, True)]:
        for bits in (8, 10, 12, 16):
            pixels = LAYOUTS[name] if bits == 8 else LAYOUTS[name].astype(np.uint16) << bits - 8
            message = image(name.format(8 * pixels.itemsize), pixels, padding, big)
            assert (quarters(IMAGE, message) == COLOURS).all()


@pytest.mark.parametrize("padding", [0, 7])
@pytest.mark.parametrize(
    "encoding", ["uyvy", "yuv422", "yuyv", "yuv422_yuy2", "nv12", "nv21", "nv24"]
)
def test_yuv_gives_the_scene_under_every_name(encoding, padding):
    assert np.abs(quarters(IMAGE, yuv(encoding, padding)) - COLOURS).max() <= 2


@pytest.mark.parametrize(
    ("encoding", "value", "keys", "grey"),
    [
        ("mono8", np.uint8(77), {}, 77),
        ("8UC1", np.uint8(77), {}, 77),
        ("mono16", np.uint16(0x4D01), {}, 77),
        ("mono16", np.uint16(0x0301), {"bits": 16}, 3),
        ("mono16", np.uint16(0x4D01), {"bits": 12}, 255),
        ("16UC1", np.uint16(77 << 6), {"bits": 14}, 77),
        ("16UC1", np.uint16(2000), {}, 85),
        ("32FC1", np.float32(2), {}, 85),
        ("32FC1", np.float32(np.nan), {}, 0),
        ("32FC1", np.float32(-np.inf), {}, 255),
    ],
)
def test_one_channel_is_grey_and_depth_has_a_fixed_scale(encoding, value, keys, grey):
    message = image(encoding, np.full((48, 64), value), padding=3, big=True)
    assert (quarters(IMAGE, message, **keys) == grey).all()


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"height": 49}, "64x49 rgb8 image does not fit its 9216 bytes"),
        ({"step": 64}, "does not fit"),
        ({"width": 0}, "does not fit"),
        ({"encoding": "cmyk"}, "'cmyk'.*rgb8"),
        ({"encoding": "nv12"}, "does not fit"),
        ({"encoding": "yuyv", "width": 63}, "not a possible size"),
        ({"width": 8193}, "limit is 8192"),
    ],
)
def test_what_is_wrong_with_an_image_is_named(change, expected):
    with pytest.raises(SensorError, match=expected):
        read(IMAGE, image("rgb8", SCENE) | change)


@pytest.mark.parametrize(
    ("content", "format_name", "keys"),
    [
        (packed(".jpg", layers("bgr")), "rgb8; jpeg compressed bgr8", {}),
        (packed(".jpg", layers("bgr")) + bytes(99), "mjpeg", {}),
        (packed(".jpg", layers("bgr"), cv2.IMWRITE_JPEG_PROGRESSIVE, 1), "jpeg", {}),
        (packed(".png", layers("bgra")), "jpeg", {}),
        (packed(".png", layers("bgr").astype(np.uint16) << 8), "rgb16; png compressed bgr16", {}),
        (packed(".png", layers("bgr").astype(np.uint16) << 4), "png", {"bits": 12}),
        (packed(".tiff", layers("bgr")), "bgr8; tiff compressed ", {}),
    ],
    ids=range(7),
)
def test_a_compressed_image_gives_the_scene(content, format_name, keys):
    found = quarters(COMPRESSED_IMAGE, file(content, format_name), **keys)
    assert np.abs(found - COLOURS).max() <= 3


def test_a_file_that_is_cut_short_is_refused_and_a_grey_one_is_not():
    grain = np.random.default_rng(0).integers(0, 255, (48, 64, 3), np.uint8)
    jpeg, png = packed(".jpg", grain), packed(".png", grain)
    for content in [b"", png[:20], png[:2000], jpeg[:2000], jpeg[:2000] + jpeg[-2:]]:
        with pytest.raises(SensorError, match="not a whole"):
            read(COMPRESSED_IMAGE, file(content))
    grain[16:] = 128
    assert (read(COMPRESSED_IMAGE, file(packed(".jpg", grain)))[-1] == 128).all()


@pytest.mark.parametrize(
    ("type_name", "message"),
    [
        (IMAGE, image("16UC1", MILLIMETRES, padding=5, big=True)),
        (IMAGE, image("mono16", MILLIMETRES)),
        (IMAGE, image("32FC1", np.where(DEPTH, DEPTH, np.nan), padding=5, big=True)),
        (IMAGE, image("32FC1", np.where(DEPTH, DEPTH, np.inf))),
        (COMPRESSED_IMAGE, file(packed(".png", MILLIMETRES), "png")),
        (COMPRESSED_IMAGE, compressed_depth("16UC1")),
        (COMPRESSED_IMAGE, compressed_depth("32FC1")),
    ],
)
def test_depth_is_the_nearest_return_of_each_cell_in_metres(type_name, message):
    found = read(type_name, message, grid=[2, 2])
    assert found.dtype == np.float32 and found == pytest.approx(NEAREST, abs=1e-3)


def test_compressed_depth_without_a_grid_is_the_same_picture_as_raw_depth():
    raw = read(IMAGE, image("16UC1", MILLIMETRES))
    assert (read(COMPRESSED_IMAGE, compressed_depth("16UC1")) == raw).all()


@pytest.mark.parametrize(
    ("type_name", "message", "expected"),
    [
        (IMAGE, image("16UC1", 0 * MILLIMETRES), "no valid range"),
        (IMAGE, image("rgb8", SCENE), "not depth"),
        (COMPRESSED_IMAGE, file(packed(".jpg", SCENE[..., 0]), "jpeg"), "not depth"),
        (COMPRESSED_IMAGE, file(bytes(40), "16UC1; compressedDepth rvl"), "RVL.*png"),
    ],
)
def test_what_is_not_depth_is_named(type_name, message, expected):
    with pytest.raises(SensorError, match=expected):
        read(type_name, message, grid=[2, 2])


@needs_clouds
@pytest.mark.parametrize("layout", [{}, {"height": 2, "padding": 5, "big": True}])
def test_a_cloud_is_the_nearest_point_in_each_direction(layout):
    points = [(1, 2, 2), (2, 4, 4), (-2, -3, -6), (np.nan, 1, 1), (0, 0, 0), (np.inf, -1, 1)]
    found = read(POINT_CLOUD, cloud(points, **layout), grid=[4, 2])
    assert found == pytest.approx([10, 10, 3, 10, 7, 10, 10, 10])
    for change, expected in [({"width": 9}, "does not fit"), ({"fields": []}, "x, y and z")]:
        with pytest.raises(SensorError, match=expected):
            read(POINT_CLOUD, cloud(points, **layout) | change)


def test_without_sensor_msgs_py_a_cloud_is_refused_with_the_mend(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sensor_msgs_py.point_cloud2", None)
    text = CART.replace("nav_msgs/msg/Odometry", POINT_CLOUD)
    (tmp_path / "robot.yaml").write_text(text.replace("fields:", "#"))
    with pytest.raises(InputError, match=r"observations\.odometry.*install.*sensor-msgs-py"):
        load_robot(tmp_path / "robot.yaml")


def refuse_bombs():
    png, jpeg = bytearray(packed(".png", SCENE)), bytearray(packed(".jpg", SCENE))
    for side in (8000, 12000, 30000):
        struct.pack_into(">II", png, 16, side, side)
        struct.pack_into(">I", png, 29, zlib.crc32(png[12:29]))
        struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, side, side)
        for content in (png, jpeg):
            with pytest.raises(SensorError, match="too large"):
                read(COMPRESSED_IMAGE, file(content))
    jpeg = packed(".jpg", SCENE, cv2.IMWRITE_JPEG_PROGRESSIVE, 1)
    with pytest.raises(SensorError):
        read(
            COMPRESSED_IMAGE,
            file(jpeg[:-2] + jpeg[jpeg.rindex(b"\xff\xda") : -2] * 999 + jpeg[-2:]),
        )


def fuzz_sensors(rounds):
    refuse_bombs()
    joints = {"name": ["a", "b"], "position": np.ones(2)}
    samples = [
        *((IMAGE, {}, yuv(encoding, 2)) for encoding in ("yuyv", "nv12", "nv24")),
        (IMAGE, {}, image("bayer_rggb16", MILLIMETRES)),
        *((IMAGE, keys, image("32FC1", DEPTH)) for keys in ({}, {"grid": [2, 2]})),
        *((COMPRESSED_IMAGE, keys, compressed_depth("32FC1")) for keys in ({}, {"grid": [2, 2]})),
        *((COMPRESSED_IMAGE, {}, file(packed(kind, SCENE))) for kind in (".jpg", ".png", ".tiff")),
        *((COMPRESSED_IMAGE, {"bits": 12}, file(packed(end, SCENE))) for end in (".bmp", ".webp")),
        (LASER_SCAN, {}, {"ranges": DEPTH[0], "range_max": 8.0}),
        (JOINT_STATE, {"joints": ["b", "a"]}, joints),
        ("nav_msgs/msg/Odometry", {}, {}),
        *([(POINT_CLOUD, {}, cloud(np.ones((4, 3)), 2))] if find_spec("sensor_msgs_py") else []),
    ]  # fmt: skip
    rng = np.random.default_rng(0)
    for type_name, keys, values in samples:
        keys = {"type": type_name, "check_stamps": False, **keys}
        streams, sound = Streams(robot_with(eye=keys), TYPES), TYPES.encode(type_name, values)
        streams.push("eye", sound, 0.0)
        form = streams.frame(0.0).arrays["eye"]
        for _ in range(rounds):
            raw = np.frombuffer(sound, np.uint8).copy()
            places = rng.integers(min(len(raw), rng.choice([48, 256, len(raw)])), size=3)
            raw[places[: rng.integers(1, 4)]] = rng.choice([0, 1, 127, 255, rng.integers(256)])
            streams.push("eye", raw[: places[0] if rng.random() < 0.05 else None].tobytes(), 0.0)
            if isinstance(frame := streams.frame(0.0), Frame):
                found = frame.arrays["eye"]
                assert (found.shape, found.dtype) == (form.shape, form.dtype)
                assert np.isfinite(found).all()


def test_any_bytes_give_a_sound_frame_or_a_fault_within_the_caps():
    run_capped(fuzz_sensors, 200)
