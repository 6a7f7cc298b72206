"""A maze of square blocks, its map, and a base whose wheels lag and slip a little."""

import cmath
from typing import Any

import numpy as np

from lcil_ros.core import Array
from lcil_ros.robot.maps import MAP_TYPE
from lcil_ros.robot.messages import MessageTypes, stamp_fields
from lcil_ros.worlds.yard.topics import ODOMETRY

SIZE, BLOCK_M, RADIUS_M, STEP_S = 16, 0.6, 0.15, 0.1
CELLS_PER_BLOCK = 6
_LAG_S, _SLIP, _POSE_NOISE = 0.15, 0.05, 0.003


def carve(size: int, rng: np.random.Generator) -> Array:
    """bool (size, size) walls, with one way between any two free cells, by backtracking."""
    walls, rooms = np.ones((size, size), bool), (size - 1) // 2
    trail = [tuple((1 + 2 * rng.integers(rooms, size=2)).tolist())]
    while trail:
        row, column = trail[-1]
        walls[row, column] = False
        around = [(row, column + 2), (row, column - 2), (row + 2, column), (row - 2, column)]
        closed = [one for one in around if min(one) > 0 and max(one) < 2 * rooms and walls[one]]
        if not closed:
            trail.pop()
            continue
        trail.append(closed[rng.integers(len(closed))])
        walls[(row + trail[-1][0]) // 2, (column + trail[-1][1]) // 2] = False
    return walls


class Maze:
    """Points are complex numbers in the map's frame. `origin` is x, y and heading of its corner.

    The robot starts in the first free block. It stops for good at a wall.
    """

    def reset(self, seed: int, size: int = SIZE, origin: tuple[float, ...] = (0, 0, 0)) -> None:
        self._rng = np.random.default_rng(seed)
        self.walls, self.origin = carve(size, self._rng), origin
        self._block = cmath.rect(BLOCK_M, origin[2])
        self.here, self.heading = self.middle((1, 1)), float(origin[2])
        self.collided, self._speeds = False, np.zeros(2)

    def middle(self, block: Any) -> complex:
        """Of the block at a row and a column."""
        return complex(*self.origin[:2]) + self._block * complex(block[1] + 0.5, block[0] + 0.5)

    def step(self, command: Array) -> tuple[None, float, bool, bool, dict[str, Any]]:
        self._speeds += (command - self._speeds) * STEP_S / max(_LAG_S, STEP_S)
        ahead, turn = STEP_S * self._speeds * self._rng.normal(1, _SLIP, 2) * (not self.collided)
        self.here += cmath.rect(ahead, self.heading + turn / 2)
        self.heading += turn
        local = (self.here - complex(*self.origin[:2])) / self._block
        gaps = (np.abs(np.argwhere(self.walls) + 0.5 - [local.imag, local.real]) - 0.5).clip(0)
        self.collided |= bool(np.hypot(*gaps.T).min() * BLOCK_M < RADIUS_M)
        return None, 0.0, self.collided, False, {"collided": self.collided}

    def messages(self, now: float, types: MessageTypes) -> dict[str, bytes]:
        pose = self._rng.normal([self.here.real, self.here.imag, self.heading], _POSE_NOISE)
        speeds = {"twist.twist.linear.x": self._speeds[0], "twist.twist.angular.z": self._speeds[1]}
        header = {"header.frame_id": "map", **stamp_fields("header.stamp", now)}
        return {"odometry": types.encode(ODOMETRY, header | speeds | _pose("pose.pose", *pose))}

    def map_message(self, types: MessageTypes) -> bytes:
        cells = np.kron(100 * self.walls, np.ones((CELLS_PER_BLOCK,) * 2)).astype(np.int8)
        size = {"info.width": len(cells), "info.height": len(cells)}
        values = {"header.frame_id": "map", "info.resolution": BLOCK_M / CELLS_PER_BLOCK, **size}
        return types.encode(
            MAP_TYPE, values | _pose("info.origin", *self.origin) | {"data": cells.ravel()}
        )

    def close(self) -> None:
        pass


def _pose(path: str, x: float, y: float, heading: float) -> dict[str, Any]:
    turn, parts = (
        cmath.rect(1, heading / 2),
        ["position.x", "position.y", "orientation.z", "orientation.w"],
    )
    values = map(float, (x, y, turn.imag, turn.real))
    return {f"{path}.{part}": value for part, value in zip(parts, values, strict=True)}
