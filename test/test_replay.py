import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import CART, cart
from lcil_ros.benchmarks.faults_cart import Cart
from lcil_ros.core import Driver, Mode, Showing
from lcil_ros.episodes.health import StreamWatch
from lcil_ros.episodes.replay import UnusableEpisodeError, load_episodes, read_episode
from lcil_ros.episodes.take import ForwardClock
from lcil_ros.episodes.writer import EpisodeWriter
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.streams import Streams, checksum
from lcil_ros.robot.ticks import TICK_TOPIC, Tick

TYPES = MessageTypes()
ARM = """\
name: arm
rate_hz: 10
observations:
  joints: {topic: joint_states, type: sensor_msgs/msg/JointState, joints: [a, b], angles: [b]}
actions:
  arm:
    topic: commands
    type: sensor_msgs/msg/JointState
    limits: {a: [-2, 2]}
    speeds: 1.0
"""
CAMERA = CART.replace(
    CART[CART.index("  odometry:") : CART.index("actions:")],
    "  camera: {topic: image, type: sensor_msgs/msg/Image}\n",
)


def tick(held, checksums, fault=""):
    fields = (Mode.TELEOP, np.array(held), Driver.HUMAN, checksums, fault, Showing())
    return Tick(0.0, *fields).encode(TYPES)


def record_arm(data, commands):
    """Each joint has a publisher of its own, and `b` counts the ticks."""
    writer, streams = EpisodeWriter(data, cart(ARM), ["lift"], TYPES), Streams(cart(ARM), TYPES)
    writer.write(TICK_TOPIC, tick([0.0], {}, "joints is silent"), 0.0)
    for at, command in enumerate(commands, 1):
        for joint, position in (("b", at), ("a", command)):
            values = {"name": [joint], "position": np.array([position], float)}
            raw = TYPES.encode("sensor_msgs/msg/JointState", values)
            streams.push("joints", raw, at / 10)
            writer.write("joint_states", raw, at / 10)
        writer.write(TICK_TOPIC, tick([command], streams.checksums()), at / 10)
    return writer.keep()


def test_a_trembling_start_is_trimmed_and_a_pause_is_kept(tmp_path):
    path = [1.0] * 30 + [1.1, 1.2] + [1.3] * 21 + [1.4] + [1.5] * 30
    commands = path + np.random.default_rng(0).uniform(-0.002, 0.002, len(path))
    for _ in range(2):
        record_arm(tmp_path, commands)
    told = []
    episode = load_episodes(tmp_path, told.append)[1][0]
    assert told == [
        "trimmed 6.0 s of idle time from the start of 2 of 2 episodes; later pauses are kept"
    ]
    assert episode.actions.tolist() == commands[30:65, None].tolist() and episode.shown.all()
    assert episode.rests_from == 25 and episode.rotations == {"joints": [[1]]}
    measured = np.stack([episode.held[:, 0], episode.ticks], axis=1)
    np.testing.assert_allclose(episode.observations["joints"], measured, rtol=1e-6)


def test_trembling_alone_teaches_nothing(tmp_path):
    with pytest.raises(UnusableEpisodeError, match="never told to move"):
        read_episode(record_arm(tmp_path, [1.0, 1.002, 0.999] * 5))


@pytest.mark.parametrize("lag", [-3, 3])
def test_pictures_are_read_in_a_stream_and_go_to_the_disk(tmp_path, monkeypatch, lag):
    """The recorder hears each tick three ticks before or after its picture."""
    writer = EpisodeWriter(tmp_path, cart(CAMERA), ["go"], TYPES)
    for at in range(150):
        values = {"height": 240, "width": 320, "step": 960, "encoding": "rgb8"}
        values["data"] = np.full(240 * 960, at, np.uint8)
        raw = TYPES.encode("sensor_msgs/msg/Image", values)
        writer.write("image", raw, 1 + at / 20)
        used = tick([0.1, 0.0], {"camera": checksum(raw)}, "dark" * (at == 70))
        writer.write(TICK_TOPIC, used, 1 + (at + lag) / 20)
    path = writer.keep()
    monkeypatch.setattr("lcil_ros.episodes.rebuilding.WINDOW_BYTES", 2**20)
    monkeypatch.setenv("LCIL_MEMORY_MB", "0")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    tracemalloc.start()
    pictures = read_episode(path)[1].observations["camera"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert pictures[:, 0, 0, 0].tolist() == [at for at in range(150) if at != 70]
    assert isinstance(pictures, np.memmap) and peak < 150 * len(raw) / 2


def test_an_episode_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("lcil_ros.episodes.rebuilding.MAX_EPISODE_S", 1.0)
    with pytest.raises(UnusableEpisodeError, match="longer than 1 s"):
        read_episode(Cart().record(tmp_path))


@given(st.lists(st.sampled_from([0, 0.05, 7, 1.8e9, 1.8e9 + 0.05]), max_size=30))
def test_the_recorders_time_only_goes_forward(readings):
    given_times = map(ForwardClock(), readings)
    assert all(round(a * 1e9) < round(b * 1e9) for a, b in pairwise(given_times))


def test_a_clock_that_stands_and_jumps_back_spoils_no_take(tmp_path):
    driven, clock = Cart(), ForwardClock()
    writer = EpisodeWriter(tmp_path, driven.robot, ["go"], TYPES)
    for now in [*np.arange(10) / 20 + 50, *[50.5] * 10, *np.arange(10) / 20]:
        for topic, raw in driven.step(now).items():
            writer.write(topic, raw, clock(now))
    assert read_episode(writer.keep())[1].observations["odometry"][:, 0].tolist() == [*range(30)]


def watched(times, text=CART):
    watch = StreamWatch(cart(text))
    for now in times:
        watch.hear("odom", now)
    return watch


def test_a_gap_is_noticed_while_it_lasts_and_counted_once():
    watch = watched(np.arange(41) / 20)
    assert not watch.look(2.2) and not watch.summary
    assert "odometry has a gap" in watch.look(2.3)["odometry"] and watch.look(2.35)
    watch.hear("odom", 2.4)
    counts = watch.counts["odometry"]
    assert (counts.messages, counts.gaps, counts.longest_gap_s) == (42, 1, 0.4)
    assert not watch.look(2.4) and watch.summary == "odometry had a gap of 0.4 s"


def test_a_slow_stream_is_noticed_unless_its_age_declares_it():
    times = np.arange(17) / 8
    assert watched(times).look(2.0) == {"odometry": "odometry is slow: 8.0 Hz instead of 20 Hz"}
    assert watched(times).counts["odometry"].slow_s == 2
    declared = CART.replace("topic: odom", "topic: odom\n    max_age_s: 0.4")
    assert not watched(times, declared).summary
    assert watched([*np.arange(40) / 20, *(2 + times)], declared).summary
