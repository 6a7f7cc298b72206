import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lcil_ros.core import Driver, Frame
from lcil_ros.robot.messages import stamp_fields
from lcil_ros.robot.observations import COMPRESSED_IMAGE, IMAGE, JOINT_STATE
from lcil_ros.robot.streams import Streams, checksum, observation_of
from sensor_data import TYPES, file, image, robot_with

ODOMETRY = "nav_msgs/msg/Odometry"
ARM = robot_with(arm={"type": JOINT_STATE, "joints": ["a", "b"]})
TODAY = 1.8e9
# Ticks are 1/16 s apart, so max_age_s is four of them.
TICK_S = 1 / 16
TEXTURE = cv2.resize(np.random.default_rng(0).uniform(30, 220, (12, 40, 3)), (400, 120))


def joints(stamp=0.0, velocity=(), **positions):
    values = {"name": list(positions), "position": np.array(list(positions.values()), float)}
    values |= {"velocity": np.array(velocity, float), **stamp_fields("header.stamp", stamp)}
    return TYPES.encode(JOINT_STATE, values)


def test_joints_follow_the_robot_file_and_unused_numbers_do_not_matter():
    streams = Streams(ARM, TYPES)
    streams.push("arm", joints(b=2, c=np.nan, a=1, velocity=[np.nan]), 0.0)
    assert streams.frame(0.0).arrays["arm"].tolist() == [1, 2]
    assert list(streams.checksums()) == ["arm"]


@pytest.mark.parametrize(
    ("names", "positions", "expected"),
    [
        ("ac", [1, 2], "no joint 'b', only a, c"),
        ("ab", [], "does not give a position"),
        ("ab", [1], "does not give a position"),
        ("ab", [1, np.nan], "position of 'b' is not finite"),
        ("ab", [1, 1e300], "not finite"),
        ("abb", [1, 2, 3], "'b' twice"),
        ("abb", [1, 2, 2], "Frame"),
    ],
)
def test_what_is_wrong_with_joints_is_named(names, positions, expected):
    streams = Streams(ARM, TYPES)
    values = {"name": list(names), "position": np.array(positions, float)}
    streams.push("arm", TYPES.encode(JOINT_STATE, values), 0.0)
    assert expected in str(streams.frame(0.0))


def test_split_joints_each_have_their_own_age_and_clock_and_one_paces():
    streams = Streams(ARM, TYPES)
    for now in np.arange(20) * TICK_S:
        assert not streams.push("arm", joints(TODAY + now, b=2), now)
        assert streams.push("arm", joints(5 + now, a=1), now)
        assert streams.frame(now).arrays["arm"].tolist() == [1, 2]
    streams.push("arm", joints(5 + now + 0.3, a=3), now + 0.3)
    assert "stale: for 'b'" in str(streams.frame(now + 0.3))
    assert streams.positions({"a": "arm"}, now + 0.3).tolist() == [3]
    assert streams.positions({"a": "arm", "b": "arm"}, now + 0.3) is None


def test_joints_are_measured_while_another_sensor_is_silent():
    robot = robot_with(eye={"type": IMAGE}, arm={"type": JOINT_STATE, "joints": ["a", "b"]})
    streams = Streams(robot, TYPES)
    streams.push("arm", joints(a=0.1, b=0.2), 0.0)
    assert "eye is silent" in str(streams.frame(0.0))
    assert streams.positions({"b": "arm", "a": "arm"}, 0.0).tolist() == [0.2, 0.1]


@given(st.lists(st.tuples(st.sampled_from(["a", "b", "ba", "c"]), st.booleans()), max_size=12))
def test_a_frame_of_several_messages_replays_exactly(events):
    live, replay, bag = Streams(ARM, TYPES), Streams(ARM, TYPES, replaying=True), {}
    for at, (names, ticks) in enumerate(events):
        raw, now = joints(1 + at * TICK_S, **dict.fromkeys(names, at)), at * TICK_S
        bag[checksum(raw)] = raw
        live.push("arm", raw, now)
        if ticks and isinstance(frame := live.frame(now), Frame):
            for source, wanted in live.checksums().items():
                replay.push(observation_of(source), bag[wanted], now)
            assert (replay.frame(now).arrays["arm"] == frame.arrays["arm"]).all()


def faulty_ticks(stamp_at, clock_at=lambda t: TODAY + t, **keys):
    """Of ten seconds. The stamp and our clock are functions of the true time."""
    streams, faulty = Streams(robot_with(odom={"type": ODOMETRY, **keys}), TYPES), []
    for tick in range(160):
        stamp, now = stamp_at(tick * TICK_S), clock_at(tick * TICK_S)
        streams.push("odom", TYPES.encode(ODOMETRY, stamp_fields("header.stamp", stamp)), now)
        faulty += [] if isinstance(streams.frame(now), Frame) else [tick]
    return faulty


