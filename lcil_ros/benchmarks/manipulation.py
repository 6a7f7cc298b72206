"""A scripted arm's waypoints, cloned, with the things put outside the demonstrated area."""

import tempfile
import time
from dataclasses import replace
from functools import partial
from itertools import count, islice, product
from pathlib import Path

import numpy as np

from lcil_ros.benchmarks.cloning import (
    BASELINES,
    means_by_method,
    on_two_cores,
    three_seeds,
    trained,
)
from lcil_ros.control.asking import Alarm
from lcil_ros.core import Outcome
from lcil_ros.episodes.episode import Episode
from lcil_ros.episodes.replay import read_episode
from lcil_ros.experts.arm import SCRIPTS, Waypoints
from lcil_ros.experts.rig import Rig
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.policies.presets import PROCEDURE
from lcil_ros.progress import tell
from lcil_ros.robot.robot_file import load_robot
from lcil_ros.training.recipe import Recipe
from lcil_ros.worlds.metaworld.sentences import TAUGHT, UNSEEN
from lcil_ros.worlds.metaworld.world import Arm

TAKES, TRIALS, FAMILIAR_TRIALS, STEPS = 10, 15, 5, 1000
# Meta-World puts the things within 0.1 m of the middle.
OUTSIDE_M = (0.15, 0.3)
_MAX_TICKS, _COPIES = 300, 10
# The x of the hand, the thing and the goal in the scene. Each one's y comes next.
_PLACES = np.array([0, 3, 17])
_SHIFT_M = (0.25, 0.05)


def measure(seed: int) -> dict[str, float]:
    seeds, methods = three_seeds(seed), [PROCEDURE, *BASELINES]
    with tempfile.TemporaryDirectory() as scratch:
        taken = on_two_cores(demonstrations, [(Path(scratch), one) for one in seeds])
        cases = [(m, own, s) for m, (own, s) in product(methods, zip(taken, seeds, strict=True))]
        results = on_two_cores(trial, cases)
        expert = on_two_cores(expert_success, [(Path(scratch), one) for one in seeds])
    figures = {"expert_success": float(np.mean(expert))}
    figures |= means_by_method(methods, results)
    fewest = min(1 - figures[f"{method}_success"] for method in BASELINES)
    # A baseline that never fails counts as failing half a run, so that the ratio exists.
    fewest = max(fewest, 0.5 / (len(seeds) * len(SCRIPTS) * TRIALS))
    return {"failure_ratio": (1 - figures["success"]) / fewest, **figures}


def demonstrations(data: Path, seed: int) -> list[Path]:
    """As a person would, it discards the takes in which the expert fails."""
    rig = Rig(load_robot("metaworld"), Arm(), _MAX_TICKS)

    def take(task: str, layout: int) -> Path | None:
        rig.world.reset(layout, {"task": task})
        path = rig.record(Waypoints(), TAUGHT[task], data, f"{task}-{layout}")
        return path if rig.world.succeeded else None

    tried = (map(partial(take, task), count(1000 * seed)) for task in SCRIPTS)
    return [path for paths in tried for path in islice(filter(None, paths), TAKES)]


def layouts(seed: int, is_outside: bool) -> list[tuple[int, dict[str, object]]]:
    rng, trials = np.random.default_rng(seed), TRIALS if is_outside else FAMILIAR_TRIALS
    return [
        (1000 * seed + 500 + at, {"task": task, "aside": aside if is_outside else None})
        for task in SCRIPTS
        for at, aside in enumerate(rng.uniform(*OUTSIDE_M, trials) * rng.choice([-1, 1], trials))
    ]


def expert_success(data: Path, seed: int) -> float:
    rig, successes = Rig(load_robot("metaworld"), Arm(), _MAX_TICKS), []
    for layout, options in layouts(seed, True):
        rig.world.reset(layout, options)
        rig.record(Waypoints(), TAUGHT[rig.world.task], data, f"out-{rig.world.task}-{layout}")
        successes.append(rig.world.succeeded)
    return float(np.mean(successes))


def trial(method: str, paths: list[Path], seed: int) -> dict[str, float]:
    """Success is Meta-World's own test, met before the run ends, with asking off."""
    robot, takes = load_robot("metaworld"), [read_episode(path)[1] for path in paths]
    started = time.perf_counter()
    model = trained(
        method, robot, takes, partial(shifted, takes, seed), Recipe(seed=seed, steps=STEPS)
    )
    figures = {"train_s": time.perf_counter() - started}
    policy, rig = ImitationPolicy(model), Rig(robot, Arm(), _MAX_TICKS)

    def runs(is_outside: bool, alarm: Alarm | None) -> list[float]:
        ended = []
        for layout, options in layouts(seed, is_outside):
            rig.world.reset(layout, options)
            texts = UNSEEN[rig.world.task]
            step = rig.run(policy, alarm, texts[layout % len(texts)])
            ended.append((rig.world.succeeded, step.outcome is Outcome.ASKED))
        return list(map(float, np.mean(ended, axis=0)))

    figures |= {"success": runs(True, None)[0], "familiar_success": runs(False, None)[0]}
    if method == PROCEDURE:
        alarm = Alarm(model.calibration)
        figures |= {"asked": runs(True, alarm)[1], "familiar_asked": runs(False, alarm)[1]}
    tell(f"{method}, seed {seed}: {figures}")
    return figures


def shifted(takes: list[Episode], seed: int) -> list[Episode]:
    """Copies with the hand, the thing and the goal all moved alike, over the tested area too."""
    rng, copies = np.random.default_rng(seed), list(takes)
    for copy, take in product(range(_COPIES), takes):
        scene = take.observations["scene"].copy()
        for axis, most in enumerate(_SHIFT_M):
            scene[:, _PLACES + axis] += rng.uniform(-most, most)
        seen = take.observations | {"scene": scene}
        copies.append(replace(take, name=f"{take.name}-{copy}", observations=seen))
    return copies
