"""Goes to a pose on the map: by the cloned search's path, with the follower."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lcil_ros.core import (
    SEARCH,
    Array,
    Frame,
    GridMap,
    Instruction,
    PoseGoal,
    Prediction,
    Refusal,
    Trail,
)
from lcil_ros.errors import SensorError
from lcil_ros.language.places import GIVEN_POSE
from lcil_ros.policies.search.flood import Flood
from lcil_ros.policies.search.floor import Floor
from lcil_ros.policies.search.follower import Follower
from lcil_ros.policies.search.model import SearchModel
from lcil_ros.procedures import Search
from lcil_ros.robot.maps import other_frame
from lcil_ros.robot.spec import Robot

NO_PATH = "no path: the map has no way from here to the goal"
BAD_GOAL = "no path: the goal is not on free floor, clear of the walls"
BAD_START = "no path: by the map, the robot touches a wall or has no room"
STUCK = "no progress: I cannot get on along the path"
# A tick searches for about half of its period, so that a stop never waits for a large map.
_EFFORT_PER_S, _MAX_EFFORT = 5e6, 5e5
LARGE_MAP, _MAX_DRAWN_SIDE = 1024**2, 512


class Pilot:
    """A search is kept, and taken further, for as long as the map and the goal stay the same."""

    def __init__(self, model: SearchModel, robot: Robot) -> None:
        assert robot.map
        self._robot, self._settings, self._table = robot, robot.map, model.network.table()
        self._floor: Floor | None = None
        self.flood: Flood | None = None

    def understand(self, text: str) -> Refusal:
        return Refusal("a pilot takes poses, and a `Repertoire` sentences")

    def to_pose(self, goal: PoseGoal) -> Instruction:
        """The pilot keeps its own time limit."""
        return Instruction(
            GIVEN_POSE, GIVEN_POSE, goal.pose, math.inf, part=SEARCH, frame=goal.frame
        )

    def start(self, instruction: Instruction, progress: Sequence[float] = ()) -> None:
        self._goal, self._goal_frame = instruction.condition, instruction.frame
        self._follower: Follower | None = None
        self._waited_s = 0.0

    def predict(self, frame: Frame, held: Array) -> Prediction:
        rest = Prediction(self._robot.resting(held), {}, False)
        if self._takes_long(frame.map) and (held != rest.action).any():
            return rest
        floor = self._floor_in(frame)
        assert frame.pose is not None
        here, heading = complex(*frame.pose[:2]), frame.pose[2]
        if floor.clearance(here) < floor.radius:
            return replace(rest, plea=BAD_START)
        if not (follower := self._follower):
            return self._search(floor, here, rest)
        left, command = len(follower.path), follower.command(floor, here, heading, held)
        if follower.has_arrived(heading):
            return replace(rest, done=True)
        has_got_on = len(follower.path) < left
        self._waited_s = 0.0 if has_got_on else self._waited_s + 1 / self._robot.rate_hz
        if self._waited_s > follower.slowest_s:
            return replace(rest, plea=STUCK)
        if command is None:
            self._follower = None
            return rest
        return replace(rest, action=command, route=self._trail)

    def _takes_long(self, grid: GridMap | str) -> bool:
        """Reading a large new map holds up the tick, so the robot has to stand first."""
        is_known = self._floor is not None and self._floor.grid is grid
        return not (is_known or isinstance(grid, str) or grid.occupancy.size <= LARGE_MAP)

    def _floor_in(self, frame: Frame) -> Floor:
        if isinstance(grid := frame.map, str):
            raise SensorError(grid)
        if frame.pose is None or not np.isfinite([*frame.pose, *self._goal]).all():
            raise SensorError("the robot's pose or the goal is not finite")
        if frame.pose_frame != grid.frame:
            raise SensorError("; ".join(other_frame(frame.pose_frame, grid)))
        if (its := self._goal_frame) not in ("", grid.frame):
            raise SensorError(f"the goal is in the frame '{its}', and the map in '{grid.frame}'")
        if self._floor is None or self._floor.grid is not grid:
            self._floor, self.flood = Floor(grid, self._settings), None
            # A map that is being built changes every second, and mostly not on the path.
            if self._follower and not self._is_open(self._floor, self._follower.path):
                self._follower = None
        return self._floor

    def _is_open(self, floor: Floor, path: Array) -> bool:
        return floor.is_free(path[:-1]) and floor.clearance(path[-1]) > floor.radius

    def _search(self, floor: Floor, here: complex, rest: Prediction) -> Prediction:
        """The robot rests meanwhile."""
        goal = complex(*self._goal[:2])
        if floor.clearance(goal) < floor.reach - 1e-6 or not (last := floor.entry(goal)):
            return replace(rest, plea=BAD_GOAL)
        if not (first := floor.entry(here)):
            return replace(rest, plea=BAD_START)
        if self.flood is None or self.flood.goal != last:
            self.flood = Flood(self._table, floor.blocked, last)
        if not self.flood.spread_to(first, min(_EFFORT_PER_S / self._robot.rate_hz, _MAX_EFFORT)):
            return rest
        if (cells := self.flood.path_from(first)) is None:
            return replace(rest, plea=NO_PATH, procedure=drawn(floor, self.flood, np.zeros((0, 2))))
        path = np.append(floor.points(cells), goal)
        self._follower = Follower(self._robot, path, self._goal[2])
        headings = np.append(np.angle(np.diff(path)), self._goal[2])
        self._trail = Trail(np.column_stack([path.real, path.imag, headings]), floor.grid.frame)
        return replace(rest, route=self._trail, procedure=drawn(floor, self.flood, cells))


def drawn(floor: Floor, flood: Flood, path: Array) -> Search:
    """For the operator. A large one keeps every few cells, the goal's among them."""
    every = math.ceil(max(flood.cells.shape) / _MAX_DRAWN_SIDE)
    first = np.array(flood.goal) % every
    part = (slice(first[0], None, every), slice(first[1], None, every))
    corner = floor.points(first[None] - every / 2)[0]
    origin, kept = (corner.real, corner.imag, floor.heading), (path - first)[:, ::-1] / every
    return Search(flood.cells[part], flood.rounds[part], every * floor.resolution, origin, kept)
