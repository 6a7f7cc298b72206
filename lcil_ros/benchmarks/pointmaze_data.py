"""OGBench's point mazes (Park et al., 2025), and their data sets made again by its recipe."""

from functools import cache
from importlib.util import find_spec
from typing import Any

import gymnasium
import numpy as np

from lcil_ros.core import FREE_DRIVING, Array
from lcil_ros.episodes.episode import Episode
from lcil_ros.errors import LcilError

NOISE, STITCH_CELLS = 0.5, 4
Cell = tuple[int, int]


def make_maze(size: str) -> Any:
    if not find_spec("ogbench"):
        raise LcilError("this needs ogbench, which make setup installs")
    return gymnasium.make(f"ogbench:pointmaze-{size}-v0")


def regenerate(size: str, kind: str, seed: int) -> list[Episode]:
    """A noisy driver heads for the next cell of the shortest path.

    In `navigate` it gets a new goal at each one that it reaches, and never in a corridor. In
    `stitch` its one goal is four cells away.
    """
    maze, rng = make_maze(size).unwrapped, np.random.default_rng(seed)
    np.random.seed(seed)
    maze.reset(seed=seed)
    walls = maze.maze_map
    cells = [(int(i), int(j)) for i, j in np.argwhere(walls == 0)]
    corridors = ([0, 0, 1, 1], [1, 1, 0, 0])
    sides = {
        (i, j): [walls[i - 1, j], walls[i + 1, j], walls[i, j - 1], walls[i, j + 1]]
        for i, j in cells
    }
    junctions = [cell for cell in cells if sides[cell] not in corridors]

    @cache
    def oracle(cell: Cell, goal: Cell) -> tuple[Array, Array]:
        return maze.get_oracle_subgoal(maze.ij_to_xy(cell), maze.ij_to_xy(goal))

    def pick(among: list[Cell]) -> Cell:
        return among[rng.integers(len(among))]

    count, length = (
        (5000, 201) if kind == "stitch" else (500, 2001) if size == "giant" else (1000, 1001)
    )
    episodes = []
    for number in range(count):
        start = pick(cells)
        steps = oracle(start, start)[1]
        near = [cell for cell in cells if steps[cell] == STITCH_CELLS] or [start]
        goal = pick(near if kind == "stitch" else junctions)
        place = maze.reset(options={"task_info": {"init_ij": start, "goal_ij": goal}})[0]
        places, actions = np.empty((length, 2), np.float32), rng.normal(0, NOISE, (length, 2))
        for tick, action in enumerate(actions):
            way = oracle(maze.xy_to_ij(place), goal)[0] - place
            places[tick], action[:] = place, (action + way / (np.hypot(*way) + 1e-6)).clip(-1, 1)
            place, *_, info = maze.step(action)
            if info["success"] and kind == "navigate":
                maze.set_goal(goal := pick(junctions))
        held, shown = np.vstack([0 * actions[:1], actions[:-1]]), np.ones(length, bool)
        episodes.append(
            Episode(f"{number}", (FREE_DRIVING,), {"place": places}, held, actions, shown, False)
        )
    return episodes
