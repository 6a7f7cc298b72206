"""What the benchmarks of procedure cloning share: three seeds, the baselines, and two cores."""

import multiprocessing
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from statistics import fmean
from typing import Any, TypeVar

from lcil_ros.benchmarks.yard import use_one_core
from lcil_ros.episodes.episode import Episode
from lcil_ros.policies.model import Model
from lcil_ros.policies.presets import PROCEDURE
from lcil_ros.procedures import Steps
from lcil_ros.robot.spec import Robot
from lcil_ros.training.recipe import Recipe
from lcil_ros.training.trainer import train

BASELINES = ["bc", "augmented_bc", "auxiliary_bc"]
_Result = TypeVar("_Result")


def three_seeds(seed: int) -> range:
    """Those below 100 were used in tuning."""
    return range(100 + 3 * seed, 103 + 3 * seed)


def on_two_cores(work: Callable[..., _Result], cases: Iterable[Sequence[Any]]) -> list[_Result]:
    """Each case is the arguments of one call, which has a core to itself."""
    # NumPy's own threads would spin on the other worker's core.
    os.environ["OMP_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn"), use_one_core) as pool:
        return list(pool.map(work, *zip(*cases, strict=True)))


def means_by_method(methods: list[str], results: list[dict[str, float]]) -> dict[str, float]:
    """From each method's results on each seed, in turn. A baseline's keys begin with its name."""
    figures, seeds = dict[str, float](), len(results) // len(methods)
    for at, method in enumerate(methods):
        own, prefix = results[seeds * at :][:seeds], "" if method == PROCEDURE else f"{method}_"
        figures |= {prefix + key: fmean(one[key] for one in own) for key in own[0]}
    return figures


def trained(
    method: str,
    robot: Robot,
    takes: list[Episode],
    varied: Callable[[], list[Episode]],
    recipe: Recipe,
) -> Model:
    """Every baseline has the network, the trainer and the gradient steps of the clone.

    Plain cloning is shown one step without numbers, which tells it nothing.
    """
    takes = varied() if method == "augmented_bc" else takes
    if method in ("bc", "augmented_bc"):
        takes = [replace(one, steps=(Steps(("act",)),) * len(one)) for one in takes]
    return train(robot, takes, replace(recipe, policy=PROCEDURE, auxiliary=method != PROCEDURE))
