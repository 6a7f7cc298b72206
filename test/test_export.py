import json
import os
import subprocess
from pathlib import Path

import av
import cv2
import numpy as np
import pyarrow.parquet as pq
import pytest

from lcil_ros.episodes.bags import open_bag
from lcil_ros.episodes.exporting import export_lerobot
from lcil_ros.episodes.folder import list_episodes
from lcil_ros.episodes.importing import ImportOptions, import_bag
from recordings import JOINTS, ROVER, image, rover, run, speed_at, write_bag

CAMERAS = """\
  front: {topic: front, type: sensor_msgs/msg/Image}
  wrist: {topic: wrist, type: sensor_msgs/msg/CompressedImage}
  depth: {topic: depth, type: sensor_msgs/msg/Image, grid: [4, 3]}
  arm: {topic: joint_states, type: sensor_msgs/msg/JointState, joints: [pan]}
"""
SHAPES = {"front": (96, 128, 3), "wrist": (45, 67, 3), "depth": (12, 16, 1)}
# The task and the ticks of each exported episode. The second take's camera has a gap.
EXPECTED = [("drive on", range(5, 55)), ("géh $1$", range(5, 22)), ("géh $1$", range(30, 55))]


def picture(name, tick):
    if name == "depth":
        return np.full(SHAPES[name], 1000 + tick, np.uint16)
    return np.full(SHAPES[name], (4 * tick, 250 - 4 * tick, 60 + 50 * (tick % 3)), np.uint8)


def state(tick):
    return [speed_at(tick / 10), 0, tick / 100]


def action(tick):
    return [speed_at((tick + 1) / 10), 0]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    (folder / "robot.yaml").write_text(ROVER.replace("actions:", CAMERAS + "actions:"))
    for task, gap in {"drive on": (), "géh $1$": range(20, 30)}.items():
        messages = rover(rate=10)
        for tick in range(61):
            time, png = tick / 10, cv2.imencode(".png", picture("wrist", tick)[..., ::-1])[1]
            messages += [
                image(time, "/depth", picture("depth", tick), "16UC1"),
                (time, "/wrist", "sensor_msgs/msg/CompressedImage", {"data": png.ravel()}),
                (
                    time,
                    "/joint_states",
                    JOINTS,
                    {"name": ["pan"], "position": np.array([time / 10])},
                ),
            ]
            if tick not in gap:
                messages.append(image(time, "/front", picture("front", tick)[..., ::-1], "bgr8"))
        with open_bag(write_bag(folder / f"bag{len(gap)}", messages)) as bag:
            import_bag(bag, folder / "robot.yaml", [task], folder / "data", ImportOptions())
    return folder / "data"


@pytest.fixture(scope="module")
def dataset(data):
    assert export_lerobot(data, data.parent / "out", print) == (3, 92)
    return data.parent / "out"


def shown(name, number, tick):
    """The front camera's last picture stays fresh for two ticks of its gap."""
    return picture(name, min(tick, 19) if (name, number) == ("front", 1) else tick)


