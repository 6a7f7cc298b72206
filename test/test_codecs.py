import cv2
import numpy as np
import pytest

from helpers import cart
from lcil_ros.core import Frame
from lcil_ros.errors import SensorError
from lcil_ros.robot import observations
from lcil_ros.robot.codecs import make_codec
from lcil_ros.robot.commands import CommandCodec
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.streams import Streams

TYPES = MessageTypes()
ORANGE = [250, 120, 10]


def read(type_name, values, **options):
    codec = make_codec(observations.Observation(topic="t", type=type_name, **options), TYPES)
    return codec(TYPES.decode(type_name, TYPES.encode(type_name, values)))


def image(encoding, pixel, padding=0):
    rows = np.pad(np.tile(np.array(pixel, np.uint8), (120, 160)), [(0, 0), (0, padding)])
    size = {"height": 120, "width": 160, "step": rows.shape[1]}
    return {"encoding": encoding, "data": rows.ravel(), **size}


@pytest.mark.parametrize("padding", [0, 7])
@pytest.mark.parametrize(
    ("encoding", "pixel", "expected"),
    [
        ("rgb8", ORANGE, ORANGE),
        ("bgr8", ORANGE[::-1], ORANGE),
        ("bgra8", [*ORANGE[::-1], 255], ORANGE),
        ("mono8", [77], [77] * 3),
    ],
)
def test_images_become_small_rgb(encoding, pixel, expected, padding):
    found = read(observations.IMAGE, image(encoding, pixel, padding))
    assert found.shape == (60, 80, 3) and (found == expected).all()


def test_a_short_buffer_and_an_unknown_encoding_are_named():
    with pytest.raises(SensorError, match="does not fit"):
        read(observations.IMAGE, image("rgb8", ORANGE) | {"height": 121})
    with pytest.raises(SensorError, match=r"'cmyk'.*rgb8"):
        read(observations.IMAGE, image("cmyk", ORANGE))


def test_a_compressed_image_gives_the_same_as_a_raw_one():
    png = cv2.imencode(".png", np.full((120, 160, 3), ORANGE[::-1], np.uint8))[1]
    assert (read(observations.COMPRESSED_IMAGE, {"data": png.ravel()}) == ORANGE).all()
    with pytest.raises(SensorError, match="not a whole"):
        read(observations.COMPRESSED_IMAGE, {"data": png.ravel()[:20]})


def test_joints_follow_the_robot_file_and_not_the_message():
    message = {"name": ["b", "c", "a"], "position": np.array([2.0, np.nan, 1.0])}
    assert read(observations.JOINT_STATE, message, joints=["a", "b"]).tolist() == [1, 2]
    with pytest.raises(SensorError, match="velocity"):
        read(observations.JOINT_STATE, message, joints=["a"], fields=["velocity"])


def test_a_scan_keeps_the_nearest_return_of_each_sector():
    ranges = np.array([3, 1, np.inf, np.nan, -np.inf, 4], np.float32)
    scan = {"ranges": ranges, "range_min": 0.25, "range_max": 8.0}
    assert read(observations.LASER_SCAN, scan, bins=3).tolist() == [1, 8, 0.25]


def test_fields_of_any_message_are_read_by_path():
    imu = {"angular_velocity.z": 0.5, "linear_acceleration.x": 2.0}
    assert read("sensor_msgs/msg/Imu", imu).tolist() == [0, 0, 0.5, 2, 0, 0]
    joy = {"axes": np.array([0.25, 0.75], np.float32)}
    assert read("sensor_msgs/msg/Joy", joy, fields=["axes[1]"]).tolist() == [0.75]
    with pytest.raises(SensorError, match=r"axes\[2\]"):
        read("sensor_msgs/msg/Joy", joy, fields=["axes[2]"])


def test_a_stamped_command_carries_its_time_and_only_the_named_fields():
    action = cart().actions["base"]
    raw = CommandCodec(action, action.type, TYPES).encode(np.array([0.1, -0.2]), 12.5)
    sent = TYPES.decode(action.type, raw)
    assert (sent.header.stamp.sec, sent.header.stamp.nanosec) == (12, 500_000_000)
    assert (sent.twist.linear.x, sent.twist.linear.y, sent.twist.angular.z) == (0.1, 0, -0.2)


def test_missing_stale_and_non_finite_data_are_never_filled_in():
    streams = Streams(cart(), TYPES)

    def push(x, now):
        raw = TYPES.encode("nav_msgs/msg/Odometry", {"pose.pose.position.x": x})
        streams.push("odometry", raw, now)

    assert "silent" in str(streams.frame(0.0))
    push(1.5, 1.0)
    assert isinstance(streams.frame(1.2), Frame)
    assert "stale" in str(streams.frame(1.3)) and "stale" in str(streams.frame(0.5))
    push(np.nan, 2.0)
    assert "not finite" in str(streams.frame(2.0))
