"""An expert's steps: from its decisions, through recordings, to a policy that repeats them."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from errands import ERRAND, ERRAND_CART, Parker, PostWorld
from helpers import cart
from lcil_ros.core import Frame, Outcome
from lcil_ros.episodes.bags import open_bag
from lcil_ros.episodes.importing import ImportOptions, import_bag
from lcil_ros.episodes.replay import load_episodes, read_episode
from lcil_ros.errors import InputError, SensorError
from lcil_ros.experts import Decision, Steps
from lcil_ros.experts.protocol import load_expert
from lcil_ros.experts.rig import Rig
from lcil_ros.experts.take import ExpertTake
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.policies.model import load_model
from lcil_ros.robot.commands import CommandCodec
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.procedures import SEARCH_TYPE, STEPS_TYPE, decode_procedure, encode_procedure
from lcil_ros.training.finetune import FineTuning
from lcil_ros.training.parts import train_parts
from lcil_ros.training.recipe import Recipe
from lcil_ros.training.steps import sparse_rule

ROBOT, TYPES = cart(ERRAND_CART), MessageTypes()


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    data, rig = tmp_path_factory.mktemp("errands"), Rig(ROBOT, PostWorld(), 200)
    for at, (x, post) in enumerate(np.random.default_rng(0).uniform([-0.2, 0.5], [0.1, 1], (8, 2))):
        rig.world.reset(x, post)
        rig.record(Parker(), [ERRAND], data, f"take-{at}")
    return data


@pytest.fixture(scope="module")
def episodes(data):
    return load_episodes(data, print)[1]


@pytest.fixture(scope="module")
def model(data, episodes):
    train_parts(ROBOT, episodes, Recipe("procedure", steps=150)).save(data / "model")
    return load_model(data / "model")


def parks(model, x, post):
    rig, policy = Rig(ROBOT, PostWorld(), 200), ImitationPolicy(model)
    rig.world.reset(x, post)
    step = rig.run(policy, None, ERRAND, [policy.instruction(ERRAND, 0)])
    return step.outcome is Outcome.DONE and rig.world.miss < 0.05


def test_each_tick_has_the_steps_that_were_decided_on_it(episodes):
    for (x, post), steps in zip(
        episodes[0].observations["odometry"], episodes[0].steps, strict=True
    ):
        if post - x > 0.11:
            assert steps.start == [x] and steps.numbers[-1] == pytest.approx([post - 0.1])


def test_an_imported_bag_keeps_its_steps(data, episodes, tmp_path):
    path = data / "episodes/take-0"
    with open_bag(path) as bag:
        made = import_bag(bag, path / "robot.yaml", [ERRAND], tmp_path, ImportOptions())
    assert read_episode(made.path)[1].steps[3].names == episodes[0].steps[3].names


def test_it_parks_at_a_post_that_is_far_from_every_shown_one(model):
    assert parks(model, 0.0, 0.7) and parks(model, 0.9, 1.5) and parks(model, -1.1, -0.3)


def test_it_gives_its_steps_alike_tick_by_tick_and_at_once(model):
    policy, tick = ImitationPolicy(model), (Frame({"odometry": np.array([1, 1.4])}), np.zeros(2))
    alone, (batched,) = policy.predict(*tick), policy.predict_all([tick])
    for steps in alone.procedure, batched.procedure:
        assert steps.names == ("<b>hurry</b>", "creep") and steps.start == pytest.approx([1])
        assert steps.numbers[:, 0] == pytest.approx([1.2, 1.3], abs=0.01)
    assert alone.action == pytest.approx(batched.action, abs=1e-4)


def test_a_humans_takes_are_learned_beside_the_experts(model, episodes):
    by_hand = [replace(one, name=f"hand-{one.name}", steps=()) for one in episodes[:2]]
    by_hand[1] = replace(by_hand[1], sentences=("roll forward",))
    tuned = FineTuning(model, episodes, by_hand).run(steps=100)
    names = [task.steps for task in tuned.manifest.tasks]
    assert names == [["<b>hurry</b>", "creep", "as shown"], []] and parks(tuned, 0.0, 0.7)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_steps_are_cloned_and_run_on_cuda(yard_episodes):
    robot, (take, *_) = yard_episodes
    take = replace(take, steps=(Steps(["drive", "stop"]),) * len(take))
    model = train_parts(robot, [take], Recipe("procedure", steps=20, device="cuda")).skills
    assert ImitationPolicy(model).predict(*next(take.frames())).procedure.names == ("drive", "stop")


def test_episodes_without_a_procedure_are_named_as_the_cause(episodes):
    with pytest.raises(InputError, match="no episode carries a procedure"):
        train_parts(ROBOT, [replace(one, steps=()) for one in episodes], Recipe("procedure"))


def test_a_rule_has_only_the_true_terms_and_noise_has_none():
    causes = np.random.default_rng(0).normal(size=(200, 5))
    causes[:, 3] = causes[:, 1] + 0.01 * causes[:, 4]
    rule = sparse_rule(causes, 2 * causes[:, 1] - causes[:, 2] + 3, 1e-4)
    assert rule == pytest.approx([0, 2, -1, 0, 0, 3], abs=1e-6)
    assert sparse_rule(causes, causes[:, 0] ** 2, 1e-4) is None


@given(st.sampled_from([STEPS_TYPE, SEARCH_TYPE]), st.data())
def test_any_damage_to_a_message_gives_a_procedure_or_a_named_fault(kind, data):
    raw = bytearray(encode_procedure(Steps(["a", "b"], [[1, 2], [3, 4]], [5, 6]), TYPES))
    raw[data.draw(st.integers(4, len(raw) - 1))] = data.draw(st.integers(0, 255))
    try:
        steps = decode_procedure(kind, bytes(raw), TYPES)
    except SensorError as error:
        assert str(error)
    else:
        assert len(steps.numbers) == len(steps.names) and np.isfinite(steps.numbers).all()


def answered(decide, robot=ROBOT):
    take = ExpertTake(robot, type("Expert", (), {"decide": decide})(), ERRAND, TYPES)
    return [take.answer(Frame({}), np.zeros(2), 0.0) for _ in range(2)][-1]


@pytest.mark.parametrize(
    ("decide", "cause"),
    [
        (lambda *_: 1 / 0, r"test_steps.py, line \d+: ZeroDivisionError"),
        (lambda *_: None, "not a Decision"),
        (lambda *_: Decision({"wheels": [0, 0]}), "base"),
        (lambda *_: Decision({"base": [np.nan, 0]}), "finite number for each of linear.x"),
        (lambda *_: Decision({"base": [0.1]}), "for each of"),
        (lambda *_: Decision({}, Steps(["a", "b"], [[1], [2, 3]])), "same count"),
        (lambda *_: Decision({}, Steps("ab")), "list of texts"),
    ],
)
def test_an_experts_mistake_is_named(decide, cause):
    with pytest.raises(InputError, match=cause):
        answered(decide)


def test_an_expert_that_reaches_the_robot_directly_keeps_to_the_limits():
    robot = cart(ERRAND_CART.replace("    teleop_topic: cmd_vel_teleop\n", ""))
    raw, base = (
        answered(lambda *_: Decision({"base": [9, 0]}), robot)["cmd_vel"],
        robot.actions["base"],
    )
    assert CommandCodec(base, base.type, TYPES).decode(raw) == pytest.approx([0.1, 0])


@pytest.mark.parametrize("name", ["errands", "errands:Nobody", "errands:PostWorld", "gone.py:A"])
def test_a_name_that_leads_to_no_expert_is_refused(name):
    with pytest.raises(InputError, match=name.partition(":")[0]):
        load_expert(name)
