"""The maze's expert: a breadth-first search, and a drive along its path."""

import math
from pathlib import Path

import numpy as np

from lcil_ros.core import Array, Frame
from lcil_ros.errors import InputError
from lcil_ros.experts.protocol import Decision
from lcil_ros.experts.rig import Rig
from lcil_ros.language.places import GIVEN_POSE
from lcil_ros.policies.search.flood import Cell
from lcil_ros.policies.search.floor import Floor
from lcil_ros.policies.search.follower import Follower
from lcil_ros.procedures import BLOCKED, GOAL, MOVES, UNREACHED, Search
from lcil_ros.robot.robot_file import load_robot
from lcil_ros.worlds.maze.world import Maze

LESSONS = 5
_TRIP_M, _MAX_TICKS = 4.0, 2000


def breadth_first(blocked: Array, goal: Cell) -> Search:
    """Of two ways that are equally short, a cell takes the one whose move comes first."""
    cells = np.pad(BLOCKED * blocked.astype(np.uint8), 1, constant_values=BLOCKED)
    rounds, front = np.zeros(cells.shape, int), [(goal[0] + 1, goal[1] + 1)]
    cells[front[0]] = GOAL
    while front:
        last, front = front, []
        for move, (down, right) in MOVES.items():
            for row, column in last:
                if cells[cell := (row - down, column - right)] == UNREACHED:
                    cells[cell], rounds[cell] = move, rounds[row, column] + 1
                    front.append(cell)
    return Search(cells[1:-1, 1:-1], rounds[1:-1, 1:-1])


def path_in(search: Search, cell: Cell) -> Array:
    """(n, 2) cells from one that was reached to the goal."""
    path = [np.array(cell)]
    while (move := search.cells[tuple(path[-1])]) != GOAL:
        path.append(path[-1] + MOVES[move])
    return np.array(path)


class Searcher:
    """Chooses a goal a few metres along the corridors, and shows its search from there."""

    def __init__(self) -> None:
        self._robot = load_robot("maze")
        self._follower: Follower | None = None

    def decide(self, command: str, frame: Frame) -> Decision:
        assert frame.pose is not None
        here, heading = complex(*frame.pose[:2]), frame.pose[2]
        search = None if self._follower else self._plan(frame, here)
        assert self._follower
        speeds = self._follower.command(self._floor, here, heading, np.zeros(2))
        if speeds is None:
            raise InputError("the robot has left its path")
        return Decision({"base": speeds}, search, self._follower.has_arrived(heading))

    def _plan(self, frame: Frame, here: complex) -> Search:
        if isinstance(frame.map, str):
            raise InputError(frame.map)
        assert self._robot.map
        floor = self._floor = Floor(frame.map, self._robot.map)
        if not (first := floor.entry(here)):
            raise InputError("the robot is not on free floor")
        metres = breadth_first(floor.blocked, first).rounds * floor.resolution
        row, column = np.unravel_index(np.abs(metres - _TRIP_M).argmin(), metres.shape)
        search = breadth_first(floor.blocked, (int(row), int(column)))
        path = floor.points(path_in(search, first))
        self._follower = Follower(self._robot, path, math.pi / 2)
        return search


def record_lessons(data: Path, first_seed: int) -> None:
    """One take in each of five mazes."""
    rig = Rig(load_robot("maze"), Maze(), _MAX_TICKS)
    for seed in range(first_seed, first_seed + LESSONS):
        rig.world.reset(seed)
        rig.record(Searcher(), [GIVEN_POSE], data, f"maze-{seed:010}")
