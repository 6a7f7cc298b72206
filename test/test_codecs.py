import numpy as np
import pytest

from helpers import cart
from lcil_ros.core import Frame
from lcil_ros.errors import InputError, SensorError
from lcil_ros.robot import observations
from lcil_ros.robot.commands import CommandCodec
from lcil_ros.robot.rotations import rotations
from lcil_ros.robot.streams import Streams
from sensor_data import TYPES, read

INF, NAN = np.inf, np.nan


def test_a_scan_keeps_the_nearest_return_of_each_sector():
    ranges = np.array([3, 1, np.inf, np.nan, -np.inf, 4], np.float32)
    scan = {"ranges": ranges, "range_min": 0.25, "range_max": 8.0}
    assert read(observations.LASER_SCAN, scan, bins=3).tolist() == [1, 8, 0.25]


@pytest.mark.parametrize(
    ("ranges", "limits", "expected"),
    [
        ([INF] * 8, (0.1, 8), [8, 8, 8, 8]),
        ([INF, 2, NAN, 0], (0.1, INF), [30, 2, 30, 30]),
        ([INF, 2, NAN, 0], (NAN, NAN), [30, 2, 30, 30]),
        ([INF, 2, -INF, 0], (0, 0), [30, 2, 0, 30]),
        ([0.05, 2, 99, -1], (0.1, 8), [8, 2, 8, 8]),
        ([1, 2], (0.1, 8), [1, 1, 2, 2]),
    ],
)
def test_a_scan_is_finite_whatever_its_driver_leaves_unset(ranges, limits, expected):
    scan = {"ranges": np.array(ranges, np.float32), "range_min": limits[0], "range_max": limits[1]}
    assert read(observations.LASER_SCAN, scan, bins=4).tolist() == expected


@pytest.mark.parametrize("beams", [357, 360, 365, 1081])
def test_an_obstacle_stays_in_its_sector_as_the_beam_count_varies(beams):
    ranges = np.where(np.abs(np.linspace(0, 360, beams) - 95) < 3, 1, INF).astype(np.float32)
    found = read(observations.LASER_SCAN, {"ranges": ranges, "range_max": 8.0})
    assert found.tolist() == [8] * 9 + [1] + [8] * 26


@pytest.mark.parametrize("ranges", [[NAN] * 4, [0] * 4, []])
def test_a_scan_that_measured_nothing_is_not_free_space(ranges):
    with pytest.raises(SensorError, match="no valid range"):
        read(observations.LASER_SCAN, {"ranges": np.array(ranges, np.float32), "range_max": 8.0})


@pytest.mark.parametrize(
    ("type_name", "keys", "expected"),
    [
        ("nav_msgs/Odometry", {}, []),
        ("nav_msgs/Odometry", {"fields": ["pose.pose", "twist.twist"]}, [[3, 4, 5, 6]]),
        ("sensor_msgs/Imu", {"fields": ["orientation_covariance", "orientation"]},
         [[9, 10, 11, 12]]),
        ("geometry_msgs/Pose", {"fields": ["orientation.w", "position", "orientation.z"]},
         [[4, 0]]),
        ("geometry_msgs/PoseArray", {"fields": ["poses[1]"]}, [[3, 4, 5, 6]]),
        ("geometry_msgs/Pose2D", {"fields": ["x", "theta"]}, [[1]]),
        ("geometry_msgs/Pose2D", {"fields": ["x", "theta"], "angles": []}, []),
        ("sensor_msgs/Joy", {"fields": ["axes[3]", "axes[0]"], "angles": ["axes[0]"]}, [[1]]),
        ("demo/Drone", {"fields": ["heading", "yaw_rate", "velocity", "yaw", "pose"]}, [[5], [8]]),
        (
            "sensor_msgs/JointState",
            {"joints": ["lift", "wrist"], "fields": ["velocity", "position"], "angles": ["wrist"]},
            [[3]],
        ),
        ("sensor_msgs/Image", {}, []),
    ],
)  # fmt: skip
def test_angles_and_quaternions_are_found_in_their_columns(type_name, keys, expected):
    planar = "geometry_msgs/Pose2D"
    drone = f"int16 heading\nfloat32 yaw_rate\nfloat32 yaw\n{planar} velocity\n{planar} pose"
    TYPES.learn("demo/msg/Drone", drone)
    seen = observations.Observation(topic="t", type=type_name, **keys)
    assert rotations(seen, TYPES) == expected


def test_an_angle_that_is_not_read_is_refused():
    seen = observations.Observation(
        topic="t", type="geometry_msgs/Pose2D", fields=["x"], angles=["y"]
    )
    with pytest.raises(InputError, match=r"angles: 'y'.*'fields'"):
        rotations(seen, TYPES)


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
