"""The house as a Gymnasium environment: the yard's robot and camera, indoors."""

import math
from typing import Any

import numpy as np

from lcil_ros.worlds.house.plan import ROOM_M, ROOMS, Pair, Plan, centre, room_at
from lcil_ros.worlds.house.walls import IndoorCamera, Walls
from lcil_ros.worlds.yard.scene import ROBOT_RADIUS, Pose, Sighting, Thing, sightings
from lcil_ros.worlds.yard.world import Yard

_START_GAP_M = 0.35


class House(Yard):
    """`layout` fixes the house. A reset's seed chooses the light and where the robot starts.

    `reset` takes the option `room`, an index of ROOMS, to start in. Every door is then open.
    """

    def __init__(self, layout: int = 0, width: int = 160, height: int = 120) -> None:
        super().__init__(width, height)
        rng = np.random.default_rng([layout, 7])
        self.layout, self.plan = layout, Plan.sample(rng)
        self.walls = Walls(self.plan, rng)
        self._camera = camera = IndoorCamera(width, height)
        camera.walls, camera.floors = self.walls, self.plan.floors.astype(np.float32)

    @property
    def place(self) -> complex:
        return complex(self.pose.x, self.pose.y)

    @property
    def room(self) -> int:
        return int(room_at(self.place))

    def close_doors(self, doors: tuple[Pair, ...]) -> None:
        """Has just these closed."""
        self.closed = doors
        self.walls.close(doors)

    def gap(self, pose: Pose) -> float:
        return min(super().gap(pose), self.walls.distance(complex(pose.x, pose.y)) - ROBOT_RADIUS)

    def free_place(self, room: int, gap_m: float, rng: np.random.Generator) -> complex:
        while True:
            place = centre(room) + complex(*rng.uniform(-ROOM_M / 2, ROOM_M / 2, 2))
            if self.gap(Pose(place.real, place.imag, 0)) > gap_m:
                return place

    def at(self) -> str:
        """The thing that the robot has stopped at, or else its room."""
        return super().at() or (ROOMS[self.room] if np.abs(self.speeds).max() < 0.05 else "")

    def sightings(self) -> list[Sighting]:
        return sightings(self.things[self.room : self.room + 1], self.pose)

    def _arrange(self, options: dict[str, Any]) -> list[Thing]:
        self.close_doors(())
        return list(self.plan.things)

    def _start(self, options: dict[str, Any]) -> Pose:
        rng = self.np_random
        place = self.free_place(options.get("room", rng.integers(len(ROOMS))), _START_GAP_M, rng)
        return Pose(place.real, place.imag, rng.uniform(-math.pi, math.pi))
