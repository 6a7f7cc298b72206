import shutil
from dataclasses import replace

import pytest
import torch

from helpers import cart, cart_episode, lcil
from lcil_ros.benchmarks.faults_cart import Cart
from lcil_ros.episodes.folder import list_episodes, read_info, write_info
from lcil_ros.episodes.replay import load_episodes
from lcil_ros.errors import LcilError
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.policies.model import load_model
from lcil_ros.training.evaluation import evaluate
from lcil_ros.training.finetune import FineTuning, task_errors
from lcil_ros.training.learner import Learner
from lcil_ros.training.report import write_report
from lcil_ros.training.trainer import Recipe, train
from lcil_ros.training.yard_rig import YardRig

FORWARD = [cart_episode("drive forward", 0.4, seed) for seed in range(7)]
BACK = [cart_episode("reverse slowly", -0.2, seed) for seed in range(5)]


@pytest.mark.parametrize("preset", ["lcil", "cil"])
def test_a_new_command_is_learned_and_the_old_one_kept(preset):
    model = train(cart(), FORWARD, Recipe(preset, steps=200))
    tuning = FineTuning(model, FORWARD, BACK)
    tuned = tuning.run(steps=300)
    assert tuning.objection(tuned) == ""
    errors = task_errors(tuned, FORWARD + BACK, tuned)
    assert errors["drive forward"] < 0.2 and errors["reverse slowly"] < 0.2
    assert ImitationPolicy(model).task_of("reverse slowly") != 1


def test_a_model_that_drives_the_old_command_worse_is_objected_to():
    model = train(cart(), FORWARD, Recipe("cil", steps=300))
    tuning = FineTuning(model, FORWARD, BACK)
    tuned = tuning.run(steps=50)
    tuned.network.head.layers[-1].mean.data.mul_(0.5)
    assert "rose from" in tuning.objection(tuned)


@pytest.mark.parametrize(("done", "left"), [(4, 26), (25, 20)])
def test_an_earlier_attempt_saves_up_to_a_third_of_the_steps(done, left):
    model = train(cart(), FORWARD, Recipe("cil", steps=5))
    earlier, steps = FineTuning(model, FORWARD, BACK[:1]), []
    earlier.run(steps=done)
    FineTuning(model, FORWARD, BACK, earlier).run(lambda step, *_: steps.append(step), 30)
    assert len(steps) == left


@pytest.fixture(scope="module")
def trained(yard_episodes, yard_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained") / "model"
    train(*yard_episodes, Recipe("cil", steps=5)).save(folder, yard_data)
    return folder


@pytest.fixture
def learner(trained, tmp_path):
    YardRig().record(tmp_path, ["yellow box"], 600)
    return Learner(tmp_path, trained, torch.device("cpu"), print)


def test_a_model_is_added_kept_and_rolled_back(learner, trained, tmp_path):
    first = learner.learn(learner.waiting(), steps=20)
    assert learner.store.current == first and not learner.waiting()
    assert len(load_model(first).manifest.tasks) == 3
    assert learner.store.roll_back() == trained and not learner.waiting()
    with pytest.raises(LcilError, match="nothing to roll back"):
        learner.store.roll_back()
    YardRig().record(tmp_path, ["red ball"], 700)
    assert learner.learn(learner.waiting(), steps=20) != first and first.is_dir()


def test_a_worse_model_never_replaces_a_good_one(learner, trained, monkeypatch):
    monkeypatch.setattr("lcil_ros.training.finetune.LEARNING_RATE", 300.0)
    with pytest.raises(LcilError, match="stays as it is"):
        learner.learn(learner.waiting(), steps=20)
    assert learner.store.current == trained and len(learner.store.state.set_aside) == 1


def test_work_that_is_broken_off_changes_nothing_on_the_disk(learner, trained, tmp_path):
    def break_off(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        learner.learn(learner.waiting(), break_off)
    again = Learner(tmp_path, trained, torch.device("cpu"), print)
    assert again.store.current == trained and len(again.waiting()) == 1


def test_it_does_not_learn_without_the_old_episodes(yard_episodes, tmp_path):
    robot, episodes = yard_episodes
    lost = [replace(one, name=f"lost-{at}") for at, one in enumerate(episodes)]
    train(robot, lost, Recipe("cil", steps=2)).save(tmp_path / "model")
    YardRig().record(tmp_path, ["yellow box"], 600)
    learner = Learner(tmp_path, tmp_path / "model", torch.device("cpu"), print)
    with pytest.raises(LcilError, match="would forget 'go to the red box'"):
        learner.learn(learner.waiting())


@pytest.mark.parametrize("relabelled", [False, True])
def test_a_learned_command_goes_with_its_episodes(tmp_path, relabelled):
    driven = Cart()
    driven.record(tmp_path)
    train(*load_episodes(tmp_path, print), Recipe("cil", steps=5)).save(tmp_path / "model")
    learner = Learner(tmp_path, tmp_path / "model", torch.device("cpu"), print)
    mistake = driven.record(tmp_path, "og on")
    learner.learn(learner.waiting(), steps=2)
    if relabelled:
        write_info(mistake, read_info(mistake).model_copy(update={"sentences": ["go on"]}))
    else:
        shutil.rmtree(mistake)
    driven.record(tmp_path, "hurry")
    made = learner.learn(learner.waiting(), steps=2)
    taught = [task.sentences[0] for task in load_model(made).manifest.tasks]
    assert taught == ["drive forward", *["go on"] * relabelled, "hurry"]
    assert learner.store.line == [tmp_path / "model", made] and not learner.waiting()


def test_a_damaged_new_episode_is_named_and_the_rest_is_learned(learner, tmp_path, capsys):
    damaged = shutil.copytree(list_episodes(tmp_path)[0], tmp_path / "episodes/damaged")
    (damaged / "metadata.yaml").write_text("?")
    assert learner.learn(learner.waiting(), steps=20)
    assert "left out damaged" in capsys.readouterr().out


def test_the_report_finds_an_unused_sentence_and_keeps_markup_as_text(tmp_path):
    alike = [cart_episode("<b>go</b> $x^$", 0.4, seed) for seed in range(7, 12)]
    episodes = [*FORWARD, *alike, *BACK[:2]]
    model = train(cart(), episodes, Recipe("cil", steps=300))
    evaluation = evaluate(model, episodes)
    assert [fit.uses_sentence for fit in evaluation.fits] == [False, False, True]
    assert "Show 'reverse slowly' at least 3 more times." in evaluation.advice
    write_report(evaluation, model.manifest, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "&lt;b&gt;go" in page and "<b>" not in page and page.count("<img") == 2


def test_lcil_eval_finds_the_episodes_by_itself(trained, tmp_path):
    ended = lcil("eval", "--model", trained, "--report", tmp_path / "r.html", "--json")
    assert ended.returncode == 0 and '"episodes": 2' in ended.stdout
    assert (tmp_path / "r.html").is_file()
