import json
import shutil
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch

from helpers import CART, cart, cart_episode
from lcil_ros.core import Frame
from lcil_ros.episodes.episode import Episode
from lcil_ros.errors import InputError, LcilError
from lcil_ros.language.pretrained import TEXT_ENCODER, file_of, load
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.policies.model import load_model
from lcil_ros.policies.presets import PRESETS
from lcil_ros.procedures import Steps
from lcil_ros.training.gestures import mark_gestures
from lcil_ros.training.optimiser import orthogonalised
from lcil_ros.training.trainer import Recipe, train
from lcil_ros.training.yard_rig import YardRig
from lcil_ros.worlds.yard.teacher import TAUGHT_TARGETS
from lcil_ros.worlds.yard.world import Yard

SPEEDS = {"drive forward": 0.4, "drive back": -0.4}
EPISODES = [cart_episode(text, v, seed) for text, v in SPEEDS.items() for seed in range(5)]


@pytest.fixture(scope="module")
def cart_model():
    return train(cart(), EPISODES, Recipe(steps=400))


def predictions(model, episode):
    policy = ImitationPolicy(model)
    policy.start(policy.understand(episode.sentences[0])[0])
    return [policy.predict(*tick) for tick in episode.frames()]


@pytest.mark.parametrize("text", SPEEDS)
def test_a_policy_follows_its_sentence_reads_it_back_and_ends(cart_model, text):
    policy = ImitationPolicy(cart_model)
    (instruction,) = policy.understand(text)
    policy.start(instruction)
    x, held = 0.0, np.zeros(2)
    for _ in range(60):
        prediction = policy.predict(Frame({"odometry": np.array([x], np.float32)}), held)
        if prediction.done:
            break
        held = prediction.action
        x += held[0] / 20
    assert prediction.done and instruction.read_back == text
    assert x == pytest.approx(np.sign(SPEEDS[text]) * 0.5, abs=0.08)


def test_the_export_agrees_with_the_network(shipped_model, yard_episodes):
    episode = yard_episodes[1][0]
    policy = ImitationPolicy(shipped_model)
    policy.start(policy.instruction(episode.sentences[0], 0))
    at_once = policy.predict_all(list(episode.frames()))
    for one, other in zip(predictions(shipped_model, episode), at_once, strict=True):
        np.testing.assert_allclose(one.action, other.action, atol=1e-4)
        assert one.doubts == pytest.approx(other.doubts, rel=1e-3) and one.done == other.done