STAMPS = {
    "zero": (lambda t: 0, []),
    "ours": (lambda t: TODAY + t, []),
    "an hour ahead": (lambda t: TODAY + 3600 + t, []),
    "a day behind and drifting": (lambda t: TODAY - 86400 + 0.9995 * t, []),
    "with jitter": (lambda t: TODAY + t - 0.1 * (t * 16 % 3), []),
    "a slow simulator's": (lambda t: 7 + 0.3 * t, []),
    "a fast simulator's": (lambda t: 7 + 5 * t, []),
    "stuck": (lambda t: TODAY + min(t, 2), range(37, 160)),
    "a simulator's, stuck": (lambda t: 7 + min(t, 2), range(37, 160)),
    "a backlog": (lambda t: TODAY + min(t, 1 + t / 2), range(41, 160)),
    "a backlog on another clock": (lambda t: TODAY + 99 + min(t, 1 + t / 2), range(41, 160)),
    "a queue that stays full": (lambda t: TODAY + max(min(t, 1 + t / 2), t - 1), range(41, 160)),
    "a stall that leaves a delay": (lambda t: TODAY + max(min(t, 2), t - 1), range(37, 160)),
    "a backlog that clears": (lambda t: TODAY + (1 + t / 2 if 2 < t < 4 else t), range(41, 64)),
    "one old message": (lambda t: TODAY + t - 5 * (t == 2), [32]),
    "a ring of old messages": (lambda t: TODAY + (t if t < 2 else 1 + t % 0.5), range(32, 160)),
    "set back": (lambda t: TODAY + t - 3600 * (t >= 2), range(32, 48)),
    "a simulator's, reset": (lambda t: 1 + t + 500 * (t < 2), range(32, 48)),
    "a paused bag's": (lambda t: 1.6e9 + max(min(t, 2), t - 3), range(37, 97)),
}


@pytest.mark.parametrize("kind", STAMPS)
def test_stamps_on_any_clock_work_and_old_data_is_stale(kind):
    stamp_at, expected = STAMPS[kind]
    assert faulty_ticks(stamp_at) == list(expected)


def test_stamps_can_be_ignored():
    assert faulty_ticks(lambda t: 5.0, check_stamps=False) == []


def test_after_our_clock_jumps_back_new_messages_count_at_once():
    def reset(t):
        return 1 + t + 500 * (t < 2)

    assert faulty_ticks(reset, reset) == faulty_ticks(lambda t: TODAY + t, reset) == []
    assert faulty_ticks(lambda t: 501 + min(t, 1), reset) == list(range(21, 160))


@pytest.mark.parametrize("held_up_s", [0.5, 1.5])
def test_a_clock_topic_that_is_held_up_leaves_no_delay_behind(held_up_s):
    assert faulty_ticks(lambda t: 7 + t, lambda t: 9 if 2 < t < 2 + held_up_s else 7 + t) == []


def test_a_message_from_before_a_jump_back_is_never_fresh_again():
    streams = Streams(ARM, TYPES)
    streams.push("arm", joints(a=1, b=2), 10.0)
    for now in (9.0, 10.1):
        assert "jumped back" in str(streams.frame(now))


def frozen_ticks(
    place_at, mover_at, noise=0.0, sticks=99, type_name=IMAGE, replaying=False, **keys
):
    """A camera looks at a wall from `place_at(tick)`, and sends no new frame from `sticks` on."""
    streams = Streams(robot_with(eye={"type": type_name, **keys}), TYPES, replaying)
    rng, frozen = np.random.default_rng(0), []
    for tick in range(40):
        if tick <= sticks:
            view = TEXTURE[:, place_at(tick) :][:, :160]
            pixels = (view + noise * rng.standard_normal(view.shape, np.float32)).astype(np.uint8)
            raw = type_name == IMAGE
            values = image("rgb8", pixels) if raw else file(cv2.imencode(".jpg", pixels)[1])
        now = tick * TICK_S
        stamp = stamp_fields("header.stamp", 1 + now)
        streams.push("eye", TYPES.encode(type_name, values | stamp), now)
        frozen += [tick] if "frozen" in str(streams.frame(now, mover_at(tick))) else []
    return frozen


@pytest.mark.parametrize("type_name", [IMAGE, COMPRESSED_IMAGE])
def test_a_camera_with_noise_that_repeats_is_frozen_even_at_rest(type_name):
    still = (lambda _: 0, lambda _: Driver.NOBODY)
    assert frozen_ticks(*still, 2, 10, type_name) == list(range(15, 40))


def test_any_camera_that_repeats_under_the_policy_is_frozen_and_stays_so():
    driven = (lambda tick: tick, lambda tick: Driver.POLICY if tick < 20 else Driver.NOBODY)
    assert frozen_ticks(*driven, sticks=10) == list(range(15, 40))
    assert frozen_ticks(*driven, sticks=0) == list(range(5, 40))
    assert not frozen_ticks(*driven, sticks=0, may_repeat=True)
    assert not frozen_ticks(*driven, sticks=0, replaying=True)


@pytest.mark.parametrize("mover", Driver)
def test_a_camera_without_noise_may_rest_before_and_after_it_moves(mover):
    for start in (0, 10):
        assert not frozen_ticks(
            lambda tick, start=start: np.clip(tick - start - 2, 0, 15),
            lambda tick, start=start: mover if start < tick < start + 12 else Driver.NOBODY,
        )
