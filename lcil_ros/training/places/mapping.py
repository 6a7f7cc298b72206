"""Chooses the graph's nodes among the driven ticks, and joins them."""

import numpy as np

from lcil_ros.core import Array
from lcil_ros.policies.places.graph import AHEAD_S, LONGEST_EDGE_S, SPACING_S, seconds
from lcil_ros.training.places.drives import Drives

MAX_NODES = 4000
_RULER_S, _RULER_MARKS, _RULER_SAMPLES = 3.0, 15, 20_000
_CANDIDATES, _BATCH = 60_000, 512
_EDGE_OFFSETS, _BRISK = 10, 0.8


def make_ruler(embeddings: Array, drives: Drives, rng: np.random.Generator) -> Array:
    """(2, marks): how far ticks get from each other in a known time, and that time.

    It goes by brisk driving, since a driver who dawdles makes no way longer.
    """
    rows = rng.integers(len(drives), size=_RULER_SAMPLES)
    marks = [(0.0, 0.0)]
    for offset in np.unique(
        np.geomspace(1, 1 + _RULER_S * drives.rate_hz, _RULER_MARKS).astype(int)
    ):
        if len(some := rows[rows + offset <= drives.last[rows]]):
            apart = np.quantile(
                np.linalg.norm(embeddings[some + offset] - embeddings[some], axis=1), _BRISK
            )
            marks.append((max(apart, 1.01 * marks[-1][0] + 1e-6), offset / drives.rate_hz))
    return np.array(marks).T


def choose_nodes(
    embeddings: Array, known: Array, ruler: Array, rng: np.random.Generator, most: int = MAX_NODES
) -> Array:
    """Rows such that each tick is near one of them or of the `known` embeddings.

    If that takes more than `most` nodes, they are set further apart.
    """
    order = rng.permutation(len(embeddings))[:_CANDIDATES]
    radius = np.interp(SPACING_S, *ruler[::-1])
    while len(chosen := _cover(embeddings[order], known, radius)) > most:
        radius *= max(1.05, (len(chosen) / most) ** (1 / 3))
    return np.sort(order[chosen])


def witnessed_edges(embeddings: Array, nodes: Array, drives: Drives) -> Array:
    """(edges, 2): the pairs of `nodes` that some take passed in turn, within AHEAD_S.

    Two places may look alike, or lie either side of a wall. No take goes from one to the other.
    """
    cells, rows, found = nearest(embeddings, nodes)[1], np.arange(len(drives)), []
    offsets = np.linspace(1, max(1, AHEAD_S * drives.rate_hz), _EDGE_OFFSETS).astype(int)
    for offset in np.unique(offsets):
        found.append(np.unique(cells * len(nodes) + cells[np.minimum(rows + offset, drives.last)]))
    return np.stack(np.divmod(np.unique(np.concatenate(found)), len(nodes)), axis=1)


def sound_edges(edges: Array, nodes: Array, ruler: Array) -> Array:
    """Without repeats, loops, and those that the critic finds too long to be true."""
    edges = np.unique(edges[edges[:, 0] != edges[:, 1]], axis=0).astype(np.int32)
    lengths = seconds(ruler, np.linalg.norm(nodes[edges[:, 0]] - nodes[edges[:, 1]], axis=1))
    return np.asarray(edges[lengths <= LONGEST_EDGE_S])


def nearest(embeddings: Array, nodes: Array) -> tuple[Array, Array]:
    """For each embedding, the distance to the nearest of `nodes`, and which that is."""
    squares = np.square(nodes).sum(axis=1)
    parts = np.array_split(embeddings, 1 + len(embeddings) // _BATCH)
    which = np.concatenate([(part @ (-2 * nodes.T) + squares).argmin(axis=1) for part in parts])
    return np.linalg.norm(embeddings - nodes[which], axis=1), which


def _cover(embeddings: Array, known: Array, radius: float) -> list[int]:
    chosen: list[int] = []
    for start in range(0, len(embeddings), _BATCH):
        batch, nodes = embeddings[start : start + _BATCH], np.vstack([known, embeddings[chosen]])
        bare = nearest(batch, nodes)[0] > radius if len(nodes) else np.ones(len(batch), bool)
        while bare.any():
            chosen.append(start + (first := int(bare.argmax())))
            bare &= np.linalg.norm(batch - batch[first], axis=1) > radius
    return chosen
