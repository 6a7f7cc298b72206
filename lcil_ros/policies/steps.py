"""Procedure cloning's autoregressive form (Yang et al., 2022): the steps in turn, then the action.

A step is a name and some numbers. Where an expert's number is a linear function of the state, as
a waypoint above a thing is, that rule gives it, and holds wherever the thing is. The network sees
how far the robot is from each such waypoint, and little of where both are.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor, nn
from torch.nn import functional

from lcil_ros.core import Array
from lcil_ros.policies.layers import perceptron
from lcil_ros.procedures import MAX_NUMBERS, MAX_STEPS, Steps

# Of one task. A name is known by its place in the task's list, and this one past them ends it.
MAX_NAMES = END = 16
# The buffers that have a row for each task.
BY_TASK = ["counts", "rules", "spreads", "has_gap", "is_placed"]
_WIDTH, _MEMORY = 128, 48
# A gap is seen on a logarithmic scale down to this share of its number's deviation.
_FINEST_GAP = 0.05
# In standard deviations, on the parts of the state that say where things are.
_PLACE_NOISE, _TURNED_SHARE = 1.0, 0.7
# An error in the steps after the first does not move the robot.
_LATER_WEIGHT = 0.3


class StepShape(BaseModel):
    """The most steps at once, and the numbers in each. For `auxiliary`, see `Recipe`."""

    model_config = ConfigDict(frozen=True)

    length: Annotated[int, Field(ge=1, le=MAX_STEPS)]
    width: Annotated[int, Field(ge=0, le=MAX_NUMBERS)]
    has_start: bool
    auxiliary: bool = False

    def unpack(self, row: Array, names: list[str]) -> Steps:
        """One row of what `StepsHead.predict` gives."""
        places, numbers = np.split(row, [self.length])
        count, numbers = int((places < END).sum()), numbers.reshape(self.length + 1, -1)
        start = numbers[-1, : self.width * self.has_start]
        return Steps(
            tuple(names[int(at)] for at in places[:count]), numbers[:count, : self.width], start
        )


@dataclass(frozen=True)
class StepLabels:
    """`names` is (rows, length), with END after the last, and `actions` are standardised.

    `numbers` is (rows, length + 1, width), with the start last, and NaN where there is none.
    """

    tasks: Tensor
    names: Tensor
    numbers: Tensor
    actions: Tensor

    def at(self, rows: Tensor) -> "StepLabels":
        return StepLabels(*(one[rows] for one in vars(self).values()))


class StepsHead(nn.Module):
    """`training/steps.py` fits the buffers. In those that go by name, END's row is the start's."""

    counts: Tensor
    rules: Tensor
    spreads: Tensor
    has_gap: Tensor
    is_placed: Tensor
    units: Tensor
    reach: Tensor
    relative: Tensor

    def __init__(
        self, shape: StepShape, tasks: int, state: int, relative: list[bool], others: int
    ) -> None:
        super().__init__()
        self.shape, self.state = shape, state
        width, fields, names = max(shape.width, 1), len(relative), MAX_NAMES + 1
        self.register_buffer("counts", torch.zeros(tasks, dtype=torch.int64))
        self.register_buffer("rules", torch.zeros(tasks, state + 1, names, width))
        self.register_buffer("spreads", torch.ones(tasks, names, width))
        self.register_buffer("has_gap", torch.zeros(tasks, names, width))
        self.register_buffer("is_placed", torch.zeros(tasks, state))
        self.register_buffer("units", torch.ones(width))
        self.register_buffer("reach", torch.ones(fields))
        self.register_buffer("relative", torch.tensor(relative).float(), persistent=False)
        self.seeing = perceptron(state + names * (width + 2) + others, _WIDTH, _WIDTH)
        self.first = nn.Linear(_WIDTH, _MEMORY)
        self.embedding = nn.Embedding(names, _MEMORY)
        self.hearing = nn.Linear(width, _MEMORY)
        self.memory = nn.GRUCell(_MEMORY, _MEMORY)
        self.naming = nn.Linear(_MEMORY, names)
        self.seen_numbers = nn.Linear(_WIDTH, names * width)
        self.recalled_numbers = nn.Linear(_MEMORY, width)
        told = 2 * _MEMORY + (1 + names) * width + 2
        self.acting = perceptron(_WIDTH + told + fields, _WIDTH, fields)

    def hidden_weights(self) -> list[Tensor]:
        layers = [*self.seeing, *self.acting[:-1]]
        return [layer.weight for layer in layers if isinstance(layer, nn.Linear)]

    def held(self, vector: Tensor) -> Tensor:
        """The positions in force. A new one is learned as the way from there."""
        return self.relative * vector[:, self.state : self.state + len(self.relative)]

    def predict(
        self, keypoints: list[Tensor], vector: Tensor, context: Tensor, tasks: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The standardised action, 1 where no step is left, and the steps, for `unpack`."""
        action, names, numbers, _ = self._think(keypoints, vector, context, tasks, None)
        packed = torch.cat([names.float(), numbers.flatten(1)], dim=1)
        return action * self.reach + self.held(vector), (names[:, 0] == END).float(), packed

    def loss(
        self, keypoints: list[Tensor], vector: Tensor, context: Tensor, shown: StepLabels
    ) -> Tensor:
        """Each step, and then the action, is predicted from the expert's own steps before it."""
        action, _, _, errors = self._think(keypoints, vector, context, shown.tasks, shown)
        wanted = (shown.actions - self.held(vector)) / self.reach
        errors = errors + (action - wanted).square().mean(1)
        return (errors * (self.counts[shown.tasks] > 0)).mean()

    def _think(
        self,
        keypoints: list[Tensor],
        vector: Tensor,
        context: Tensor,
        tasks: Tensor,
        shown: StepLabels | None,
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The action, the names, the numbers, and each row's error if steps are `shown`."""
        state, every = vector[:, : self.state], torch.arange(END + 1, device=vector.device)
        ruled, spreads = self._ruled(state, tasks), self.spreads[tasks]
        start = ruled[:, END]
        gaps = (ruled - start[:, None]) * self.has_gap[tasks]
        if shown:
            gaps = _turned(gaps)
            state = state + _PLACE_NOISE * self.is_placed[tasks] * torch.randn_like(state)
        sights = [one.flatten(1) for one in (self._sized(gaps), *keypoints)]
        seen = functional.silu(self.seeing(torch.cat([state, *sights, context], dim=1)))
        guesses = self.seen_numbers(seen).view_as(ruled)
        unknown = -1e4 * ((every >= self.counts[tasks, None]) & (every != END))
        memory, errors, by_name = self.first(seen).tanh(), 0 * seen[:, 0], 0 * ruled
        names, numbers, goes_on = [], [], torch.ones_like(errors)
        for at in range(self.shape.length):
            logits = self.naming(memory) + unknown
            name = shown.names[:, at] if shown else logits.argmax(1).where(goes_on > 0, END)
            chosen = (name[:, None] == every).float()[..., None]
            rule, spread, guess = ((one * chosen).sum(1) for one in (ruled, spreads, guesses))
            # What the rule leaves of each number, in its own standard deviations.
            rest = guess + self.recalled_numbers(memory)
            if shown:
                true = (shown.numbers[:, at] - rule) / spread
                misnamed = functional.cross_entropy(logits, name, reduction="none") * goes_on
                missed = (true.nan_to_num() - rest).square().where(true.isfinite(), 0).mean(1)
                errors, rest = (
                    errors + missed + misnamed * (_LATER_WEIGHT if at else 1),
                    true.nan_to_num(),
                )
            goes_on = (name != END).float()
            rest = rest * goes_on[:, None]
            by_name = by_name + chosen * rest[:, None]
            memory = self.memory(self.embedding(name) + self.hearing(rest), memory)
            names.append(name)
            numbers.append(rule + spread * rest)
        first = self._sized(numbers[0] - start)
        told = torch.cat([self.embedding(names[0]), first, by_name.flatten(1), memory], dim=1)
        heeded = 0 * told if self.shape.auxiliary else told
        action = self.acting(torch.cat([seen, heeded, self.held(vector)], dim=1))
        return action, torch.stack(names, 1), torch.stack([*numbers, start], 1), errors

    def _ruled(self, state: Tensor, tasks: Tensor) -> Tensor:
        """(batch, names, width): what the rules make of the state, in the expert's units."""
        every = functional.pad(state, (0, 1), value=1.0) @ self.rules.flatten(2)
        own = torch.arange(len(self.rules), device=tasks.device)[:, None] == tasks
        return (every * own[..., None]).sum(0).unflatten(1, self.rules.shape[2:])

    def _sized(self, gaps: Tensor) -> Tensor:
        """(..., width + 2): each number's gap, and the distances in the first two and in all."""
        gaps = gaps / (_FINEST_GAP * self.units)
        distances = [one.norm(dim=-1, keepdim=True) for one in (gaps[..., :2], gaps)]
        return torch.cat([gaps.abs().log1p() * gaps.sign(), *map(torch.log1p, distances)], -1) / 2


def _turned(gaps: Tensor) -> Tensor:
    """Turns most rows' gaps in x and y, so that a direction counts only as a last resort."""
    if gaps.shape[-1] < 2:
        return gaps
    angles = torch.rand_like(gaps[..., 0]) * (torch.rand_like(gaps[:, :1, 0]) < _TURNED_SHARE)
    flat = torch.complex(gaps[..., 0], gaps[..., 1]) * torch.exp(2j * torch.pi * angles)
    return torch.cat([torch.view_as_real(flat), gaps[..., 2:]], dim=-1)
