"""The network that takes a search from one round to the next, cell by cell."""

import torch
from torch import Tensor, nn

from lcil_ros.core import Array
from lcil_ros.procedures import BLOCKED, GOAL, MINUS_Y, MOVES

KINDS = MINUS_Y + 1
# The rows and columns that a cell's next content depends on: its own, and its four neighbours'.
CROSS = [(0, 0), *MOVES.values()]
# A pattern's number has what those cells hold as its digits.
DIGITS = [KINDS**place for place in range(len(CROSS))]
_HIDDEN = 32


class SearchNetwork(nn.Module):
    """A convolution over the cross and one over a single cell, with a linear path past them."""

    def __init__(self) -> None:
        super().__init__()
        inputs = len(CROSS) * (KINDS + 1)
        self.direct = nn.Linear(inputs, KINDS)
        self.first, self.second = nn.Linear(inputs, _HIDDEN), nn.Linear(_HIDDEN, KINDS)

    def hidden_weights(self) -> list[Tensor]:
        return [self.first.weight]

    def forward(self, patterns: Tensor) -> Tensor:
        """(n,) patterns to (n, KINDS) logits of what the middle cell holds after the round."""
        cells = patterns[:, None, None] // patterns.new_tensor(DIGITS)[:, None] % KINDS
        kinds = cells == torch.arange(KINDS, device=cells.device)
        seen = torch.cat([kinds, cells >= GOAL], dim=2).flatten(1).float()
        return self.direct(seen) + self.second(self.first(seen).relu())

    @torch.inference_mode()
    def table(self) -> Array:
        """uint8 (patterns,): its answer to every pattern. Walls and the goal stay as given."""
        patterns = torch.arange(KINDS ** len(CROSS), device=self.first.weight.device)
        logits, middle = self(patterns), patterns % KINDS
        logits[:, [BLOCKED, GOAL]] = -torch.inf
        is_given = (middle == BLOCKED) | (middle == GOAL)
        return middle.where(is_given, logits.argmax(1)).byte().cpu().numpy()
