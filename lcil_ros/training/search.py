"""Clones the searches in episodes: each cell's content after a round, from its pattern before."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from lcil_ros.core import Array
from lcil_ros.episodes.episode import Episode
from lcil_ros.errors import InputError
from lcil_ros.policies.device import pick_device
from lcil_ros.policies.search.flood import Flood
from lcil_ros.policies.search.model import SearchManifest, SearchModel
from lcil_ros.policies.search.network import CROSS, DIGITS, KINDS, SearchNetwork
from lcil_ros.procedures import BLOCKED, GOAL, UNREACHED, Search
from lcil_ros.progress import Progress
from lcil_ros.training.descent import descend
from lcil_ros.training.recipe import Recipe

STEPS, _LEARNING_RATE = 600, 0.05
# The sparsest rule that fits is the one that holds for patterns which no search had.
_SPARSENESS = 1e-3
_MIN_AGREEMENT = 0.99


def train_search(
    episodes: Sequence[Episode], recipe: Recipe, progress: Progress | None = None
) -> SearchModel:
    """Refuses a clone that does not repeat the searches that it was shown."""
    device = pick_device(recipe.device)
    found = np.unique(np.concatenate([examples(s) for one in episodes for s in one.searches]))
    if not (found % KINDS > GOAL).any():
        raise InputError("the searches in these episodes never leave their goals")
    patterns, wanted = (torch.from_numpy(one).to(device) for one in np.divmod(found, KINDS))
    torch.manual_seed(recipe.seed)
    network = SearchNetwork().to(device)

    def loss() -> torch.Tensor:
        layers = network.direct, network.first, network.second
        size = sum(layer.weight.abs().sum() for layer in layers)
        return functional.cross_entropy(network(patterns), wanted) + _SPARSENESS * size

    descend(network, loss, recipe.steps or STEPS, _LEARNING_RATE, progress)
    table = network.cpu().table()
    for episode in episodes:
        if (share := min(agreement(table, one) for one in episode.searches)) < _MIN_AGREEMENT:
            raise InputError(
                f"the search in {episode.name} cannot be cloned: the clone reaches only "
                f"{share:.0%} of its cells in the same round. A search has to spread from the "
                "goal by one cell a round, as a breadth-first one does"
            )
    names = [episode.name for episode in episodes]
    return SearchModel(SearchManifest(seed=recipe.seed, episodes=names), network)


def examples(search: Search) -> Array:
    """Each distinct pattern * KINDS + what its middle cell held one round later."""
    cells = np.pad(search.cells, 1, constant_values=BLOCKED)
    rounds, last = np.pad(search.rounds, 1), search.rounds.max()
    middles = np.argwhere((cells != BLOCKED) & (cells != GOAL))
    around = tuple((middles[:, None] + CROSS).transpose(2, 0, 1))
    finals, times, found = cells[around], rounds[around], []
    # A pattern changes only when one of its cells does. The search may have ended early.
    for now in (0 * times[:, 0], *times.T, np.maximum(times[:, 0] - 1, 0)):
        before = np.where(times <= now[:, None], finals, UNREACHED) @ DIGITS
        after = np.where(times[:, 0] <= now + 1, finals[:, 0], UNREACHED)
        found.append(np.unique((before * KINDS + after)[now < last]))
    return np.concatenate(found)


def agreement(table: Array, search: Search) -> float:
    """The share of an expert's reached cells that the clone reaches in the same round."""
    goal = np.argwhere(search.cells == GOAL)[0]
    flood = Flood(table, search.cells == BLOCKED, (int(goal[0]), int(goal[1])))
    flood.spread_to(None)
    return float((flood.rounds == search.rounds)[search.cells >= GOAL].mean())
