"""Tree search on MinAtar, cloned from plain games, and run in sticky ones that speed up."""

from dataclasses import replace
from functools import partial
from itertools import count, product

import numpy as np

from lcil_ros.benchmarks.cloning import BASELINES, on_two_cores, three_seeds, trained
from lcil_ros.control.controller import Controller
from lcil_ros.core import Frame
from lcil_ros.episodes.episode import Episode
from lcil_ros.experts.tree_search import TreeSearch
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.policies.presets import PROCEDURE
from lcil_ros.procedures import Steps
from lcil_ros.progress import tell
from lcil_ros.training.recipe import Recipe
from lcil_ros.worlds.games import GAMES, KEYS, Game

TICKS, STEPS, TRIALS, EXPERT_TRIALS, MAX_TICKS = 10_000, 500, 20, 6, 300
_COMMAND, _TAKE_TICKS = "play", 150
# In this share of the ticks a random key is pressed, so that the takes also show how to recover.
_SLIPS, _DROPPED, _COPIES = 0.1, 0.1, 2


def measure(seed: int) -> dict[str, float]:
    seeds, methods = three_seeds(seed), [PROCEDURE, *BASELINES]
    # The slowest games first, so that both cores are busy to the end.
    games = GAMES[::-1]
    taken = on_two_cores(demonstrations, product(games, seeds[:1]))
    experts = on_two_cores(expert_return, product(games, seeds[:1]))
    cases = [
        (*game, *rest)
        for game in zip(games, taken, strict=True)
        for rest in product(methods, seeds)
    ]
    results = np.reshape(on_two_cores(trial, cases), (len(games), len(methods), len(seeds)))
    returns, figures = results.mean(axis=2), dict[str, float]()
    for game, own, expert in zip(games, returns, experts, strict=True):
        figures |= {
            f"{game}_{method}": float(one) for method, one in zip(methods, own, strict=True)
        }
        figures[f"{game}_expert"] = expert
    won = int((returns[:, 0] > returns[:, 1:].max(axis=1)).sum())
    return {"games_won": won, **figures}


def demonstrations(name: str, seed: int) -> list[Episode]:
    game, rng, takes = Game(name, hard=False), np.random.default_rng(seed), list[Episode]()
    names, presses = tuple(KEYS[key] for key in game.keys), np.eye(len(game.keys))
    for layout in count(10_000 * seed):
        if sum(map(len, takes)) >= TICKS:
            break
        game.reset(layout)
        expert, grids, steps = TreeSearch(game, layout), [], list[Steps]()
        while len(steps) < _TAKE_TICKS and not game.is_over:
            grids.append(game.observe()["grid"])
            steps.append(Steps(names, worths := expert.worths()))
            game.step(rng.random(len(names)) if rng.random() < _SLIPS else worths)
        actions = presses[[one.numbers.argmax() for one in steps]]
        seen, held = {"grid": np.array(grids)}, np.vstack([0 * actions[:1], actions[:-1]])
        shown = np.ones(len(steps), bool)
        takes.append(
            Episode(f"{layout}", (_COMMAND,), seen, held, actions, shown, False, steps=tuple(steps))
        )
    return takes


def expert_return(name: str, seed: int) -> float:
    game, scores = Game(name, hard=True), []
    for layout in _layouts(seed)[:EXPERT_TRIALS]:
        game.reset(layout)
        expert = TreeSearch(game, layout)
        for _ in range(MAX_TICKS):
            if not game.is_over:
                game.step(expert.worths())
        scores.append(game.score)
    return float(np.mean(scores))


def trial(name: str, takes: list[Episode], method: str, seed: int) -> float:
    """The mean return through the control step, with asking off."""
    game = Game(name, hard=True)
    robot, recipe = game.robot, Recipe(seed=seed, steps=STEPS, chunks=False)
    model = trained(method, robot, takes, partial(thinned, takes, seed), recipe)
    policy, scores = ImitationPolicy(model), []
    # A game has no time limit but the benchmark's own.
    playing = [replace(policy.instruction(_COMMAND, 0), time_limit_s=np.inf)]
    for layout in _layouts(seed):
        game.reset(layout)
        controller = Controller(robot, policy)
        step = controller.order(_COMMAND, 0.0, playing)
        for tick in range(1, 1 + MAX_TICKS):
            if game.is_over or step.outcome is not None:
                break
            step = controller.tick(Frame(game.observe()), tick / robot.rate_hz)
            game.step(controller.held)
        scores.append(game.score)
    tell(f"{name}, {method}, seed {seed}: {np.mean(scores):.1f}")
    return float(np.mean(scores))


def thinned(takes: list[Episode], seed: int) -> list[Episode]:
    """Copies that each lack some of the things. A shift would change the best key."""
    rng, copies = np.random.default_rng(seed), list(takes)
    for copy, take in product(range(_COPIES), takes):
        grids = take.observations["grid"]
        seen = {"grid": grids * (rng.random(grids.shape) > _DROPPED)}
        copies.append(replace(take, name=f"{take.name}-{copy}", observations=seen))
    return copies


def _layouts(seed: int) -> range:
    return range(10_000 * seed + 5000, 10_000 * seed + 5000 + TRIALS)
