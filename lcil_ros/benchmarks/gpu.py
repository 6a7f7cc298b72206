"""Training and the step, on a GPU and on two CPU cores. It needs no ROS and no download."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from lcil_ros.benchmarks.step import few_takes
from lcil_ros.control.asking import Alarm
from lcil_ros.episodes.episode import Episode
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.policies.model import load_model
from lcil_ros.progress import tell
from lcil_ros.training.recipe import Recipe
from lcil_ros.training.trainer import train

STEPS, _TAKES = 300, 24


def measure(seed: int) -> dict[str, float]:
    """The `bayes` policy is the default's network, less the sentence encoder."""
    torch.set_num_threads(2)
    (robot, takes), devices = (
        few_takes(seed, _TAKES),
        ["cpu", "cuda"][: 1 + torch.cuda.is_available()],
    )
    figures, runs = {"gpus": float(torch.cuda.device_count())}, []
    with tempfile.TemporaryDirectory() as scratch:
        for device in devices:
            train(robot, takes[:2], Recipe("bayes", seed, 5, device))
            started = time.perf_counter()
            model = train(robot, takes, Recipe("bayes", seed, STEPS, device))
            figures[f"{device}_train_s"] = time.perf_counter() - started
        model.save(folder := Path(scratch, "model"))
        torch.set_num_threads(1)
        for device in devices:
            policy = ImitationPolicy(load_model(folder, torch.device(device)))
            figures |= {f"{device}_{key}": ms for key, ms in _step_times(policy, takes[0]).items()}
            runs.append(_replayed(policy, takes[:6]))
    if len(devices) == 1:
        tell("PyTorch sees no GPU, so only the CPU was measured")
        return figures
    *action_gaps, score_gap = np.abs(runs[0] - runs[1]).max(axis=0)
    return figures | {
        "train_ratio": figures["cpu_train_s"] / figures["cuda_train_s"],
        "step_ratio": figures["cuda_eager_step_ms"] / figures["cuda_step_ms"],
        "largest_action_gap": max(action_gaps),
        "largest_score_gap": score_gap,
    }


def _step_times(policy: ImitationPolicy, take: Episode) -> dict[str, float]:
    """From a frame to the action and its doubts: as the robot does it, and in eager PyTorch."""
    ways: dict[str, Callable[..., object]] = {
        "step_ms": policy.predict,
        "eager_step_ms": lambda *tick: policy.predict_all([tick]),
    }
    figures = {}
    for name, way in ways.items():
        times = []
        for tick in list(take.frames()) * 5:
            started = time.perf_counter()
            way(*tick)
            times.append(time.perf_counter() - started)
        figures[name] = 1000 * statistics.median(times)
    return figures


def _replayed(policy: ImitationPolicy, takes: list[Episode]) -> np.ndarray:
    """(ticks, fields + 1): each action, and its score as a share of the threshold."""
    alarm, rows = Alarm(policy.model.calibration), []
    for take in takes:
        policy.start(policy.instruction(take.sentences[0], 0))
        alarm.reset()
        for step in (policy.predict(*tick) for tick in take.frames()):
            rows.append([*step.action, alarm.update(step.doubts).score / alarm.threshold])
    return np.array(rows)
