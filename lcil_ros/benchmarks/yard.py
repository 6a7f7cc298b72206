"""The main job: six commands, 20 demonstrations each, then 200 unseen layouts in closed loop."""

import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import psutil
import torch

from lcil_ros.control.asking import Alarm
from lcil_ros.core import Policy
from lcil_ros.episodes.replay import load_episodes
from lcil_ros.nodes.isolation import isolate
from lcil_ros.nodes.processes import NodeProcesses, require_ros
from lcil_ros.policies.engine import DRAWS
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.policies.model import Model
from lcil_ros.progress import tell, track, training_progress
from lcil_ros.training.trainer import Recipe, train
from lcil_ros.training.yard_rig import LESSONS, Run, YardRig
from lcil_ros.worlds.yard.teacher import TAUGHT_TARGETS, sentence
from lcil_ros.worlds.yard.world import Yard

LAYOUTS = 200
_TIMED_RUNS = 10


def first_seeds(seed: int) -> tuple[int, int]:
    """Of the demonstrations and of the trials. Neither range is used for anything else."""
    return 3_000_000_000 + seed * 100_000, 4_000_000_000 + seed * 100_000


def measure(seed: int) -> dict[str, float]:
    require_ros()
    trial_seed = first_seeds(seed)[1]
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch)
        model, train_s = taught_model(data, seed)
        with training_progress("Training blind BC") as progress:
            blind = train(*load_episodes(data, tell), Recipe("bc", seed), progress)
        use_one_core()
        runs = trials(model, trial_seed, LAYOUTS, asking=True)
        return {
            "success": success(model, trial_seed),
            "success_without_a_request": np.mean([run.success for run in runs], dtype=float),
            "asked": np.mean([run.asked for run in runs], dtype=float),
            "blind_success": success(blind, trial_seed),
            "train_s": train_s,
            **_step_times(model, trial_seed),
            "control_rss_mb": _control_rss_mb(data / "model"),
        }


def taught_model(data: Path, seed: int) -> tuple[Model, float]:
    """Fills `data` and trains data/model. The seconds cover reading, training and saving."""
    YardRig().record(data, track(LESSONS, "Demonstrating"), first_seeds(seed)[0])
    started = time.perf_counter()
    with training_progress() as progress:
        model = train(*load_episodes(data, tell), Recipe(seed=seed), progress)
    model.save(data / "model", data)
    return model, time.perf_counter() - started


def use_one_core() -> None:
    """As the control node does."""
    torch.set_num_threads(1)
    cv2.setNumThreads(0)


def trial(rig: YardRig, policy: Policy, alarm: Alarm | None, seed: int, only: str = "") -> Run:
    """The seed chooses the layout, the wording and, unless there is `only` one, the target."""
    target = only or TAUGHT_TARGETS[seed % len(TAUGHT_TARGETS)]
    return rig.run(policy, alarm, sentence(target, np.random.default_rng(seed)), target, seed)


def trials(
    model: Model, first: int, count: int, asking: bool, rig: YardRig | None = None, only: str = ""
) -> list[Run]:
    rig, policy = rig or YardRig(), ImitationPolicy(model)
    policy.warm_up()
    alarm = Alarm(model.calibration) if asking else None
    seeds = track(range(first, first + count), "Driving")
    return [trial(rig, policy, alarm, seed, only) for seed in seeds]


def success(model: Model, first_seed: int) -> float:
    """With nobody to ask: each run goes on to its own end."""
    return float(np.mean([run.success for run in trials(model, first_seed, LAYOUTS, False)]))


def _step_times(model: Model, first_seed: int) -> dict[str, float]:
    """From a serialised 640x480 rgb8 message to the action and its uncertainty."""
    runs = trials(model, first_seed, _TIMED_RUNS, True, YardRig(Yard(640, 480)))
    milliseconds = 1000 * np.concatenate([run.tick_seconds for run in runs])
    p50, p99 = np.percentile(milliseconds, [50, 99])
    return {"step_p50_ms": p50, "step_p99_ms": p99, "draws": DRAWS}


def _control_rss_mb(model: Path) -> float:
    """The real node, after it has carried out each command."""
    isolate()
    from lcil_ros.nodes.client import Operator
    from lcil_ros.nodes.yard_client import YardClient

    with NodeProcesses() as nodes, Operator(check=nodes.check) as operator:
        nodes.start("control", robot="yard", model=model)
        nodes.start("simulator")
        operator.wait(lambda: operator.statuses, "the control node", 120)
        yard = YardClient(operator)
        for seed, target in enumerate(TAUGHT_TARGETS):
            yard.reset(seed)
            yard.execute(f"go to the {target}")
        return float(psutil.Process(nodes.running["control"].pid).memory_info().rss / 1e6)
