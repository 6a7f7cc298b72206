"""A map as a round robot meets it: where its centre may be, and how near the walls are."""

import math

import cv2
import numpy as np

from lcil_ros.core import Array, GridMap
from lcil_ros.policies.search.flood import Cell
from lcil_ros.robot.maps import MapSettings

OCCUPIED_FROM = 50
# Lines are checked at points this far apart.
_SPACING_M = 0.04


class Floor:
    """Points are complex numbers in the map's frame, in metres. All outside the map is solid.

    Only the part that has free cells is kept. `blocked` (rows, columns) marks the cells whose
    middle is within the radius and the margin of a solid one.
    """

    def __init__(self, grid: GridMap, settings: MapSettings) -> None:
        self.grid, self.resolution = grid, grid.resolution
        self.radius, self.reach = settings.radius_m, settings.radius_m + settings.margin_m
        free = grid.occupancy < OCCUPIED_FROM
        if settings.unknown == "blocked":
            free &= grid.occupancy >= 0
        left, top, width, height = cv2.boundingRect(free.view(np.uint8))
        self._solid = ~np.pad(free[top : top + height, left : left + width], 1)
        self.heading = grid.origin[2]
        self._cell = grid.resolution * np.exp(1j * self.heading)
        self.corner = complex(*grid.origin[:2]) + self._cell * complex(left - 1, top - 1)
        square = np.ones((3, 3), np.uint8)
        self._rim = self._solid & (cv2.erode(self._solid.view(np.uint8), square) == 0)
        # The nearest point of a square, from a cell's middle, lies on a lattice of half cells.
        lattice = np.ones([2 * side + 1 for side in self._solid.shape], np.uint8)
        lattice[1::2, 1::2] = ~self._solid
        halves = cv2.distanceTransform(cv2.erode(lattice, square), cv2.DIST_L2, 0)
        self.blocked = halves[1::2, 1::2] * (grid.resolution / 2) < self.reach - 1e-6

    def points(self, cells: Array) -> Array:
        """(n,): the middles of (n, 2) rows and columns."""
        return np.asarray(self.corner + self._cell * (cells @ [1j, 1] + 0.5 + 0.5j))

    def clearances(self, points: Array) -> Array:
        """The distance of each from the nearest solid cell, or `reach` if that is less."""
        local = (points.ravel() - self.corner) / self._cell
        places, slack = np.column_stack([local.imag, local.real]), self.reach / self.resolution + 1
        last = np.array(self._solid.shape) - 1
        low, high = (
            ends.clip(0, last).astype(int)
            for ends in (places.min(0) - slack, places.max(0) + slack)
        )
        rows, columns = np.nonzero(self._rim[low[0] : high[0] + 1, low[1] : high[1] + 1])
        squares = sum(
            (np.abs(places[:, axis, None] - (cells + low[axis] + 0.5)) - 0.5).clip(0) ** 2
            for axis, cells in enumerate((rows, columns))
        )
        metres = self.resolution * np.sqrt(np.min(squares, axis=1, initial=np.inf))
        metres[self._solid[tuple(places.clip(0, last).astype(int).T)]] = 0
        return np.asarray(metres.clip(max=self.reach).reshape(points.shape))

    def clear_shares(self, start: complex, ends: Array, least: float) -> Array:
        """(ends,): how much of the straight line to each has a clearance of `least`."""
        count = 1 + math.ceil(np.abs(ends - start).max() / min(_SPACING_M, self.radius / 2))
        lines = start + (ends - start)[:, None] * np.linspace(0, 1, count + 1)[1:]
        return np.asarray((self.clearances(lines) >= max(least, 1e-6)).cumprod(axis=1).mean(axis=1))

    def clearance(self, point: complex) -> float:
        return float(self.clearances(np.array([point]))[0])

    def entry(self, point: complex) -> Cell | None:
        """The nearest free cell that a point beside it leads to, without nearing a wall."""
        local, span = (point - self.corner) / self._cell, self.reach / self.resolution + 2
        middle = np.array([local.imag, local.real])
        low, high = (
            (middle + side).clip(0, self.blocked.shape).astype(int) for side in (-span, span)
        )
        cells = np.argwhere(~self.blocked[low[0] : high[0], low[1] : high[1]]) + low
        if not (len(cells) and (here := self.clearance(point))):
            return None
        cells = cells[np.abs(self.points(cells) - point).argsort()[:8]]
        is_open = self.clear_shares(point, self.points(cells), min(here, self.radius) - 1e-4) == 1
        return tuple(cells[is_open][0].tolist()) if is_open.any() else None

    def is_free(self, points: Array) -> bool:
        """Whether no point is in a blocked cell."""
        local = (points - self.corner) / self._cell
        places = np.column_stack([local.imag, local.real]).clip(0, np.array(self._solid.shape) - 1)
        return not self.blocked[tuple(places.astype(int).T)].any()
