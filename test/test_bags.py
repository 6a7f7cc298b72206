import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from mcap.writer import Writer as McapWriter

from lcil_ros.episodes.bags import open_bag
from lcil_ros.episodes.silence import measured_hold, measured_speed
from lcil_ros.errors import InputError
from recordings import (
    EPOCH_NS,
    ODOMETRY,
    rover,
    speed_at,
    standard_types,
    write_bag,
)


def contents(path):
    with open_bag(path) as bag:
        return list(bag.messages(bag.topics))


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return write_bag(tmp_path_factory.mktemp("bags") / "plain", rover())


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("compression", [None, "file", "message"])
def test_every_storage_reads_alike_split_bare_or_without_metadata(
    plain, tmp_path, storage, compression
):
    wanted, folder = contents(plain), tmp_path / "odd #1 ?%20 name"
    whole = write_bag(tmp_path / "whole", rover(), storage, compression)
    assert len(wanted) == len(rover()) and contents(whole) == wanted
    assert contents(next(whole.glob("whole.*"))) == wanted
    folder.mkdir()
    for number, part in {2: lambda time: time < 3, 10: lambda time: time >= 3}.items():
        messages = [one for one in rover() if part(one[0])]
        written = write_bag(tmp_path / f"take_{number}", messages, storage, compression)
        shutil.move(next(written.glob("take*")), folder)
    before = files_of(folder)
    assert contents(folder) == wanted and files_of(folder) == before


def test_a_missing_part_and_a_damaged_file_are_named(plain, tmp_path):
    bag = shutil.copytree(plain, tmp_path / "bag")
    stored = bytearray((bag / "plain.mcap").read_bytes())
    stored[-300:-8] = b"\xff" * 292
    (bag / "plain.mcap").write_bytes(stored)
    with pytest.raises(InputError, match=r"plain\.mcap is damaged"):
        contents(bag)
    (bag / "plain.mcap").unlink()
    with pytest.raises(InputError, match=r"lacks plain\.mcap"):
        contents(bag)


def test_a_killed_recorders_files_give_their_whole_messages(plain, tmp_path):
    wanted = contents(plain)
    with (tmp_path / "cut.mcap").open("wb") as file:
        writer = McapWriter(file, use_chunking=False)
        writer.start("ros2")
        channel = writer.register_channel(
            "/odom", "cdr", writer.register_schema("a/msg/B", "unknown", b"")
        )
        for _, time, raw in wanted[:9]:
            writer.add_message(channel, round(time * 1e9), raw, 0)
        writer.flush()
        file.truncate(file.tell() - 5)
    assert contents(tmp_path / "cut.mcap") == wanted[:8]

    bag = write_bag(tmp_path / "wal", rover(), "sqlite3")
    with closing(sqlite3.connect(bag / "wal.db3", isolation_level=None)) as recorder:
        recorder.execute("PRAGMA journal_mode=WAL")
        recorder.execute("INSERT INTO messages VALUES (999, 1, ?, x'0001')", [EPOCH_NS + 7 * 10**9])
        killed = shutil.copytree(bag, tmp_path / "killed")
    before = files_of(killed)
    assert contents(killed) == [*wanted, ("/odom", 7.0, b"\0\1")] and files_of(killed) == before


@pytest.mark.parametrize("field", ["twist.twist.linear.x", "pose.pose.position.x"])
@pytest.mark.parametrize(
    ("stops_after", "blocked", "wanted"), [(0.5, 0, 0.6), (np.inf, 0, np.inf), (np.inf, 1, np.inf)]
)
def test_the_hold_is_measured_through_noise_braking_and_a_wall(
    tmp_path, field, stops_after, blocked, wanted
):
    times, speeds = np.arange(180) / 30, [0.0]
    for time in times[1:]:
        goal = speed_at(time, stops_after) * (not blocked or not 1.2 < time < 2.55)
        speeds.append(speeds[-1] + np.clip(goal - speeds[-1], -0.05, 0.05))
    noise = np.random.default_rng(0).normal(0, 0.01, len(times))
    values = speeds + noise if "twist" in field else (np.cumsum(speeds) + noise) / 30
    odometry = [(t, "/odom", ODOMETRY, {field: v}) for t, v in zip(times, values, strict=True)]
    with open_bag(write_bag(tmp_path / "bag", odometry)) as bag:
        measured = measured_speed(bag, standard_types(), "/odom", [])
    silences = np.array([[0.55, 2.55], [2.55, 4.55]])
    assert measured_hold(silences, *measured) == pytest.approx(wanted, abs=0.06)
