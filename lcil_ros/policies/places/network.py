"""The critic phi(s, a) against psi(g) (Eysenbach et al., 2022), and the actor that it trains."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from lcil_ros.policies.inputs import Preprocessor
from lcil_ros.policies.layers import FEW_NUMBERS, perceptron, sines_and_cosines
from lcil_ros.policies.vision import CHANNELS, CameraTrunk

EMBEDDING = 32
_WIDTH = 192
# Rows and columns. Columns tell the heading, so there are more of those.
_GRID = (3, 10)
# A few numbers, such as a pose, also come as waves, so that near places can differ sharply.
_FREQUENCIES = (1, 2, 4, 8)
_DROPOUT = 0.1


class GoalNetwork(nn.Module):
    """Actions are standardised. The critic's score is minus the distance from phi to psi."""

    def __init__(self, scales: Preprocessor) -> None:
        super().__init__()
        state, fields = len(scales.state.mean), len(scales.action.mean)
        self.eyes = [CameraTrunk() for _ in scales.cameras]
        self.cameras = nn.ModuleList(self.eyes)
        self._frequencies = _FREQUENCIES if state <= FEW_NUMBERS else ()
        self.seen_width = _GRID[0] * _GRID[1] * CHANNELS
        inputs = self.seen_width * len(self.eyes) + state * (1 + 2 * len(self._frequencies))
        self.body = nn.Sequential(*perceptron(inputs, _WIDTH, _WIDTH)[:-1], nn.LayerNorm(_WIDTH))
        self.psi = nn.Linear(_WIDTH, EMBEDDING)
        self.move = perceptron(_WIDTH + fields, _WIDTH // 2, EMBEDDING)
        self.actor = perceptron(_WIDTH + 2 * EMBEDDING, _WIDTH, fields)
        # The lowest and the highest action in the data, which the actor cannot leave.
        self.bounds: Tensor
        self.register_buffer("bounds", torch.zeros(2, fields))

    def hidden_weights(self) -> list[Tensor]:
        """Those of the convolutions, and the square ones."""
        layers = [one for one in self.modules() if isinstance(one, nn.Conv2d | nn.Linear)]
        return [
            one.weight for one in layers if one.weight.ndim > 2 or len({*one.weight.shape}) == 1
        ]

    def features(self, scenes: list[Tensor], state: Tensor) -> Tensor:
        """(batch, n), from each camera's `CameraTrunk.scene` and the standardised state."""
        seen = [functional.adaptive_avg_pool2d(one.permute(0, 3, 1, 2), _GRID) for one in scenes]
        waves = sines_and_cosines(state, self._frequencies)
        return torch.cat([*(one.flatten(1) for one in seen), state, *waves], dim=1)

    def embed(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """What the actor knows of each observation, and its psi."""
        if self.training and self.eyes:
            # One mask for the whole batch, since drawing one a row took an eighth of the time.
            features = features * functional.dropout(torch.ones_like(features[0]), _DROPOUT)
        known = self.body(features)
        return known, self.psi(known)

    def phi(self, known: Tensor, psi: Tensor, action: Tensor) -> Tensor:
        return psi + self.move(torch.cat([known, action], dim=1))

    def act(self, known: Tensor, psi: Tensor, goal: Tensor) -> Tensor:
        way = goal - psi
        towards = EMBEDDING**0.5 * functional.normalize(way)
        share = self.actor(torch.cat([known, way / 2, towards], dim=1)).sigmoid()
        return self.bounds[0].lerp(self.bounds[1], share)
