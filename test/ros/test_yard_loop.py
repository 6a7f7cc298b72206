"""The real nodes with the simulated yard."""

import os
import pty
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from geometry_msgs.msg import Twist
from lcil_ros.msg import Uncertainty

from helpers import LCIL, lcil
from lcil_ros.core import Outcome
from lcil_ros.episodes.folder import list_episodes
from lcil_ros.episodes.replay import read_episode
from lcil_ros.errors import LcilError
from lcil_ros.nodes import graph
from lcil_ros.nodes.client import Operator
from lcil_ros.nodes.processes import NodeProcesses
from lcil_ros.nodes.yard_client import YardClient
from lcil_ros.policies.imitation import ImitationPolicy


@pytest.fixture(scope="module")
def live(tmp_path_factory, new_namespace):
    data, namespace = tmp_path_factory.mktemp("data: 007"), new_namespace()
    with NodeProcesses(namespace) as nodes, Operator(namespace, nodes.check) as operator:
        nodes.start("control", robot="yard", model="yard", data=data, m=1, c=0.01)
        nodes.start("recorder", robot="yard", data=data)
        nodes.start("simulator")
        operator.wait(lambda: operator.statuses, "the control node", 300)
        yard = YardClient(operator)
        yield SimpleNamespace(operator=operator, yard=yard, data=data, namespace=namespace)


def test_lcil_say_drives_to_the_named_thing(live):
    live.yard.reset(11)
    assert lcil("say", "go to the blue ball", "--namespace", live.namespace).returncode == 0
    live.operator.pause(0.5)
    assert live.yard.is_at("go to the blue ball")
    assert "go to the blue ball" in [status.read_back for status in live.operator.statuses]


def test_a_sequence_runs_in_order_and_not_at_all_with_an_unknown_step(live):
    live.yard.reset(15)
    commands = live.operator.listen(Twist, "cmd_vel")
    outcome, message = live.yard.execute("go to the red ball and then climb a tree")
    assert outcome is Outcome.ASKED and "climb a tree" in message
    assert not any(command.linear.x or command.angular.z for command in commands)
    live.operator.statuses.clear()
    live.yard.execute("head for the blue sphere after you get to the blue ball")
    running = [status.command for status in live.operator.statuses if status.mode == "running"]
    assert running == ["get to the blue ball", "head for the blue sphere"]


def test_an_explained_wording_is_obeyed_and_kept(live):
    live.yard.reset(11)
    assert live.yard.execute("that means go to the red box")[0] is Outcome.REFUSED
    assert live.yard.execute("go to your basket")[0] is Outcome.ASKED
    assert live.yard.execute("that means fly away")[0] is Outcome.REFUSED
    assert live.yard.execute("That means: go to the blue ball")[0] is Outcome.DONE
    assert live.yard.is_at("go to the blue ball")
    asked = ["understand", "--model", "yard", "--data", live.data]
    assert "-> go to the blue ball" in lcil(*asked, stdin="please go to your basket").stdout


def test_a_replay_gives_the_network_the_inputs_that_it_had_live(live, shipped_model):
    """The live node's commands depend on every input, so a replay must reproduce them."""
    text = "go to the green box"
    doubts = live.operator.listen(Uncertainty, graph.UNCERTAINTY)
    live.yard.reset(12)
    live.operator.start_demonstration([text])
    live.yard.execute(text)
    kept = live.operator.finish_demonstration(keep=True)
    _, episode = read_episode(Path(kept.removeprefix("kept ").split(", but nobody drove")[0]))
    policy = ImitationPolicy(shipped_model)
    policy.start(policy.understand(text)[0])
    replayed = [policy.predict(*tick).doubts["deviation"] for tick in episode.frames()]
    published = [doubt.parts[doubt.part_names.index("deviation")] for doubt in doubts]
    ratios = np.array(published) / replayed[: len(published)]
    assert len(published) > 10
    np.testing.assert_allclose(ratios, ratios[0], rtol=1e-4)
    assert not episode.shown.any()


def test_a_demonstration_is_on_disk_when_the_reply_comes(live):
    live.yard.reset(13)
    assert live.yard.demonstrate(["go to the yellow box", "find the yellow crate"])
    _, episode = read_episode(list_episodes(live.data)[-1])
    assert episode.sentences == ("go to the yellow box", "find the yellow crate")
    assert episode.shown.all() and episode.observations["camera"].shape[1:] == (60, 80, 3)


def test_takes_out_of_turn_are_refused_and_a_discarded_one_leaves_nothing(live):
    before = sorted(live.data.glob("*/*"))
    with pytest.raises(LcilError, match="no demonstration"):
        live.operator.finish_demonstration(keep=True)
    live.operator.start_demonstration(["wave"])
    with pytest.raises(LcilError, match="already"):
        live.operator.start_demonstration(["wave"])
    live.operator.finish_demonstration(keep=False)
    assert sorted(live.data.glob("*/*")) == before


def test_lcil_record_drives_from_the_keyboard(live):
    live.yard.reset(14)
    commands = live.operator.listen(Twist, "cmd_vel")
    ours, theirs = pty.openpty()
    arguments = [*LCIL, "record", "turn left", "--namespace", live.namespace]
    with subprocess.Popen(arguments, stdin=theirs, stderr=subprocess.PIPE, text=True) as recording:
        next(line for line in recording.stderr if "Enter keeps" in line)
        for _ in range(25):
            os.write(ours, b"\x1b[D")
            live.operator.pause(0.04)
        live.operator.wait(lambda: commands and commands[-1].angular.z == 0, "the release")
        os.write(ours, b"\r")
        assert "kept" in recording.stderr.read()
    _, episode = read_episode(list_episodes(live.data)[-1])
    assert episode.sentences == ("turn left",) and episode.actions[:, 1].max() == 0.75
