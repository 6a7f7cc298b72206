"""Monte Carlo tree search on a game's own rules. Its working is what each key is worth."""

import copy
import math
import random
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any

import numpy as np

from lcil_ros.core import Array
from lcil_ros.worlds.games import Game

_DISCOUNT, _EXPLORATION = 0.95, 0.7
# Freeway pays only at the far side, which no short rollout reaches.
_WORTH_OF_A_LANE = 0.1


@dataclass
class _Node:
    visits: int = 0
    total: float = 0.0
    children: list["_Node"] = field(default_factory=list)


class TreeSearch:
    """UCT, with a tree for each first key. It does not know the game's coming random numbers.

    Each round tries every first key against the same luck, so that their worths differ only where
    the keys do.
    """

    def __init__(self, game: Game, seed: int, rounds: int = 12, depth: int = 12) -> None:
        self._game, self._rounds, self._depth = game, rounds, depth
        self._rng = random.Random(seed)

    def worths(self) -> Array:
        """(keys,): the mean discounted return after each, less the mean of them all."""
        roots = [_Node() for _ in self._game.keys]
        for _ in range(self._rounds):
            later = self._rng.choices(self._game.keys, k=self._depth)
            luck = [self._rng.random() for _ in range(32)]
            for key, root in zip(self._game.keys, roots, strict=True):
                self._simulate(key, root, later, luck)
        means = np.array([root.total / root.visits for root in roots])
        return np.asarray(means - means.mean())

    def _simulate(self, key: int, node: _Node, later: list[int], luck: list[float]) -> None:
        rules, visited, gained, weight = _copied(self._game.rules, luck), [node], 0.0, 1.0
        for rolled in later:
            worth = _worth(rules)
            reward, is_over = rules.act(key)
            gained += weight * (reward - is_over + (0 if reward else _worth(rules) - worth))
            if is_over:
                break
            key, weight = rolled, weight * _DISCOUNT
            if node.visits:
                node.children = node.children or [_Node() for _ in self._game.keys]
                at = _most_promising(node, self._game.keys.index(rolled))
                key, node = self._game.keys[at], node.children[at]
                visited.append(node)
        for one in visited:
            one.visits, one.total = one.visits + 1, one.total + gained


def _most_promising(node: _Node, first: int) -> int:
    def bound(at: int) -> tuple[float, bool]:
        if not (child := node.children[at]).visits:
            return math.inf, at == first
        bonus = _EXPLORATION * math.sqrt(math.log(node.visits) / child.visits)
        return child.total / child.visits + bonus, at == first

    return max(range(len(node.children)), key=bound)


def _worth(rules: Any) -> float:
    return -_WORTH_OF_A_LANE * rules.pos if hasattr(rules, "cars") else 0.0


class _Luck:
    """Stands in for a game's generator, which takes far longer to seed than a rollout to play."""

    def __init__(self, numbers: list[float]) -> None:
        self._numbers = cycle(numbers)

    def rand(self, count: int = 0) -> Any:
        return np.fromiter(self._numbers, float, count) if count else next(self._numbers)

    def randint(self, low: int, high: int | None = None, count: int = 0) -> Any:
        low, high = (0, low) if high is None else (low, high)
        return np.int64(low + self.rand(count) * (high - low))


def _copied(rules: Any, luck: list[float]) -> Any:
    """Many times quicker than a deep copy: a game holds only arrays, and lists of lists."""
    twin = copy.copy(rules)
    for name, value in vars(rules).items():
        if isinstance(value, list):
            setattr(twin, name, [one and one[:] for one in value])
        elif isinstance(value, np.ndarray):
            setattr(twin, name, value.copy())
    twin.random = _Luck(luck)
    return twin
