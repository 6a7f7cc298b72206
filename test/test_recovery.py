import resource
import shutil
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcap.reader import make_reader

from lcil_ros.benchmarks.faults_cart import Account, Cart
from lcil_ros.core import Ending
from lcil_ros.episodes.folder import list_episodes, read_info, write_info
from lcil_ros.episodes.health import StreamWatch
from lcil_ros.episodes.recovery import recover_takes
from lcil_ros.episodes.replay import load_episodes, read_episode
from lcil_ros.episodes.take import Take
from lcil_ros.episodes.writer import EpisodeWriter
from lcil_ros.files import draft_folder, replace_folder, write_atomically

RELEASED = Path(__file__).parent / "released"


def begin(data, cart):
    writer = EpisodeWriter(data, cart.robot, ["go on"], cart.types, name="take")
    writer.make_recoverable()
    return writer


def messages(episode):
    with (episode / f"{episode.name}.mcap").open("rb") as stream:
        return [
            (channel.topic, one.data) for _, channel, one in make_reader(stream).iter_messages()
        ]


@pytest.fixture(scope="module")
def cut(tmp_path_factory):
    """A take of 20 ticks, with its file's size after each five of them."""
    data, cart = tmp_path_factory.mktemp("cut"), Cart()
    writer, sizes = begin(data, cart), []
    for _ in range(4):
        cart.drive(writer, 5)
        writer.hand_over()
        sizes.append(writer.bag_file.stat().st_size)
    writer.abandon()
    return data, sizes


@pytest.fixture
def data(cut, tmp_path):
    return shutil.copytree(cut[0], tmp_path / "data")


@settings(max_examples=30)
@given(share=st.integers(0, 1000), zeros=st.booleans())
def test_a_take_cut_at_any_byte_keeps_all_that_came_before(cut, share, zeros):
    cart, sizes = Cart(), cut[1]
    sent = [(f"/{topic}", raw) for at in range(20) for topic, raw in cart.step(at / 20).items()]
    end = sizes[-1] * share // 1000
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(shutil.copytree(cut[0], f"{scratch}/data"))
        bag = data / "recording/take/take.mcap"
        bag.write_bytes(bag.read_bytes()[:end].ljust(sizes[-1] * zeros, b"\0"))
        recovered = recover_takes(data, print)
        found = messages(recovered[0]) if recovered else []
        assert found == sent[: len(found)] and len(found) >= 10 * sum(s <= end for s in sizes)
        assert not any((data / "recording").iterdir())


def test_training_recovers_a_take_and_does_not_learn_an_end_from_it(data):
    told = []
    _, (episode,) = load_episodes(data, told.append)
    assert "recovered" in told[0] and "'go on'" in told[0]
    assert episode.sentences == ("go on",) and len(episode) == 20 and not episode.finished
    info = read_info(data / "episodes/take")
    assert info.recovered and info.streams["odometry"].messages == 20


def test_a_take_of_the_released_version_is_recovered_as_far_as_it_goes(tmp_path):
    (whole,) = list_episodes(RELEASED)
    take = shutil.copytree(whole, tmp_path / "recording" / whole.name)
    (take / "metadata.yaml").unlink()
    write_info(take, read_info(take).model_copy(update={"outcome": Ending.INTERRUPTED}))
    bag, sent = take / f"{take.name}.mcap", messages(whole)
    content = bag.read_bytes()
    bag.write_bytes(content[: content.index(sent[-12][1])])
    (episode,) = recover_takes(tmp_path, print)
    assert len(messages(episode)) > len(sent) / 2
    assert read_episode(episode)[1].sentences[0] == "drive to the door"


def test_a_take_that_is_being_written_is_left_alone(tmp_path):
    writer = begin(tmp_path, cart := Cart())
    cart.drive(writer, 5)
    writer.hand_over()
    importing = EpisodeWriter(tmp_path, cart.robot, ["import"], cart.types)
    assert not recover_takes(tmp_path, pytest.fail)
    cart.drive(writer, 5)
    assert len(read_episode(writer.keep())[1]) == 10 and importing.keep().is_dir()


def test_a_recovery_that_was_killed_before_tidying_up_makes_no_second_episode(cut, data):
    recover_takes(data, print)
    shutil.copytree(cut[0] / "recording/take", data / "recording/take")
    (data / "recording/.lcil-draft-left/take").mkdir(parents=True)
    recover_takes(data, pytest.fail)
    assert [path.name for path in data.glob("*/*")] == ["take"] and list_episodes(data)


def test_what_cannot_be_recovered_is_named_and_not_deleted(data):
    (data / "recording/take/episode.json").write_text("{")
    told = []
    assert not recover_takes(data, told.append)
    assert "is damaged" in told[0] and (data / "recording/take/take.mcap").is_file()


def test_bytes_after_a_hole_are_kept_beside_the_episode(cut, data):
    with (data / "recording/take/take.mcap").open("ab") as bag:
        bag.write(bytes(4096) + b"rest" * 50_000)
    (episode,) = recover_takes(data, print)
    assert (episode / "take.mcap.cut").read_bytes().endswith(b"rest")


def test_a_take_survives_a_disk_that_takes_no_more(tmp_path):
    cart, account = Cart(), Account(tmp_path, 20, {"go on": range(40)})
    cart.record(tmp_path)
    account.note_kept()
    cart.ticks = 0
    writer = EpisodeWriter(tmp_path, cart.robot, ["go on"], cart.types)
    cart.drive(writer, 40)
    take, limits = Take(writer, StreamWatch(cart.robot)), resource.getrlimit(resource.RLIMIT_FSIZE)
    write_atomically(tmp_path / "state", "old")
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        while not take.failure:
            take.add("odom", cart.step(3.0)["odom"], 3.0)
            time.sleep(0.02)
        for write in (
            lambda: take.keep(Ending.FINISHED),
            lambda: write_atomically(tmp_path / "state", "new"),
        ):
            with pytest.raises(OSError, match="too large"):
                write()
        told = []
        recover_takes(tmp_path, told.append)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "waits to be recovered" in told[0] and account.lost() == 1
    assert (tmp_path / "state").read_text() == "old" and not list(tmp_path.rglob(".*"))
    recover_takes(tmp_path, print)
    assert account.lost() == 0 and account.losses_s() == [0]


def test_a_replaced_folder_is_kept_under_a_number(tmp_path):
    for text in "abc":
        with draft_folder(tmp_path) as scratch:
            (scratch / "new").mkdir()
            (scratch / "new" / text).touch()
            replace_folder(scratch / "new", tmp_path / "model")
    found = {path.parent.name: path.name for path in tmp_path.glob("*/*")}
    assert found == {"model.1": "a", "model.2": "b", "model": "c"}