def test_muon_evens_out_the_singular_values():
    matrix = torch.randn(40, 12, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    inner = left.T @ orthogonalised(matrix) @ right.T
    assert torch.allclose(inner, inner.diag().diag(), atol=1e-3)
    assert ((inner.diag() > 0.6) & (inner.diag() < 1.25)).all()


def turn_on_the_spot(text, speed, seed):
    yard, rng = Yard(80, 60), np.random.default_rng(seed)
    pace = rng.uniform(0.85, 1.15)
    actions = np.array([[0, speed * pace]] * round(12 / pace) + [[0, 0]] * 4)
    seen = [yard.reset(seed=seed)[0], *(yard.step(action)[0] for action in actions[:-1])]
    observations = {name: np.array([one[name] for one in seen]) for name in seen[0]}
    held, shown = np.roll(actions, 1, axis=0), np.ones(len(actions), bool)
    return Episode(f"{text}-{seed}", (text,), observations, held, actions, shown)


def test_a_gesture_is_the_same_whatever_the_camera_sees():
    rig, speeds = YardRig(), {"turn left": 1.0, "turn right": -1.0}
    takes = [turn_on_the_spot(*pair, seed) for pair in speeds.items() for seed in range(6)]
    policy = ImitationPolicy(train(rig.robot, takes, Recipe(steps=150)))
    for (text, speed), seed in product(speeds.items(), range(50, 53)):
        headings = np.unwrap([one.heading for one in rig.run(policy, None, text, "", seed).poses])
        assert headings[-1] - headings[0] == pytest.approx(1.3 * speed, abs=0.3)


def test_driving_to_a_thing_is_no_gesture(shipped_model, yard_episodes):
    manifest, episodes = shipped_model.manifest.model_copy(deep=True), yard_episodes[1]
    mark_gestures(manifest, episodes, [0] * len(episodes))
    assert manifest.tasks[0].gesture is None


def test_whole_episodes_of_each_task_are_held_out(cart_model):
    manifest = cart_model.manifest
    assert len(manifest.held_out) == 2 and not set(manifest.held_out) & set(manifest.trained_on)


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_is_seeded_and_survives_its_folder(preset, yard_episodes, tmp_path):
    robot, episodes = yard_episodes
    episodes = [replace(one, steps=(Steps(["drive", "stop"]),) * len(one)) for one in episodes]
    recipe = Recipe(preset, steps=3, device="cpu")
    train(robot, episodes, recipe).save(tmp_path / "model")
    again = predictions(train(robot, episodes, recipe), episodes[0])
    for one, other in zip(
        predictions(load_model(tmp_path / "model"), episodes[0]), again, strict=True
    ):
        assert one.action.tolist() == other.action.tolist() and one.doubts == other.doubts
    assert ("deviation" in again[0].doubts) == PRESETS[preset].bayesian


def test_a_model_that_does_not_fit_is_refused_with_the_difference(cart_model):
    with pytest.raises(InputError, match=r"observations.odometry.*position.x.*position.y"):
        cart_model.check_fits(cart(CART.replace("position.x", "position.y")))


def test_saving_never_destroys_anything(cart_model, tmp_path):
    cart_model.save(tmp_path / "model")
    assert load_model(cart_model.save(tmp_path / "model")).manifest.robot == "cart"
    with pytest.raises(InputError, match="is not a model"):
        cart_model.save(tmp_path)


def test_a_damaged_or_newer_model_is_refused(cart_model, tmp_path):
    cart_model.save(tmp_path / "model")
    (tmp_path / "model/weights.safetensors").write_bytes(b"rubbish")
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "model")
    manifest = tmp_path / "model/manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 99}))
    with pytest.raises(InputError, match="version"):
        load_model(tmp_path / "model")


def test_a_model_refuses_another_text_encoder(cart_model):
    manifest = cart_model.manifest
    other = manifest.model_copy(update={"encoder_mark": [-x for x in manifest.encoder_mark]})
    with pytest.raises(InputError, match="not the one that the model was trained with"):
        ImitationPolicy(replace(cart_model, manifest=other))


def test_an_encoder_without_its_tokenizer_is_refused(tmp_path):
    shutil.copy(file_of(TEXT_ENCODER, "config.json"), tmp_path)
    with pytest.raises(LcilError, match=r"tokenizer\.json"):
        load(str(tmp_path), "AutoTokenizer")


def test_the_shipped_model_obeys_each_of_its_commands(shipped_model):
    policy, rig = ImitationPolicy(shipped_model), YardRig()
    runs = [
        rig.run(policy, None, f"head over to the {target}", target, seed)
        for seed, target in enumerate(TAUGHT_TARGETS * 3, 9000)
    ]
    assert sum(run.success for run in runs) >= 16


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("chunks", [False, True])
def test_cuda_trains_and_agrees_with_the_cpu(yard_episodes, tmp_path, chunks):
    robot, episodes = yard_episodes
    model = train(robot, episodes, Recipe(steps=20, device="auto", chunks=chunks))
    assert next(model.network.parameters()).is_cuda
    model.save(tmp_path / "model")
    runs = [predictions(one, episodes[0]) for one in (model, load_model(tmp_path / "model"))]
    np.testing.assert_allclose(*([step.action for step in run] for run in runs), atol=1e-2)