def test_the_layout_and_every_value(dataset):
    info = json.loads((dataset / "meta/info.json").read_text())
    features = info["features"]
    assert (info["codebase_version"], info["fps"], info["total_frames"]) == ("v3.0", 10, 92)
    assert features["action"]["names"] == ["linear.x", "angular.z"]
    assert features["observation.state"]["names"] == [
        "odometry.twist.twist.linear.x",
        "odometry.twist.twist.angular.z",
        "pan.pos",
    ]
    assert {key: tuple(features[f"observation.images.{key}"]["shape"]) for key in SHAPES} == SHAPES
    tasks = pq.read_table(dataset / "meta/tasks.parquet")["task"].to_pylist()
    episodes = pq.read_table(dataset / "meta/episodes/chunk-000/file-000.parquet").to_pylist()
    for number, (entry, (task, ticks)) in enumerate(zip(episodes, EXPECTED, strict=True)):
        place = {key: entry[f"data/{key}"] for key in ("chunk_index", "file_index")}
        rows = pq.read_table(dataset / info["data_path"].format(**place)).to_pydict()
        assert {tasks[at] for at in rows["task_index"]} == set(entry["tasks"]) == {task}
        assert rows["index"] == list(range(entry["dataset_from_index"], entry["dataset_to_index"]))
        np.testing.assert_allclose(rows["observation.state"], list(map(state, ticks)), 1e-6)
        np.testing.assert_allclose(rows["action"], list(map(action, ticks)), 1e-6)
        for tick, file in zip(ticks, rows["observation.images.depth"], strict=True):
            pixels = cv2.imdecode(np.frombuffer(file["bytes"], np.uint8), cv2.IMREAD_UNCHANGED)
            assert np.array_equal(pixels, picture("depth", tick)[..., 0])
        for name in ("front", "wrist"):
            path = info["video_path"].format(video_key=f"observation.images.{name}", **place)
            with av.open(dataset / path) as video:
                frames = list(video.decode())
            np.testing.assert_allclose([frame.time for frame in frames], rows["timestamp"], 1e-6)
            for tick, frame in zip(ticks, frames, strict=True):
                error = frame.to_ndarray(format="rgb24").astype(int) - shown(name, number, tick)
                assert np.abs(error).mean() < 4


def test_the_statistics(dataset):
    stats = json.loads((dataset / "meta/stats.json").read_text())
    ticks = np.concatenate([ticks for _, ticks in EXPECTED])
    actions, wrist = np.array(list(map(action, ticks))), stats["observation.images.wrist"]
    np.testing.assert_allclose(stats["action"]["mean"], actions.mean(0), 1e-6)
    np.testing.assert_allclose(stats["action"]["std"], actions.std(0), 1e-6)
    np.testing.assert_allclose(wrist["mean"][0], [[4 * ticks.mean() / 255]])
    np.testing.assert_allclose(wrist["std"][1], [[4 * ticks.std() / 255]])
    assert wrist["count"] == [92] and stats["observation.images.depth"]["max"] == [[[1054]]]


def test_nothing_is_overwritten_or_left_half_made(capsys, data, tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    status, _, error = run(capsys, "export", "--data", data, "--format", "lerobot", "-o", tmp_path)
    assert status == 2 and "exists already" in error
    (tmp_path / "data/episodes/z").mkdir(parents=True)
    (tmp_path / "data/episodes/a").symlink_to(list_episodes(data)[0])
    status, _, error = run(capsys, "export", "--data", tmp_path / "data", "-o", tmp_path / "out")
    assert status == 2 and "episodes/z" in error
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "mine.txt"]


def test_lerobot_itself_loads_it(dataset, tmp_path):
    if not (python := os.environ.get("LCIL_LEROBOT_PYTHON")):
        pytest.skip("needs a Python with lerobot[dataset] in LCIL_LEROBOT_PYTHON")
    script, dump = Path(__file__).with_name("lerobot_reader.py"), tmp_path / "read.npz"
    environment = {"PATH": os.environ["PATH"], "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    subprocess.run([python, script, dataset, dump], env=environment, check=True, timeout=600)
    read = np.load(dump)
    rows = [(number, task, tick) for number, (task, ticks) in enumerate(EXPECTED) for tick in ticks]
    numbers, tasks, ticks = map(list, zip(*rows, strict=True))
    assert read["episode_index"].tolist() == numbers and read["task"].tolist() == tasks
    np.testing.assert_allclose(read["observation.state"], list(map(state, ticks)), 1e-6)
    np.testing.assert_allclose(read["action"][:, 0], list(map(action, ticks)), 1e-6)
    assert np.flatnonzero(read["action_is_pad"][:, 1]).tolist() == [49, 66, 91]
    for name, scale, tolerance in [("front", 255, 4), ("wrist", 255, 4), ("depth", 1, 1e-3)]:
        wanted = [shown(name, number, tick) for number, _, tick in rows]
        error = scale * read[f"observation.images.{name}"].transpose(0, 2, 3, 1) - wanted
        assert np.abs(error).mean(axis=(1, 2, 3)).max() < tolerance
