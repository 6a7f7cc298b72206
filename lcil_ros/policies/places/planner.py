"""Finds the way through the graph, again on every tick. It knows no map and no wall."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from lcil_ros.core import Array
from lcil_ros.policies.places.graph import AHEAD_S, LONGEST_EDGE_S, SPACING_S, PlaceGraph

# The way to a node is a guess, and so counts for more than an edge of that length.
_GUESSING = 2.0


@dataclass(frozen=True)
class Way:
    """From the node `start`. `aim` is the node to make for, or None for the goal itself."""

    start: int
    aim: int | None
    left_s: float


class Planner:
    """For one run to one goal. An edge that is dropped stays so until the run ends."""

    def __init__(self, graph: PlaceGraph, goal: Array) -> None:
        to_goal = graph.seconds_from(goal)
        near = np.flatnonzero(to_goal <= to_goal.min() + AHEAD_S)
        # The goal is one more node, after the others.
        self._graph, self._goal = graph, len(graph)
        self._edges = np.vstack([graph.edges, np.c_[near, np.full_like(near, self._goal)]])
        self._costs = np.append(graph.costs, _GUESSING * to_goal[near] + 1e-3)
        self._open = np.ones(len(self._edges), bool)
        self.search()

    def search(self) -> None:
        """Each node's time to the goal, and the node to go to next."""
        (starts, ends), size = self._edges[self._open].T, (self._goal + 1,) * 2
        backwards = csr_array((self._costs[self._open], (ends, starts)), size)
        left, self._next = dijkstra(backwards, indices=self._goal, return_predecessors=True)
        self._left = left[:-1]

    @property
    def reach(self) -> float:
        """The share of the nodes that have a route."""
        return float(np.isfinite(self._left).mean())

    def way(self, away_s: Array) -> Way | None:
        """`away_s` (nodes,) is how far the robot is from each. None if no route starts near."""
        routed = np.where(np.isfinite(self._left), away_s, np.inf)
        if (nearest := routed.min()) > max(LONGEST_EDGE_S, away_s.min() + AHEAD_S):
            return None
        near = np.flatnonzero(routed <= nearest + SPACING_S)
        start = aim = int(near[(_GUESSING * routed[near] + self._left[near]).argmin()])
        left_s = float(self._left[start] + routed[start])
        while self._left[start] - self._left[aim] < AHEAD_S - SPACING_S:
            if (aim := int(self._next[aim])) == self._goal:
                return Way(start, None, left_s)
        return Way(start, aim, left_s)

    def nodes(self, way: Way) -> list[int]:
        """All of the route."""
        found = [way.start]
        while (node := int(self._next[found[-1]])) != self._goal:
            found.append(node)
        return found

    def drop(self, way: Way, radius_s: float) -> None:
        """Gives up the edges that lead from about its start to about its aim.

        Other takes will have passed the same spot, so each edge has many neighbours that fail too.
        """
        graph, route = self._graph, self.nodes(way)
        tried = route[: route.index(way.aim) + 1] if way.aim is not None else route
        near = [graph.seconds_from(graph.embeddings[node]) <= radius_s + 0.05 for node in tried]
        failed, left = np.append(np.any(near[1:] or near, axis=0), False), np.append(self._left, 0)
        starts, ends = self._edges.T
        self._open &= ~(failed[ends] & (left[ends] < left[starts]))
        self.search()
