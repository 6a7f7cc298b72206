"""A head that draws whole chunks of actions by flow matching (Lipman et al., 2023).

Where demonstrations go round a thing on either side, it picks a side. Their mean would hit it.
"""

from typing import Annotated

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor, nn
from torch.nn import functional

from lcil_ros.robot.spec import Robot

KNOTS = 16
_KNOTS_PER_S = 10
# Of a joint's range, and in radians.
_SLACK_SHARE, _MAX_SLACK = 0.05, 0.15
_DEPTH = 3
_TIME_FREQUENCIES = (1.5, 3.0, 6.0, 12.0)
_SOLVER_STEPS = 5
# Whitening enlarges a direction, such as the change between two ticks, as if it had this variance.
_VARIANCE_FLOOR = 0.003
# A field that hardly moves is scaled as if it moved by this share of the busiest one.
_MIN_REACH = 0.1
_MAX_PRODUCTS = 64
# The age of a run times its pauses. One that outlasts its takes is no different for that.
MAX_AGE = 1.5


class Chunks(BaseModel):
    """A chunk has KNOTS commands, `spacing` ticks apart. `slack` is, for each field, the gap at
    which two positions begin to differ; 0 marks a speed.

    The mean velocity of several `members` stalls less often where no take has been. It still
    leads to one way or the other, unlike the mean of their chunks.
    """

    model_config = ConfigDict(frozen=True)

    spacing: Annotated[int, Field(ge=1, le=50)]
    slack: list[Annotated[float, Field(ge=0, allow_inf_nan=False)]]
    width: Annotated[int, Field(ge=1, le=512)] = 192
    members: Annotated[int, Field(ge=1, le=8)] = 1

    @staticmethod
    def of(robot: Robot) -> "Chunks":
        """With cameras, the time of training is better spent on those than on more members."""
        slack = np.minimum(_SLACK_SHARE * np.ptp(robot.action_limits, axis=0), _MAX_SLACK)
        return Chunks(
            spacing=max(1, round(robot.rate_hz / _KNOTS_PER_S)),
            slack=(slack * robot.is_position).tolist(),
            members=1 if any(seen.is_image for seen in robot.observations.values()) else 3,
        )

    @property
    def relative(self) -> list[bool]:
        """Which fields are positions."""
        return [gap > 0 for gap in self.slack]

    @property
    def ticks(self) -> list[int]:
        """Of each knot, counted from the tick that draws the chunk."""
        return [self.spacing * (knot + 1) - 1 for knot in range(KNOTS)]


class _Velocity(nn.Module):
    def __init__(self, given: int, outputs: int, width: int) -> None:
        super().__init__()
        self.first = nn.Linear(given + outputs + 2 * len(_TIME_FREQUENCIES), width)
        self.gates = nn.ModuleList(nn.Linear(width, 2 * width) for _ in range(_DEPTH))
        self.sums = nn.ModuleList(nn.Linear(width, width) for _ in range(_DEPTH))
        self.last = nn.Linear(width, outputs)

    def forward(self, given: Tensor, point: Tensor, time: Tensor) -> Tensor:
        angles = time * time.new_tensor(_TIME_FREQUENCIES)
        x = self.first(torch.cat([given, point, angles.sin(), angles.cos()], dim=1))
        for gates, sums in zip(self.gates, self.sums, strict=True):
            gate, value = gates(functional.layer_norm(x, x.shape[1:])).chunk(2, dim=1)
            x = x + sums(functional.silu(gate) * value)
        return self.last(functional.layer_norm(x, x.shape[1:]))


class FlowHead(nn.Module):
    """All commands here are standardised. The last `waves` numbers of a state are of rotations."""

    def __init__(self, chunks: Chunks, state: int, waves: int, window: int, others: int) -> None:
        super().__init__()
        fields = len(chunks.relative)
        self._recent = window * (state + fields)
        self._held = slice(self._recent - fields, self._recent)
        self._plain = slice((window - 1) * state, window * state - waves)
        products = waves * (state - waves)
        products, waves = (products, waves) if products <= _MAX_PRODUCTS else (0, 0)
        self._waves = slice(self._plain.stop, self._plain.stop + waves)
        self.relative: Tensor
        self.whitening: Tensor
        self.reach: Tensor
        self.register_buffer("relative", torch.tensor(chunks.relative).float(), persistent=False)
        self.register_buffer("whitening", torch.eye(self._recent))
        self.register_buffer("reach", torch.ones(KNOTS, fields))
        given = self._recent + 1 + products + others
        self.members = [
            _Velocity(given, KNOTS * fields, chunks.width) for _ in range(chunks.members)
        ]
        self.velocities = nn.ModuleList(self.members)

    def hidden_weights(self) -> list[Tensor]:
        layers = [layer for one in self.members for layer in (*one.gates, *one.sums)]
        return [one.weight for one in layers if isinstance(one.weight, Tensor)]

    def fit_scales(self, vectors: Tensor, chunks: Tensor) -> None:
        """From training rows: `vectors` (rows, n), and `chunks` (rows, KNOTS, fields)."""
        recent = vectors[:, : self._recent].double()
        variances, directions = torch.linalg.eigh(recent.T @ recent / len(recent))
        self.whitening.copy_(directions * (variances + _VARIANCE_FLOOR).rsqrt() @ directions.T)
        reach = (chunks - self._base(vectors)).square().mean(0).sqrt()
        self.reach.copy_(reach.maximum(_MIN_REACH * reach.amax(1, keepdim=True)).clamp(min=1e-3))

    def given(self, keypoints: list[Tensor], vector: Tensor, context: Tensor) -> Tensor:
        """(batch, n): all that a chunk depends on.

        A place times the sine and cosine of an angle gives that place in the turned frame.
        """
        turned = vector[:, self._plain, None] * vector[:, None, self._waves] / 2
        recent, age = vector[:, : self._recent], vector[:, self._recent, None].clamp(max=MAX_AGE)
        seen = [one.flatten(1) for one in (turned, *keypoints)]
        return torch.cat([recent @ self.whitening, age, *seen, context], dim=1)

    def loss(self, given: Tensor, vector: Tensor, chunks: Tensor, draws: int) -> Tensor:
        """The error of the velocity along straight paths from noise to each of the chunks."""
        wanted = ((chunks - self._base(vector)) / self.reach).flatten(1).repeat(draws, 1)
        given, errors = given.repeat(draws, 1), []
        for velocity in self.members:
            noise, time = torch.randn_like(wanted), torch.rand_like(wanted[:, :1])
            guess = velocity(given, noise.lerp(wanted, time), time)
            errors.append(functional.mse_loss(guess, wanted - noise))
        return torch.stack(errors).mean()

    def draw(self, given: Tensor, vector: Tensor, noise: Tensor) -> Tensor:
        """Turns `noise` (batch, KNOTS, fields) into chunks of the same shape."""
        point = noise.flatten(1)
        for step in range(_SOLVER_STEPS):
            time = torch.full_like(point[:, :1], step / _SOLVER_STEPS)
            velocity = torch.stack([one(given, point, time) for one in self.members]).mean(0)
            point = point + velocity / _SOLVER_STEPS
        return point.view_as(noise) * self.reach + self._base(vector)

    def _base(self, vector: Tensor) -> Tensor:
        """A position is learned as the way from the command in force, so no chunk starts afar."""
        return (self.relative * vector[:, self._held])[:, None]
