"""What the benchmarks of procedure cloning share: three seeds, the baselines, and two cores."""

import multiprocessing
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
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
