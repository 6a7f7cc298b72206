"""A high street with two blocks, each of which can be passed on the left, the right or straight.

The ways rejoin after each block, so a car's place says nothing of where it should go next.
"""

from itertools import pairwise, product

import numpy as np

from lcil_ros.core import Array

BLOCK_M = 10.0
HALF_WIDTH_M = 2.0
START = (-8.0, 0.0)
SIDES = {"left": BLOCK_M, "straight": 0.0, "right": -BLOCK_M}

# One way for each block. A route of one way ends at the first corner that it comes to.
Route = tuple[str, ...]
SHORT_ROUTES: list[Route] = [(way,) for way in SIDES]
LONG_ROUTES: list[Route] = list(product(SIDES, repeat=2))


def corners(route: Route) -> Array:
    """(n, 2): the start, each junction or corner on the way, and the end, in metres."""
    if len(route) == 1:
        side = SIDES[route[0]]
        return np.array([START, (0, 0), (0, side) if side else (BLOCK_M, 0)])
    points = [START]
    for west, way in zip((0.0, 2 * BLOCK_M), route, strict=True):
        east, side = west + BLOCK_M, SIDES[way]
        points += [(west, 0), (west, side), (east, side), (east, 0)]
    return np.array([*dict.fromkeys(points), (3 * BLOCK_M - START[0], 0)])


def streets(routes: list[Route]) -> Array:
    """(streets, 2, 2): the two ends of each street of these routes."""
    ends = [pair for route in routes for pair in pairwise(corners(route))]
    return np.unique(ends, axis=0)


def distance_to(roads: Array, place: Array) -> float:
    """From (2,) to the middle line of the nearest of `roads`, as `streets` gives them."""
    start, along = roads[:, 0], roads[:, 1] - roads[:, 0]
    share = (((place - start) * along).sum(1) / (along**2).sum(1)).clip(0, 1)
    return float(np.linalg.norm(start + share[:, None] * along - place, axis=1).min())
