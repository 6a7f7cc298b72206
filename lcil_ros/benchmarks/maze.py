"""A breadth-first search, cloned from five small mazes, in larger ones and under a robot."""

import math
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from lcil_ros.benchmarks.cloning import BASELINES, means_by_method, on_two_cores, three_seeds
from lcil_ros.benchmarks.maze_baselines import TIED, train_mover
from lcil_ros.benchmarks.yard import use_one_core
from lcil_ros.core import Array, GridMap, Outcome, PoseGoal
from lcil_ros.episodes.episode import Episode
from lcil_ros.experts.maze import breadth_first, path_in
from lcil_ros.experts.rig import Rig
from lcil_ros.language.places import GIVEN_POSE
from lcil_ros.nodes.isolation import isolate
from lcil_ros.nodes.processes import NodeProcesses, require_ros
from lcil_ros.policies.parts import Parts
from lcil_ros.policies.presets import PROCEDURE
from lcil_ros.policies.search.flood import Cell, Flood
from lcil_ros.policies.search.floor import Floor
from lcil_ros.policies.search.pilot import Pilot
from lcil_ros.procedures import BLOCKED, GOAL, MOVES, Search
from lcil_ros.progress import tell
from lcil_ros.robot.robot_file import load_robot
from lcil_ros.training.parts import train_parts
from lcil_ros.training.recipe import Recipe
from lcil_ros.training.search import STEPS
from lcil_ros.worlds.maze.world import BLOCK_M, Maze, carve

MAZES, SEARCHES_PER_MAZE, SIZES, TRIALS, ROBOT_TRIALS = 5, 4, (16, 32, 64), 100, 30
_ARRIVED_M, _MAX_TICKS = 0.15, 6000


def measure(seed: int) -> dict[str, float]:
    require_ros()
    seeds, methods = three_seeds(seed), [TIED, *BASELINES, PROCEDURE]
    started = time.perf_counter()
    parts = cloned(seeds[0])
    figures = {"train_s": time.perf_counter() - started}
    results = on_two_cores(trial, product(methods, seeds))
    figures |= means_by_method(methods, results)
    use_one_core()
    figures |= plan_times(parts, 64, 50, seeds[0]) | plan_times(parts, 512, 5, seeds[0])
    return figures | {"nodes_success": _through_nodes(parts, seeds[0])}


def solved(walls: Array, rng: np.random.Generator) -> Search:
    """The expert's search to a random goal, with its path from a random start."""
    start, goal = ((int(y), int(x)) for y, x in rng.permutation(np.argwhere(~walls))[:2])
    search = breadth_first(walls, goal)
    return replace(search, path=path_in(search, start)[:, ::-1])


def lessons(seed: int) -> list[Search]:
    rng = np.random.default_rng([seed, 0])
    mazes = [carve(SIZES[0], rng) for _ in range(MAZES)]
    return [solved(walls, rng) for walls in mazes for _ in range(SEARCHES_PER_MAZE)]


def cloned(seed: int) -> Parts:
    still, shown = np.zeros((1, 2)), np.ones(1, bool)
    takes = [
        Episode(str(at), (GIVEN_POSE,), {}, still, still, shown, searches=(search,))
        for at, search in enumerate(lessons(seed))
    ]
    return train_parts(load_robot("maze"), takes, Recipe(PROCEDURE, seed))


def trial(method: str, seed: int) -> dict[str, float]:
    figures = {}
    if method == PROCEDURE:
        parts = cloned(seed)
        figures["robot_success"] = robot_success(parts, seed)
        assert parts.search
        table = parts.search.network.table()
    else:
        mover = train_mover(method, lessons(seed), STEPS, seed)

    def moves(search: Search) -> Array:
        if method != PROCEDURE:
            return mover.moves(search, len(search.path) + 2)
        flood = Flood(table, search.cells == BLOCKED, _cell(search, -1))
        flood.spread_to(_cell(search, 0))
        return flood.cells

    for size in SIZES:
        rng = np.random.default_rng([seed, size])
        unseen = [solved(carve(size, rng), rng) for _ in range(TRIALS)]
        figures[f"success_{size}"] = _success(unseen, moves)
    figures["success_shown"] = _success(lessons(seed), moves)
    tell(f"{method}, seed {seed}: {figures}")
    return figures


