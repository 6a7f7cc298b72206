"""The small CNN against a frozen DINOv2 in the yard, under other light and textures."""

import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from lcil_ros.benchmarks.yard import first_seeds, trials, use_one_core
from lcil_ros.episodes.replay import load_episodes
from lcil_ros.policies.backbone import BACKBONES
from lcil_ros.progress import tell, track, training_progress
from lcil_ros.training.trainer import Recipe, train
from lcil_ros.training.yard_rig import LESSONS, YardRig

CONDITIONS = {
    "familiar": [""],
    "light": ["darkness", "warm_light", "bright_light", "dark_corners"],
    "texture": ["new_floor", "rough_floor", "overcast_sky", "grainy_camera"],
}
LAYOUTS = 48


def measure(seed: int) -> dict[str, float]:
    figures, threads = {}, torch.get_num_threads()
    with tempfile.TemporaryDirectory() as scratch:
        YardRig().record(Path(scratch), track(LESSONS, "Demonstrating"), first_seeds(seed)[0])
        robot, episodes = load_episodes(Path(scratch), tell)
    for vision in BACKBONES:
        torch.set_num_threads(threads)
        started = time.perf_counter()
        with training_progress(f"Training {vision}") as progress:
            model = train(robot, episodes, Recipe(seed=seed, vision=vision), progress)
        figures[f"{vision}_train_s"] = time.perf_counter() - started
        use_one_core()
        for condition, changes in CONDITIONS.items():
            each = LAYOUTS // len(changes)
            runs = [
                run
                for at, change in enumerate(changes)
                for run in trials(
                    model, first_seeds(seed)[1] + at * each, each, False, YardRig(change=change)
                )
            ]
            figures[f"{vision}_{condition}"] = float(np.mean([run.success for run in runs]))
        seconds = np.concatenate([run.tick_seconds for run in runs])
        figures[f"{vision}_step_p50_ms"] = 1000 * float(np.median(seconds))
    return figures
