"""Stored observations as nodes, and the learned distances between them as edges."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lcil_ros.core import Array

# In seconds of driving. Nodes stand about so far apart, and the actor aims so far ahead.
SPACING_S, AHEAD_S = 0.35, 1.0
# A longer edge is a guess.
LONGEST_EDGE_S = 1.5


@dataclass(frozen=True)
class PlaceGraph:
    """`edges` is (count, 2), from and to. Some take has gone each of them, in that direction.

    `ruler` is (2, n): distances between embeddings, rising, and the seconds that they stand for.
    `states` are raw, and `poses` has x, y and heading, or NaN.
    """

    embeddings: Array
    edges: Array
    ruler: Array
    states: Array
    poses: Array

    def __len__(self) -> int:
        return len(self.embeddings)

    def seconds(self, distances: Array) -> Array:
        return seconds(self.ruler, distances)

    def seconds_from(self, embedding: Array) -> Array:
        """(nodes,)"""
        squares = self._squares - 2 * (self.embeddings @ embedding) + embedding @ embedding
        return self.seconds(np.sqrt(squares.clip(0)))

    @cached_property
    def costs(self) -> Array:
        """(edges,), in seconds."""
        starts, ends = self.embeddings[self.edges.T]
        return self.seconds(np.linalg.norm(ends - starts, axis=1)) + 1e-3

    @cached_property
    def _squares(self) -> Array:
        return np.asarray(np.square(self.embeddings).sum(axis=1))


def seconds(ruler: Array, distances: Array) -> Array:
    """Past the ruler's end they grow in proportion."""
    beyond = np.maximum(distances / ruler[0, -1], 1)
    return np.asarray(np.interp(distances, *ruler) * beyond)
