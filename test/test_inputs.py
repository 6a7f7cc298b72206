"""What the network is given: rotations, constants, pictures from the disk, and the backbone."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from helpers import CART, cart, cart_episode
from lcil_ros.core import Frame
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.policies.inputs import Preprocessor
from lcil_ros.policies.model import load_model
from lcil_ros.policies.rotations import waves
from lcil_ros.spill import MEMORY_VARIABLE, roomy_array
from lcil_ros.training.calibration import replay
from lcil_ros.training.trainer import Recipe, train


def with_columns(episode, columns, **changes):
    seen = np.hstack([episode.observations["odometry"], columns]).astype(np.float32)
    return replace(episode, observations={"odometry": seen}, **changes)


def test_every_form_of_a_heading_gives_its_cosine_and_sine():
    for angle in np.linspace(-7, 7, 29):
        wanted = pytest.approx([np.cos(angle), np.sin(angle)])
        quaternion = Rotation.from_euler("z", angle).as_quat()
        assert waves(np.array([angle - 2 * np.pi])) == wanted
        for signed in (quaternion, -quaternion):
            assert waves(signed[2:]) == wanted and waves(signed)[[0, 2]] == wanted
    assert waves(np.zeros(4)).tolist() == [1, 0, 0, 1, 0, 0]


def test_a_wrap_and_a_flip_change_no_input():
    take, rng = cart_episode("go", 0.4, 0), np.random.default_rng(0)
    turning = {"odometry": [[1], [2, 3, 4, 5]]}
    scales = Preprocessor.fit(
        [with_columns(take, rng.normal(size=(len(take), 5)), rotations=turning)]
    )
    one, other = (
        scales.raw_state({"odometry": np.array([0.3, sign * np.pi, *(sign * np.full(4, 0.5))])})
        for sign in (1, -1)
    )
    assert one == pytest.approx(other) and one[0] == 0.3


@pytest.mark.parametrize("jitter", [0, 5e-4])
def test_a_constant_that_later_moves_a_little_changes_little(jitter):
    rng, takes = np.random.default_rng(0), [cart_episode("go", 0.4, seed) for seed in range(5)]
    takes = [with_columns(take, rng.normal(0, jitter, (len(take), 1))) for take in takes]
    robot = cart(CART.replace("position.x]", "position.x, pose.pose.position.z]"))
    policy = ImitationPolicy(train(robot, takes, Recipe("bayes", steps=100)))
    moved = replace(
        takes[0], observations={"odometry": takes[0].observations["odometry"] + [0, 0.005]}
    )
    before, after = (replay(policy, take, 0) for take in (takes[0], moved))
    assert np.abs(after.misses - before.misses).mean() < 0.05
    assert (after.doubts.mean(axis=0) < 1.5 * before.doubts.mean(axis=0)).all()


def test_training_from_the_disk_gives_the_same_model(yard_episodes, monkeypatch, tmp_path):
    recipe = Recipe("bc", steps=3, device="cpu")
    in_memory = train(*yard_episodes, recipe).network.state_dict()
    monkeypatch.setenv(MEMORY_VARIABLE, "1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert isinstance(roomy_array((10,), np.uint8), np.memmap)
    on_disk = train(*yard_episodes, recipe).network.state_dict()
    assert all(torch.equal(in_memory[name], on_disk[name]) for name in on_disk)
    assert not any((tmp_path / "lcil_ros").iterdir())


def test_a_backbone_is_trained_on_but_not_stored(yard_episodes, tmp_path):
    robot, (episode, *_) = yard_episodes
    rows = {name: getattr(episode, name)[:8] for name in ("held", "actions", "shown")}
    seen = {name: one[:8] for name, one in episode.observations.items()}
    seen["camera"] = seen["camera"][:, 20:36, 32:48]
    model = train(
        robot, [replace(episode, observations=seen, **rows)], Recipe("bc", steps=2, vision="dinov2")
    )
    model.save(tmp_path / "model")
    assert (tmp_path / "model/weights.safetensors").stat().st_size < 1e6
    frame, held = Frame({name: one[0] for name, one in seen.items()}), np.zeros(2)
    ours, stored = (
        ImitationPolicy(one).predict(frame, held) for one in (model, load_model(tmp_path / "model"))
    )
    assert ours.action == pytest.approx(stored.action)
