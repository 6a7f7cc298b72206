"""Plain cloning for mazes. Each network gives a move for every cell, and is read at the agent's."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lcil_ros.core import Array
from lcil_ros.procedures import BLOCKED, GOAL, MOVES, PLUS_X, Search
from lcil_ros.training.descent import descend

TIED = "weight_tied"
_CHANNELS, _TIED_CHANNELS, _BATCH = 32, 8, 8
_LEARNING_RATE, _TIED_LEARNING_RATE = 4e-3, 2e-2


class Mover(nn.Module):
    """Five convolutions that are told where the goal lies, or one that is applied over and over."""

    def __init__(self, is_tied: bool) -> None:
        super().__init__()
        self.is_tied, width = is_tied, _TIED_CHANNELS if is_tied else _CHANNELS
        # The tied one has a gate, without which it learns nothing in so many rounds.
        outputs = 2 * width if is_tied else width
        self.first = nn.Conv2d(2 if is_tied else 4, outputs, 3, padding=1)
        self.layers = nn.ModuleList(
            nn.Conv2d(width, outputs, 3, padding=1) for _ in range(1 if is_tied else 3)
        )
        # The second four are for the auxiliary loss.
        self.last = nn.Conv2d(width, 2 * len(MOVES), 3, padding=1)

    def hidden_weights(self) -> list[Tensor]:
        return [layer.weight for layer in self.layers if isinstance(layer, nn.Conv2d)]

    def forward(self, cells: Tensor, rounds: int) -> Tensor:
        """(batch, rows, columns) cells to (batch, 8, rows, columns) logits."""
        planes = torch.stack([cells == BLOCKED, cells == GOAL], dim=1).float()
        if self.is_tied:
            given = self.first(planes)
            x = 0 * given[:, :_TIED_CHANNELS]
            for _ in range(rounds):
                new, gate = (given + self.layers[0](x)).chunk(2, dim=1)
                x = x.lerp(new.tanh(), gate.sigmoid())
            return self.last(x)
        places = torch.tensor(np.indices(cells.shape[1:])).float()
        goals = (places * planes[:, 1:]).sum((2, 3), keepdim=True)
        x = self.first(torch.cat([planes, ((goals - places) / 4).tanh()], dim=1)).relu()
        for layer in self.layers:
            x = x + layer(x).relu()
        return self.last(x)

    @torch.inference_mode()
    def moves(self, search: Search, rounds: int) -> Array:
        """(rows, columns). Of the search it sees only the walls and the goal."""
        logits = self(torch.from_numpy(search.cells)[None], rounds)[0, : len(MOVES)]
        return np.asarray(PLUS_X + logits.argmax(0).numpy())


def train_mover(method: str, shown: Sequence[Search], steps: int, seed: int) -> Mover:
    """Learns the moves along each search's path, and as an auxiliary loss those of all cells."""
    torch.manual_seed(seed)
    rng, network = np.random.default_rng(seed), Mover(method == TIED)
    cells = torch.tensor(np.array([one.cells for one in shown])).long()
    on_path = torch.zeros_like(cells, dtype=torch.bool)
    for at, search in enumerate(shown):
        on_path[at, search.path[:-1, 1], search.path[:-1, 0]] = True

    def loss() -> Tensor:
        rows = torch.randint(len(shown), (_BATCH,))
        grids, driven = cells[rows], on_path[rows]
        if method in ("augmented_bc", TIED):
            grids, driven = _mirrored(grids, driven, rng)
        logits = network(grids, int(driven.sum((1, 2)).max()) + 2).permute(0, 2, 3, 1)
        moves, auxiliary = logits.chunk(2, dim=3)
        error = functional.cross_entropy(moves[driven], grids[driven] - PLUS_X)
        if method == "auxiliary_bc":
            error = error + functional.cross_entropy(
                auxiliary[grids > GOAL], grids[grids > GOAL] - PLUS_X
            )
        return error

    descend(network, loss, steps, _TIED_LEARNING_RATE if network.is_tied else _LEARNING_RATE, None)
    return network


def _mirrored(cells: Tensor, driven: Tensor, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """One of the square's eight symmetries, with the moves renamed to match."""
    for change, renamed in (
        (lambda grid: grid.flip(2), [0, 1, 2, 4, 3, 5, 6]),
        (lambda grid: grid.flip(1), [0, 1, 2, 3, 4, 6, 5]),
        (lambda grid: grid.transpose(1, 2), [0, 1, 2, 5, 6, 3, 4]),
    ):
        if rng.random() < 0.5:
            cells, driven = torch.tensor(renamed)[change(cells)], change(driven)
    return cells, driven
