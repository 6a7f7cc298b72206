import shutil

import pytest
from mcap.reader import make_reader

from lcil_ros.core import Ending
from lcil_ros.episodes.folder import list_episodes
from lcil_ros.episodes.replay import load_episodes
from lcil_ros.episodes.writer import EpisodeWriter
from lcil_ros.errors import InputError
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.robot_file import load_robot


@pytest.fixture
def data(yard_data, tmp_path):
    return shutil.copytree(yard_data, tmp_path / "data")


def test_the_reference_mcap_library_reads_an_episode(yard_data):
    (path,) = list_episodes(yard_data)[0].glob("*.mcap")
    with path.open("rb") as stream:
        found = {(c.topic, s.name, s.encoding) for s, c, _ in make_reader(stream).iter_messages()}
    assert ("/camera/image_raw", "sensor_msgs/msg/Image", "ros2msg") in found
    assert ("/cmd_vel_teleop", "geometry_msgs/msg/Twist", "ros2msg") in found


def test_a_label_is_what_the_robot_did_until_the_next_tick(yard_episodes):
    for episode in yard_episodes[1]:
        assert (episode.actions[:-1] == episode.held[1:]).all()
        assert episode.actions[0].any() and not episode.actions[-1].any()


def test_a_sentence_never_becomes_a_path(tmp_path):
    kept = EpisodeWriter(tmp_path, load_robot("yard"), ["../../x/$(y)"], MessageTypes()).keep()
    assert kept.parent == tmp_path / "episodes" and kept.name.endswith("-x-y")


def test_an_unfinished_take_is_kept_but_not_learned_from(data):
    EpisodeWriter(data, load_robot("yard"), ["go"], MessageTypes()).keep(Ending.INTERRUPTED)
    told = []
    assert len(load_episodes(data, told.append)[1]) == len(list_episodes(data)) - 1
    assert "broken off before it was finished" in told[0]


def test_a_damaged_episode_is_named(data):
    (path,) = list_episodes(data)[2].glob("*.mcap")
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match=f"{path.parent.name} is damaged"):
        load_episodes(data, print)


def test_episodes_of_different_robots_are_not_mixed(data):
    path = list_episodes(data)[1] / "robot.yaml"
    path.write_text(path.read_text().replace("rate_hz: 10", "rate_hz: 30"))
    with pytest.raises(InputError, match=r"mixes robots.*rate_hz"):
        load_episodes(data, print)
