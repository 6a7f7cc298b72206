"""Trains the demonstrators in models/demonstrators by Augmented Random Search (Mania et al., 2018).

Each context's search starts from the default context's result, so that they share a gait.
"""

import math
from dataclasses import dataclass, replace

import gymnasium
import numpy as np

from lcil_ros.core import Array
from lcil_ros.progress import tell
from lcil_ros.worlds.contexts.bodies import FAMILIES, make_body
from lcil_ros.worlds.contexts.demonstrators import Linear, save_demonstrators

_STEP_SIZE = 0.02


@dataclass(frozen=True)
class Search:
    """A trial ends past `max_pitch` (radians), or the cheetah would learn to run on its back."""

    first_rounds: int
    later_rounds: int
    directions: int
    steps: int
    noise: float
    max_pitch: float = math.inf


SEARCHES = {
    "cheetah": Search(250, 50, directions=12, steps=500, noise=0.03, max_pitch=0.9),
    "swimmer": Search(60, 25, directions=6, steps=1000, noise=0.1),
}


def trial(world: gymnasium.Env, policy: Linear, search: Search, seed: int) -> tuple[float, Array]:
    """The return, and the observations (steps, n)."""
    seen, earned = [world.reset(seed=seed)[0]], 0.0
    while len(seen) <= search.steps and abs(seen[-1][1]) < search.max_pitch:
        observation, reward, *_ = world.step(policy(seen[-1]))
        seen.append(observation)
        earned += float(reward)
    return earned, np.array(seen)


def improve(world: gymnasium.Env, start: Linear | None, search: Search, seed: int) -> Linear:
    """From scratch, the search also learns how to standardise the observation."""
    rng = np.random.default_rng(seed)
    fields, width = len(world.action_space.sample()), len(world.reset(seed=0)[0])
    policy = start or Linear(np.zeros((fields, width)), np.zeros(width), np.ones(width))
    moments = np.zeros((3, width))
    for _ in range(search.later_rounds if start else search.first_rounds):
        directions = rng.standard_normal((search.directions, fields, width))
        returns = np.zeros((search.directions, 2))
        for at, direction in enumerate(directions):
            layout = int(rng.integers(2**30))
            for side, sign in enumerate((1, -1)):
                tried = replace(policy, weights=policy.weights + sign * search.noise * direction)
                returns[at, side], seen = trial(world, tried, search, layout)
                moments += [(seen**power).sum(axis=0) for power in range(3)]
        best = np.argsort(-returns.max(axis=1))[: search.directions // 2]
        slope = np.tensordot(returns[best, 0] - returns[best, 1], directions[best], 1) / len(best)
        policy = replace(policy, weights=policy.weights + _STEP_SIZE * slope / returns[best].std())
        if not start:
            mean, square = moments[1:] / moments[0]
            policy = replace(policy, mean=mean, deviation=np.sqrt(square - mean**2))
    return policy


def main() -> None:
    for family, search in SEARCHES.items():
        found: list[Linear] = []
        for index in range(len(FAMILIES[family].contexts)):
            world = make_body(family, index)
            found.append(improve(world, found[0] if found else None, search, index))
            earned = [
                trial(world, one, replace(search, steps=1000), 0)[0]
                for one in (found[0], found[-1])
            ]
            tell(
                "{} {}: return {:.0f} before the search, {:.0f} after".format(
                    family, index, *earned
                )
            )
        save_demonstrators(family, found)


if __name__ == "__main__":
    main()
