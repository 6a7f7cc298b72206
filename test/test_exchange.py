"""What a robot and a workstation take from each other, and what they refuse."""

import json
from functools import partial

import pytest

from helpers import CART, cart, cart_episode
from lcil_ros.errors import LcilError
from lcil_ros.parcels import PIECE_BYTES, piece, receive
from lcil_ros.policies.parts import Parts
from lcil_ros.policies.store import ModelStore
from lcil_ros.training.exchange import RobotSide, WorkstationSide
from lcil_ros.training.trainer import Recipe, train


def take_all(taker, giver, change=lambda file, data: data):
    offer, shelf = giver.offer()

    def fetch(folder, file, offset):
        return change(file, piece(shelf / folder, file, offset))

    chores = taker.chores(offer, lambda folder: partial(fetch, folder))
    for chore in chores.values():
        chore()
    return len(chores)


def damaged(file, data):
    return data[:-1] + b"?" if file else data


def test_an_episode_arrives_whole_or_not_at_all_and_stays_deleted(tmp_path):
    (take := tmp_path / "robot/episodes/take").mkdir(parents=True)
    (take / "take.mcap").write_bytes(bytes(range(256)) * (PIECE_BYTES // 100))
    robot, desk = RobotSide(tmp_path / "robot", "", cart()), WorkstationSide(tmp_path / "desk", "")
    with pytest.raises(LcilError, match="damaged"):
        take_all(desk, robot, damaged)
    assert not list((tmp_path / "desk/episodes").iterdir())
    assert [take_all(desk, robot) for _ in range(2)] == [1, 0]
    copy = tmp_path / "desk/episodes/take/take.mcap"
    assert copy.read_bytes() == (take / "take.mcap").read_bytes()
    (tmp_path / "desk/episodes").rename(tmp_path / "desk/deleted")
    assert take_all(desk, robot) == 0 and take.is_dir()


@pytest.mark.parametrize("name", ["../up", "/abs", "a/b", "..", ".hidden", ""])
def test_no_name_leads_out_of_the_folder(tmp_path, name):
    with pytest.raises(LcilError, match="not valid"):
        receive(lambda *_: json.dumps({name: [0, ""]}).encode(), tmp_path / "draft")
    with pytest.raises(LcilError, match="no file"):
        piece(tmp_path, name or "gone", 0)
    assert not list(tmp_path.iterdir())


def test_a_model_is_used_only_if_it_is_whole_and_fits_and_a_roll_back_follows(tmp_path):
    takes = [cart_episode("go", 0.4, seed) for seed in range(3)]
    first, second = (Parts(train(cart(), takes, Recipe("bc", seed, 2))) for seed in (0, 1))
    first.save(trained := tmp_path / "trained")
    (theirs := ModelStore(tmp_path / "desk", trained)).add(second, trained)
    ours, desk = (
        ModelStore(tmp_path / "robot", trained),
        WorkstationSide(tmp_path / "desk", str(trained)),
    )
    side = partial(RobotSide, tmp_path / "robot", str(trained))
    with pytest.raises(LcilError, match="damaged"):
        take_all(side(cart()), desk, damaged)
    with pytest.raises(LcilError, match="does not fit"):
        take_all(side(cart(CART.replace("position.x", "position.y"))), desk)
    with pytest.raises(LcilError, match="another model"):
        take_all(RobotSide(tmp_path / "robot", "yard", cart()), desk)
    assert ours.current == trained
    assert [take_all(side(cart()), desk) for _ in range(2)] == [
        1,
        0,
    ] and ours.current.name == "0001"
    theirs.roll_back()
    assert take_all(side(cart()), desk) == 1 and ours.current == trained
