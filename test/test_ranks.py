"""Training under torchrun, and what running out of GPU memory leads to."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from errands import ERRAND, ERRAND_CART, Parker, PostWorld
from helpers import cart, cart_episode
from lcil_ros.control.controller import Controller
from lcil_ros.core import Frame, Outcome
from lcil_ros.episodes.replay import load_episodes
from lcil_ros.errors import LcilError
from lcil_ros.experts.rig import Rig
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.policies.model import load_model
from lcil_ros.training.parts import train_parts
from lcil_ros.training.trainer import Recipe, train


def test_two_ranks_train_the_model_that_one_does(tmp_path):
    """Plain cloning of one command draws no noise, so only the order of the sums differs."""
    rig = Rig(cart(ERRAND_CART), PostWorld(), 200)
    for at in range(3):
        rig.world.reset(0.0, 0.5 + at / 5)
        rig.record(Parker(), [ERRAND], tmp_path, f"take-{at}")
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    local = ["--standalone", "--local-addr", "127.0.0.1", "-m", "lcil_ros.cli.main", "train"]
    options = ["--data", tmp_path, "--out", tmp_path / "two", "--policy", "bc", "--device", "cpu"]
    ended = subprocess.run(
        [*launcher, *local, *options, "--steps", "20"], capture_output=True, text=True, timeout=300
    )
    assert ended.returncode == 0 and ended.stderr.count("Wrote") == 1, ended.stderr
    two = load_model(tmp_path / "two").network.state_dict()
    one, early = (
        train(*load_episodes(tmp_path, print), Recipe("bc", 0, steps, "cpu")) for steps in (20, 1)
    )
    for name, weights in one.network.state_dict().items():
        assert (two[name] - weights).norm() < 0.02 * (
            early.network.state_dict()[name] - weights
        ).norm()


def out_of_memory(*_):
    raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB")


def test_a_gpu_without_memory_stops_the_robot_and_ends_a_training_by_name(monkeypatch):
    takes = [cart_episode("go", 0.4, seed) for seed in range(3)]
    policy = ImitationPolicy(model := train(cart(), takes, Recipe("bc", steps=20)))
    # A GPU's ticks take this way if they cannot be captured.
    monkeypatch.setattr(policy._engine, "one_tick", policy._engine.many_ticks)
    controller, frame = Controller(cart(), policy), Frame({"odometry": np.zeros(1, np.float32)})
    controller.order("go", 0.0, [policy.instruction("go", 0)])
    assert controller.tick(frame, 0.05).send["base"].any()
    model.network.register_forward_pre_hook(out_of_memory)
    step = controller.tick(frame, 0.1)
    assert step.outcome is Outcome.FAULT and not step.send["base"].any()
    assert step.detail.startswith("the GPU is out of memory")
    with pytest.raises(LcilError, match="the GPU is out of memory"):
        train_parts(cart(), takes, Recipe("bc", steps=2), out_of_memory)
