import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

from lcil_ros.episodes.bags import open_bag
from lcil_ros.episodes.folder import list_episodes
from lcil_ros.episodes.importing import ImportOptions, import_bag
from lcil_ros.episodes.replay import read_episode
from recordings import ROVER, image, rover, run, write_bag


@pytest.fixture(scope="module")
def episode(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    camera = "  camera: {topic: camera, type: sensor_msgs/msg/Image}\nactions:"
    (folder / "robot.yaml").write_text(ROVER.replace("actions:", camera))
    pictures = [image(at / 10, "/camera", np.full((6, 8, 3), at, np.uint8)) for at in range(61)]
    with open_bag(write_bag(folder / "bag", rover() + pictures)) as bag:
        return import_bag(bag, folder / "robot.yaml", ["go"], folder / "data", ImportOptions()).path


@pytest.fixture
def data(episode, tmp_path):
    for name in ("1-left", "1-left-again", "2-right"):
        shutil.copytree(episode, tmp_path / "data/episodes" / name)
    return tmp_path / "data"


@pytest.fixture
def episodes(capsys, data):
    return lambda *arguments: run(capsys, "episodes", *arguments, "--data", data)


def test_damaged_episodes_are_listed_and_marked(data, episodes):
    (data / "episodes/1-left/episode.json").write_text("{")
    next(data.glob("episodes/2-right/*.mcap")).write_bytes(b"\x89MCAP")
    status, text, _ = episodes("list", "--json")
    unread, sound, cut = json.loads(text)
    assert status == 0 and "episode.json" in unread["damage"] and "cut short" in cut["damage"]
    assert (sound["sentences"], sound["outcome"], sound["damage"]) == (["go"], "finished", None)
    assert sound["seconds"] == pytest.approx(6) and sound["streams"]["camera"]["messages"] == 61
    assert ["DAMAGED" in line for line in episodes("list")[1].splitlines()] == [True, False, True]
    assert "is damaged" in episodes("show", "right")[2]


def test_relabelling_changes_what_training_reads(data, episodes):
    assert episodes("relabel", "RIGHT", "--command", "turn", "--outcome", "partial")[0] == 0
    assert episodes("relabel", "right", "--also", "veer")[0] == 0
    assert episodes("relabel", "right", "--command", "stop")[0] == 2
    assert episodes("relabel", "right", "--outcome", "good")[0] == 2
    changed = read_episode(data / "episodes/2-right")[1]
    assert changed.sentences == ("turn", "veer") and not changed.finished


def test_a_deleted_episode_comes_back_whole(data, episodes):
    before = {path: path.read_bytes() for path in data.glob("episodes/*/*")}
    assert episodes("delete", "1-left", f"{data}/episodes/2-right/")[0] == 0
    assert [path.name for path in list_episodes(data)] == ["1-left-again"]
    assert len(episodes("list", "--deleted")[1].splitlines()) == 2
    (data / "episodes/1-left").mkdir()
    assert "exists already" in episodes("restore", "left")[2]
    (data / "episodes/1-left").rmdir()
    assert episodes("restore", "left", "right")[0] == 0
    assert {path: path.read_bytes() for path in data.glob("episodes/*/*")} == before


@pytest.mark.parametrize("name", ["left", "", ".", "..", "*", "../../other", "2-right/.."])
def test_a_name_that_is_not_one_episode_deletes_nothing(data, episodes, name):
    (data.parent / "other").mkdir()
    assert episodes("delete", "2-right", name)[0] == 2
    assert len(list_episodes(data)) == 3 and (data.parent / "other").is_dir()


def test_a_sentence_stays_text(data, episodes):
    sentence = "[red]pay $\\frac{$ <b> \x1b[2J"
    status, said, _ = episodes(
        "relabel", "right", "--command", sentence, "--outcome", "interrupted"
    )
    spelled = sentence.replace("\x1b", "\\x1b")
    assert status == 0 and spelled in said and spelled in episodes("list")[1]
    assert episodes("show", "right", "-o", data / "plot.svg")[0] == 0
    plot = (data / "plot.svg").read_text()
    assert ElementTree.fromstring(plot).findall(".//{*}image")
    assert all(label in plot for label in ("[red]pay $\\frac{$ &lt;b&gt;", "linear.x", "odometry"))