def _cell(search: Search, at: int) -> Cell:
    return int(search.path[at, 1]), int(search.path[at, 0])


def _success(mazes: list[Search], moves: Callable[[Search], Array]) -> float:
    """The share in which the moves lead from the start to the goal, and into no wall."""
    arrived = 0
    for maze in mazes:
        (row, column), chosen = _cell(maze, 0), moves(maze)
        for _ in range(maze.cells.size):
            if maze.cells[row, column] in (BLOCKED, GOAL) or chosen[row, column] not in MOVES:
                break
            row, column = np.add((row, column), MOVES[chosen[row, column]])
        arrived += maze.cells[row, column] == GOAL
    return float(arrived / len(mazes))


def robot_success(parts: Parts, seed: int) -> float:
    """Done at the goal, without a collision, on maps whose origins are moved and turned."""
    assert parts.search
    rig, rng = Rig(load_robot("maze"), Maze(), _MAX_TICKS), np.random.default_rng([seed, 1])
    world, pilot, arrived = rig.world, Pilot(parts.search, rig.robot), 0
    for at in range(ROBOT_TRIALS):
        world.reset(1000 * seed + at, origin=tuple(rng.uniform(-3, 3, 3)))
        places = map(world.middle, rng.permutation(np.argwhere(~world.walls))[:2])
        world.here, goal = (place + complex(*rng.uniform(-0.07, 0.07, 2)) for place in places)
        world.heading, facing = rng.uniform(-math.pi, math.pi, 2)
        going = pilot.to_pose(PoseGoal(np.array([goal.real, goal.imag, facing]), "map"))
        is_done = rig.run(pilot, None, GIVEN_POSE, [going]).outcome is Outcome.DONE
        arrived += is_done and not world.collided and abs(world.here - goal) < _ARRIVED_M
    return arrived / ROBOT_TRIALS


def plan_times(parts: Parts, size: int, count: int, seed: int) -> dict[str, float]:
    """From a new map to a path, between opposite corners of a maze with one cell to a block."""
    settings = load_robot("maze").map
    assert parts.search and settings
    table, rng, times = parts.search.network.table(), np.random.default_rng([seed, 2]), []
    for _ in range(count):
        grid = GridMap(100 * carve(size, rng).astype(np.int8), BLOCK_M, (0, 0, 0), "map")
        started = time.perf_counter()
        floor = Floor(grid, settings)
        start, goal = (floor.entry(BLOCK_M * at * (1 + 1j)) for at in (1.5, size - 2.5))
        assert start and goal
        flood = Flood(table, floor.blocked, goal)
        flood.spread_to(start)
        assert flood.path_from(start) is not None
        times.append(1000 * (time.perf_counter() - started))
    return {f"plan_{size}_ms": float(np.median(times)), f"plan_{size}_max_ms": max(times)}


def _through_nodes(parts: Parts, seed: int) -> float:
    """To the far corner, with the real control node and simulator, in real time."""
    isolate()
    from nav_msgs.msg import Odometry

    from lcil_ros.msg import WorldState
    from lcil_ros.nodes import graph
    from lcil_ros.nodes.client import Operator
    from lcil_ros.nodes.goal_client import go_to_pose

    scratch, corner = tempfile.TemporaryDirectory(), BLOCK_M * (SIZES[0] - 2.5)
    with scratch, NodeProcesses() as nodes, Operator(check=nodes.check) as operator:
        parts.save(folder := Path(scratch.name, "model"))
        nodes.start("control", robot="maze", model=folder, data=scratch.name)
        nodes.start("simulator", world="maze", seed=seed)
        states, poses = (
            operator.listen(WorldState, graph.WORLD_STATE),
            operator.listen(Odometry, "odom"),
        )
        operator.wait(lambda: operator.statuses and states, "the nodes", 120)
        operator.pause(1.0)
        is_done = go_to_pose(operator, corner, corner, 0.0)[0] is Outcome.DONE
    at = poses[-1].pose.pose.position
    return float(
        is_done
        and not states[-1].collided
        and math.dist((at.x, at.y), (corner, corner)) < _ARRIVED_M
    )
