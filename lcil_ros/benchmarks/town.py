"""The experiments of the L-CIL paper, in closed loop too.

MC: three short routes. CC: six of the nine long ones. CA: the other three, which the models of CC
were never shown. Each is a pair of ways that were each shown, but never together. All start alike,
so a policy that is blind to the command can pass a third of any experiment at most.
"""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from scipy.stats import sem, t

from lcil_ros.control.controller import Controller
from lcil_ros.core import Array, Frame, Instruction, Outcome
from lcil_ros.episodes.episode import Episode
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.progress import tell
from lcil_ros.robot.robot_file import load_robot
from lcil_ros.robot.spec import Robot
from lcil_ros.training.calibration import replay
from lcil_ros.training.trainer import Recipe, train
from lcil_ros.worlds.town.roads import LONG_ROUTES, SHORT_ROUTES, SIDES, Route, streets
from lcil_ros.worlds.town.teacher import SENTENCES, Teacher, plain_sentence, sentence
from lcil_ros.worlds.town.world import HIGHEST, LOWEST, STEP_S, Town

SEEDS, TAUGHT, TESTED, STEPS = 5, 80, 20, 1400
# Lower seeds were used in tuning.
_FIRST_SEED = 3000
PLOT = Path("town.png")
METHODS = ["lcil", "elcil", "cil", "bc"]


@dataclass(frozen=True)
class Trial:
    """One unseen sentence: the action error on its demonstration, and the run that it gives."""

    route: Route
    error: float
    success: bool
    path: Array
    context: Array


def measure(seed: int) -> dict[str, float]:
    first = _FIRST_SEED + seed * SEEDS
    jobs = list(product(METHODS, range(first, first + SEEDS)))
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        ended = dict(zip(jobs, pool.map(experiments, *zip(*jobs, strict=True)), strict=True))
    figures: dict[str, float] = {"sentences": SENTENCES}
    for method, experiment, key in product(METHODS, ("mc", "cc", "ca"), ("success", "error")):
        runs = [found[experiment] for (name, _), found in ended.items() if name == method]
        means = [np.mean([getattr(trial, key) for trial in trials]) for trials in runs]
        name = "_".join([experiment, *([method] if method != "lcil" else []), key])
        figures[name] = float(np.mean(means))
        figures[f"{name}_interval"] = sem(means) * t.ppf(0.975, SEEDS - 1)
    _plot({method: ended[method, first] for method in METHODS})
    return figures


def experiments(method: str, seed: int) -> dict[str, list[Trial]]:
    torch.set_num_threads(1)
    rng = np.random.default_rng([seed, 4])
    unseen: list[Route] = list(zip(SIDES, rng.permutation([*SIDES]).tolist(), strict=True))
    shown = [route for route in LONG_ROUTES if route not in unseen]
    robot, found = load_robot("town"), {}
    for taught, tests in [
        (SHORT_ROUTES, {"mc": SHORT_ROUTES}),
        (shown, {"cc": shown, "ca": unseen}),
    ]:
        said = {plain_sentence(route) for route in LONG_ROUTES + SHORT_ROUTES}
        episodes = [demonstrate(route, rng, said) for route in taught for _ in range(TAUGHT)]
        recipe = Recipe(method, seed, STEPS, "cpu")
        policy = ImitationPolicy(train(robot, episodes, recipe))
        for name, routes in tests.items():
            found[name] = [
                _trial(robot, policy, route, taught, demonstrate(route, rng, said), rng)
                for route in routes
                for _ in range(TESTED)
            ]
    rates = {name: np.mean([one.success for one in trials]) for name, trials in found.items()}
    tell(f"{method}, seed {seed}: " + ", ".join(f"{name} {v:.2f}" for name, v in rates.items()))
    return found


def demonstrate(route: Route, rng: np.random.Generator, said: set[str]) -> Episode:
    """A good take, with a sentence that is not in `said`, and is then added to it."""
    while (text := sentence(route, rng)) in said:
        pass
    said.add(text)
    town, arrived = Town(), 0.0
    while not arrived:
        teacher, actions = Teacher(route, rng), list[Array]()
        poses = [town.reset(seed=int(rng.integers(2**31)), options={"target": " ".join(route)})[0]]
        while not (teacher.finished or town.collided):
            actions.append(teacher.act(town).clip(LOWEST, HIGHEST))
            pose, arrived, *_ = town.step(actions[-1])
            poses.append(pose)
    return Episode(
        f"take-{len(said)}",
        (plain_sentence(route), text),
        {"pose": np.array(poses[:-1])},
        held=np.array([0 * actions[0], *actions[:-1]]),
        actions=np.array(actions),
        shown=np.ones(len(actions), bool),
    )


def _trial(
    robot: Robot,
    policy: ImitationPolicy,
    route: Route,
    taught: list[Route],
    episode: Episode,
    rng: np.random.Generator,
) -> Trial:
    """An unseen route has no one-hot, so CIL gets that of a taught route that begins alike."""
    task = taught.index(max(taught, key=lambda one: (one == route, one[0] == route[0])))
    error = replay(policy, episode, task).error
    instruction = policy.instruction(episode.sentences[-1], task)
    success, path = drive(robot, policy, instruction, route, int(rng.integers(2**31)))
    return Trial(route, error, success, path, instruction.condition[0])


def drive(
    robot: Robot, policy: ImitationPolicy, instruction: Instruction, route: Route, seed: int
) -> tuple[bool, Array]:
    """Success is saying "done" at the route's end, having kept to it. The path is (ticks, 2)."""
    town, controller, path = Town(), Controller(robot, policy), []
    pose = town.reset(seed=seed, options={"target": " ".join(route)})[0]
    step, arrived = controller.order(instruction.text, 0.0, [instruction]), 0.0
    while step.outcome is None and not town.collided:
        path.append(town.place)
        step = controller.tick(Frame({"pose": pose}), len(path) * STEP_S)
        pose, arrived, *_ = town.step(controller.held)
    return step.outcome is Outcome.DONE and bool(arrived), np.array(path)


def _plot(methods: dict[str, dict[str, list[Trial]]]) -> None:
    figure = Figure((2.6 * len(methods), 7), layout="constrained")
    grid = figure.subplots(4, len(methods), height_ratios=[1, 1, 1, 1.5])
    for (method, found), column in zip(methods.items(), grid.T, strict=True):
        for axes, (name, trials) in zip(column, found.items(), strict=False):
            axes.plot(*streets(LONG_ROUTES).T, color="0.88", linewidth=9)
            for trial in trials:
                axes.plot(*trial.path.T, color=_colour(trial.route), linewidth=0.5)
            axes.set(title=f"{method}: {name.upper()}", aspect="equal")
        trials = found["cc"] + found["ca"]
        contexts = np.array([trial.context for trial in trials])
        centred = contexts - contexts.mean(axis=0)
        points = centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T
        for part, marker in ((slice(len(found["cc"])), "."), (slice(len(found["cc"]), None), "x")):
            colours = [_colour(trial.route) for trial in trials[part]]
            column[-1].scatter(*points[part].T, c=colours, marker=marker, s=14)
        column[-1].set(title="contexts; x is CA")
        for axes in column:
            axes.set(xticks=[], yticks=[])
    figure.savefig(PLOT, dpi=80, metadata={"Software": None})
    tell(f"The plot is {PLOT}")


def _colour(route: Route) -> str:
    return f"C{(SHORT_ROUTES if len(route) == 1 else LONG_ROUTES).index(route)}"
