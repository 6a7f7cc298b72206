"""Feeds a search network its own output, round after round."""

import numpy as np

from lcil_ros.core import Array
from lcil_ros.policies.search.network import CROSS, DIGITS
from lcil_ros.procedures import BLOCKED, GOAL, MOVES

Cell = tuple[int, int]
# A round's fixed cost, counted in cells.
_OVERHEAD = 150


class Flood:
    """`table` is a network's. `blocked` is bool (rows, columns), and a cell is a row and a column.

    A cell can change only if its pattern has, so a round looks only around the last changes.
    """

    def __init__(self, table: Array, blocked: Array, goal: Cell) -> None:
        self._table, self.goal = table, goal
        # With two rings of wall, no pattern reaches outside.
        self._grid = np.pad(BLOCKED * blocked.astype(np.uint8), 2, constant_values=BLOCKED)
        self._cells = self._grid.ravel()
        self._rounds = np.zeros(self._grid.size, np.int32)
        self._cross = np.array([row * self._grid.shape[1] + column for row, column in CROSS])
        self._changed = np.array([self._index(goal)])
        self._cells[self._changed] = GOAL
        self.round = 0

    @property
    def cells(self) -> Array:
        return self._grid[2:-2, 2:-2]

    @property
    def rounds(self) -> Array:
        return self._rounds.reshape(self._grid.shape)[2:-2, 2:-2]

    def spread_to(self, cell: Cell | None, effort: float = np.inf) -> bool:
        """Goes on until `cell` holds a move, or nothing changes. False if the `effort` ran out.

        The effort is counted in cells, of which a core does about ten million a second.
        """
        cells, cross, digits = self._cells, self._cross, np.array(DIGITS)
        wanted = self._index(cell) if cell else 0
        while len(self._changed) and cells[wanted] < GOAL and self.round < len(cells):
            if effort <= 0:
                return False
            near = np.sort(self._changed[:, None] + cross, axis=None)
            patterns = cells[near[:, None] + cross]
            after = self._table[patterns @ digits]
            differs = after != patterns[:, 0]
            differs[1:] &= near[1:] != near[:-1]
            self._changed, self.round = near[differs], self.round + 1
            cells[self._changed], self._rounds[self._changed] = after[differs], self.round
            effort -= len(near) + _OVERHEAD
        return True

    def path_from(self, cell: Cell) -> Array | None:
        """(n, 2) cells to the goal, or None if the moves end anywhere else, or never."""
        cells, at = self._cells.data, self._index(cell)
        strides, path = dict(zip(MOVES, self._cross[1:].tolist(), strict=True)), [at]
        while cells[at] > GOAL and len(path) <= self.round:
            path.append(at := at + strides[cells[at]])
        if cells[at] != GOAL:
            return None
        return np.column_stack(np.unravel_index(path, self._grid.shape)) - 2

    def _index(self, cell: Cell) -> int:
        return int((cell[0] + 2) * self._grid.shape[1] + cell[1] + 2)
