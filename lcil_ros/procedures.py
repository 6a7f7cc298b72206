"""The two kinds of working that an expert can show, and that a policy can clone."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lcil_ros.errors import InputError

MAX_STEPS, MAX_NUMBERS, MAX_NAME_LENGTH = 16, 16, 60
# What a cell of a search holds. A move leads one cell towards the goal.
UNREACHED, BLOCKED, GOAL, PLUS_X, MINUS_X, PLUS_Y, MINUS_Y = range(7)
# The change of row and column that each move makes.
MOVES = {PLUS_X: (0, 1), MINUS_X: (0, -1), PLUS_Y: (1, 0), MINUS_Y: (-1, 0)}


@dataclass(frozen=True)
class Steps:
    """The steps ahead, the present one first. None at all says that the task is done.

    `numbers` is (steps, width), such as a waypoint for each. `start` (width,) is where the robot
    is now, in those numbers. Either may be left empty, and given as lists.
    """

    names: tuple[str, ...]
    numbers: NDArray[Any] = field(default_factory=lambda: np.zeros(0))
    start: NDArray[Any] = field(default_factory=lambda: np.zeros(0))

    def __post_init__(self) -> None:
        count = len(self.names)
        try:
            start = np.asarray(self.start, np.float32).ravel()
            numbers = np.asarray(self.numbers, np.float32)
            numbers = numbers.reshape(count, numbers.size // count if count else len(start))
        except (TypeError, ValueError):
            raise InputError("each step needs the same count of numbers") from None
        if count > MAX_STEPS or numbers.shape[1] > MAX_NUMBERS:
            raise InputError(f"there may be {MAX_STEPS} steps of {MAX_NUMBERS} numbers at most")
        is_text = not isinstance(self.names, str) and all(isinstance(n, str) for n in self.names)
        if not is_text or any(len(name) > MAX_NAME_LENGTH for name in self.names):
            raise InputError(f"names is a list of texts of {MAX_NAME_LENGTH} characters at most")
        if len(start) not in (0, numbers.shape[1]):
            raise InputError(f"start has {len(start)} numbers, and a step {numbers.shape[1]}")
        if not (np.isfinite(numbers).all() and np.isfinite(start).all()):
            raise InputError("a step's number is not finite")
        for name, value in ("names", tuple(self.names)), ("numbers", numbers), ("start", start):
            object.__setattr__(self, name, value)


@dataclass(frozen=True)
class Search:
    """A search that spreads from the goal. See msg/Search.msg.

    `cells` and `rounds` are (rows, columns), and `path` is (n, 2) in columns and rows.
    """

    cells: NDArray[Any]
    rounds: NDArray[Any]
    resolution: float = 1.0
    origin: tuple[float, ...] = (0.0, 0.0, 0.0)
    path: NDArray[Any] = field(default_factory=lambda: np.zeros((0, 2)))

    def __post_init__(self) -> None:
        cells, rounds = np.asarray(self.cells), np.asarray(self.rounds)
        if cells.ndim != 2 or cells.shape != rounds.shape:
            raise InputError("a search's cells and rounds are two grids of one size")
        if not ((cells == GOAL).any() and UNREACHED <= cells.min() <= cells.max() <= MINUS_Y):
            raise InputError(f"a search's cells are from 0 to {MINUS_Y}, and one is the goal")
        if ((cells > GOAL) & (rounds < 1)).any():
            raise InputError("a cell that holds a move needs its round, from 1 on")
        object.__setattr__(self, "cells", cells.astype(np.uint8))
        object.__setattr__(self, "rounds", np.where(cells > GOAL, rounds, 0).astype(np.int32))


Procedure = Steps | Search
