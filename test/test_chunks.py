"""Demonstrations that go round a post on either side."""

import numpy as np
import pytest

from helpers import CART, cart, cart_episode
from lcil_ros.control.asking import Alarm
from lcil_ros.control.controller import Controller
from lcil_ros.core import Frame, Outcome
from lcil_ros.episodes.episode import Episode
from lcil_ros.policies.extent import Extent
from lcil_ros.policies.flow import KNOTS, Chunks
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.policies.model import load_model
from lcil_ros.policies.plan import hand_over
from lcil_ros.training.finetune import FineTuning
from lcil_ros.training.forks import MULTIMODAL_ABOVE, forking_share
from lcil_ros.training.trainer import Recipe, train

SLIDER = cart(
    CART.replace("rate_hz: 20", "rate_hz: 10")
    .replace("position.x]", "position.x, pose.pose.position.y]")
    .replace("angular.z: [-2.0, 2.0]", "linear.y: [-0.5, 0.5]")
)
POST, RADIUS, GOAL = np.array([0.6, 0.0]), 0.12, np.array([1.2, 0.0])
ROUND = "go round the post"


def shaky_take(seed, side):
    rng = np.random.default_rng(seed)
    places, actions, shake = [rng.normal(0, 0.03, 2)], [], np.zeros(2)
    while np.linalg.norm(places[-1] - GOAL) > 0.05:
        x = places[-1][0]
        way = (POST + np.array([0.05, 0.3 * side]) if x < POST[0] else GOAL) - places[-1]
        shake = 0.6 * shake + rng.normal(0, 0.04, 2)
        actions.append(0.35 * way / np.linalg.norm(way) + shake)
        places.append(places[-1] + actions[-1] / 10)
    actions = np.array([*actions, *np.zeros((6, 2))])
    seen = {"odometry": np.array(places + places[-1:] * 5, np.float32)}
    held, shown = np.roll(actions, 1, axis=0), np.ones(len(actions), bool)
    return Episode(f"take-{seed}", (ROUND,), seen, held, actions, shown)


TAKES = [shaky_take(seed, (-1) ** seed) for seed in range(24)]


def drive(model, seed):
    """The outcome, and the path."""
    policy = ImitationPolicy(model)
    controller = Controller(SLIDER, policy, Alarm(model.calibration))
    path = [np.random.default_rng(seed).normal(0, 0.02, 2)]
    step = controller.order(ROUND, 0.0, [policy.instruction(ROUND, 0)])
    while step.outcome is None:
        step = controller.tick(Frame({"odometry": path[-1].astype(np.float32)}), len(path) / 10)
        path.append(path[-1] + controller.held / 10)
    return step.outcome, np.array(path)


@pytest.fixture(scope="module")
def forked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forked") / "model"
    train(SLIDER, TAKES, Recipe(steps=100)).save(folder)
    return load_model(folder)


def test_takes_that_fork_are_learned_as_chunks_and_miss_the_post(forked):
    assert forked.manifest.chunks
    runs = [drive(forked, seed) for seed in range(100, 110)]
    assert all(np.linalg.norm(path - POST, axis=1).min() > RADIUS for _, path in runs)
    arrived = [end is Outcome.DONE and np.linalg.norm(path[-1] - GOAL) < 0.2 for end, path in runs]
    assert sum(arrived) >= 9


def test_fine_tuning_keeps_the_chunks_and_the_extents(forked):
    tuned = FineTuning(forked, TAKES, [shaky_take(50, 1)]).run(steps=2)
    assert tuned.manifest.chunks == forked.manifest.chunks
    before, after = (model.manifest.tasks[0].extent for model in (forked, tuned))
    assert (np.array(after.high) >= before.high).all() and after.moves == [True, True]


def test_a_joint_that_was_never_moved_is_held_and_a_strange_pose_is_doubted():
    chunks, rng = Chunks(spacing=1, slack=[0.1, 0.1, 0]), np.random.default_rng(0)
    path = np.linspace([0, 1, 0], [1, 1, 0], 20) + rng.normal(0, 0.002, (20, 3)) * [1, 1, 0]
    extent = Extent.of(
        [Episode("raise", ("raise",), {}, path, path, np.ones(20, bool))], chunks, None
    )
    shut = np.array([0.5, 0.2, 0.3])
    assert extent.confine(np.array([0.6, 0.9, 0.1]), shut, chunks).tolist() == [0.6, 0.2, 0]
    assert extent.strangeness(np.array([1.2, 1, 5]), chunks) == 1
    assert extent.strangeness(shut, chunks) == pytest.approx(1 + 8**2, rel=0.05)


def test_takes_that_agree_do_not_count_as_forks(yard_episodes):
    one_way = [shaky_take(seed, 1) for seed in range(24)]
    straight = [cart_episode("go", 0.4, seed) for seed in range(5)]
    for takes in (one_way, straight, yard_episodes[1]):
        share = forking_share(takes, [0] * len(takes), 10)
        assert share <= MULTIMODAL_ABOVE


def test_a_hand_over_fades_in():
    ticks = np.ones((2 * KNOTS, 1))
    chosen = hand_over(ticks[8:], 1.3 * ticks)
    assert chosen[:4, 0] == pytest.approx([1.1, 1.2, 1.3, 1.3])


@pytest.mark.parametrize("rate_hz", [10, 30, 100])
def test_a_chunk_lasts_as_long_at_any_rate(rate_hz):
    assert (
        Chunks.of(SLIDER.model_copy(update={"rate_hz": rate_hz})).ticks[-1] + 1
    ) / rate_hz == pytest.approx(1.6)
