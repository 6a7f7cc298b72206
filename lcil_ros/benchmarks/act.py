"""LeRobot's ACT beside our policy: the time of a query, and the time to teach the yard."""

import base64
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lcil_ros.benchmarks.peer import peer
from lcil_ros.benchmarks.step import drive, step_ms
from lcil_ros.benchmarks.yard import first_seeds, trials, use_one_core
from lcil_ros.episodes.exporting import export_lerobot
from lcil_ros.episodes.replay import load_episodes
from lcil_ros.language.pretrained import WEIGHTS, file_of
from lcil_ros.policies.model import load_model
from lcil_ros.progress import tell
from lcil_ros.training.recipe import Recipe
from lcil_ros.training.trainer import train
from lcil_ros.training.yard_rig import LESSONS, TIME_LIMIT_S, YardRig
from lcil_ros.worlds.yard.teacher import TAUGHT_TARGETS
from lcil_ros.worlds.yard.world import STEP_S, Yard

ENOUGH, LAYOUTS = 0.9, 60
# ACT's ResNet-18, trained on ImageNet, from the hub that has our own models.
_BACKBONE = "timm/resnet18.a1_in1k"
OUR_STEPS = (600, 900, 1400, 2200)
# ACT is judged after these multiples of our time. Only its better configuration passes the first.
_MULTIPLES = (5, 10, 20)


def measure(seed: int) -> dict[str, float]:
    (first, first_trial), rig = first_seeds(seed), YardRig()
    with tempfile.TemporaryDirectory() as scratch, peer("act_peer") as call:
        data = Path(scratch)
        rig.record(data, LESSONS, first)
        export_lerobot(data, data / "exported", tell)
        width, height = rig.robot.observations["camera"].size
        tasks = call(
            "load", str(data / "exported"), [height, width], str(file_of(_BACKBONE, WEIGHTS))
        )
        ours_s, our_success = _our_time(data, seed, first_trial)
        figures = {"teach_s": ours_s, "teach_success": our_success}
        use_one_core()
        for name, size in ("act", (640, 480)), ("act_small_image", (width, height)):
            ours_ms = float(np.median(step_ms(load_model("yard"), rig.robot, drive(*size, seed))))
            figures[f"{name}_query_ms"] = call("query_ms", *size[::-1])
            figures[f"{name}_step_ratio"] = figures[f"{name}_query_ms"] / ours_ms
        names, spent = ["small", "default"], 0
        for multiple in _MULTIPLES:
            for name in names:
                samples = call("train", name, (multiple - spent) * ours_s)
                success = figures[f"act_{name}_success"] = _success(call, name, tasks, first_trial)
                tell(
                    f"ACT, {name}, at {multiple} times our time: {success:.2f} (+{samples} samples)"
                )
            names, spent = [max(names, key=lambda one: figures[f"act_{one}_success"])], multiple
            if figures[f"act_{names[0]}_success"] >= ENOUGH:
                break
    is_there = figures[f"act_{names[0]}_success"] >= ENOUGH
    # It got there at some time after the check before, which is all that can be claimed.
    ratio = [0, *_MULTIPLES][_MULTIPLES.index(spent)] if is_there else spent
    return {
        "act_teach_ratio": ratio * (our_success >= ENOUGH),
        "act_got_there": is_there,
        **figures,
    }


def _our_time(data: Path, seed: int, first_trial: int) -> tuple[float, float]:
    """Of the shortest training that is good enough, with its reading and its calibration."""
    threads = torch.get_num_threads()
    for steps in OUR_STEPS:
        torch.set_num_threads(threads)
        started = time.perf_counter()
        model = train(*load_episodes(data, tell), Recipe(seed=seed, steps=steps, device="cpu"))
        seconds = time.perf_counter() - started
        torch.set_num_threads(1)
        success = float(
            np.mean([run.success for run in trials(model, first_trial, LAYOUTS, False)])
        )
        tell(f"ours, after {steps} steps in {seconds:.0f} s: {success:.2f}")
        if success >= ENOUGH:
            break
    return seconds, success


def _success(call: Callable[..., Any], name: str, tasks: list[str], first: int) -> float:
    """ACT cannot say "done", so it is enough that it once stands at the thing, unharmed."""
    going, arrived = [], 0
    for seed in range(first, first + LAYOUTS):
        world, target = Yard(), TAUGHT_TARGETS[seed % len(TAUGHT_TARGETS)]
        going.append((world, target, world.reset(seed=seed, options={"target": target})[0]))
    for _ in range(round(TIME_LIMIT_S / STEP_S)):
        if not going:
            break
        pictures = np.array([seen["camera"] for *_, seen in going])
        states = [seen["odometry"].tolist() for *_, seen in going]
        commands = [tasks.index(f"go to the {target}") for _, target, _ in going]
        actions = call(
            "act", name, base64.b64encode(pictures).decode(), pictures.shape, states, commands
        )
        moved = [
            (w, t, w.step(np.array(a))[0]) for (w, t, _), a in zip(going, actions, strict=True)
        ]
        unharmed = [one for one in moved if not one[0].collided]
        going = [one for one in unharmed if one[0].at() != one[1]]
        arrived += len(unharmed) - len(going)
    return arrived / LAYOUTS
