"""The commands that handle data, on the usual 200 episodes and on ten times as many."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import psutil
import torch

from lcil_ros.benchmarks.speed import LCIL
from lcil_ros.benchmarks.yard import first_seeds
from lcil_ros.episodes.folder import KEPT, list_episodes
from lcil_ros.errors import LcilError
from lcil_ros.progress import tell
from lcil_ros.training.learner import Learner
from lcil_ros.training.yard_rig import LESSONS, YardRig

SIZES, _DISTINCT, _NEW = (200, 2000), 60, 5


def measure(seed: int) -> dict[str, float]:
    figures = {}
    with tempfile.TemporaryDirectory() as scratch:
        YardRig().record(Path(scratch), LESSONS[: _DISTINCT + _NEW], first_seeds(seed)[0])
        takes = list_episodes(Path(scratch))
        for size in SIZES:
            data = Path(scratch, str(size))
            _fill(data, list(islice(cycle(takes[_NEW:]), size)), "old")
            model, given = data / "model", ["--data", data]
            commands: dict[str, list[object]] = {
                "list": ["episodes", "list"],
                "export": ["export", "--format", "lerobot", "-o", data / "exported"],
                "train_start": ["train", "--out", model, "--steps", "1", "--device", "cpu"],
                "import": ["import", takes[0], "--robot", "yard", "--command", "go to the red box"],
            }
            for name, arguments in commands.items():
                figures[f"{name}_{size}_s"], figures[f"{name}_{size}_mb"] = _timed(
                    [*arguments, *given]
                )
            _fill(data, takes[1:_NEW], "new")
            figures[f"fine_tune_{size}_s"] = _fine_tuning_s(data, model)
            tell(str(figures))
    return figures


def _fill(data: Path, takes: list[Path], kind: str) -> None:
    """With links to their files, under new names."""
    for at, take in enumerate(takes):
        shutil.copytree(take, data / KEPT / f"{kind}-{at:05}", copy_function=os.link)


def _timed(arguments: list[object]) -> tuple[float, float]:
    """The seconds, and the most memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen([*LCIL, *map(str, arguments)], stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, psutil.Process(process.pid).memory_info().rss)
        time.sleep(0.02)
    if process.returncode:
        raise LcilError(f"lcil {arguments[0]} failed")
    return time.perf_counter() - started, peak / 1e6


def _fine_tuning_s(data: Path, model: Path) -> float:
    """As the learner node does it: on one core, with the old episodes read beforehand."""
    torch.set_num_threads(1)
    learner = Learner(data, model, torch.device("cpu"), tell)
    learner.prepare()
    started = time.perf_counter()
    learner.learn(learner.waiting())
    return time.perf_counter() - started
