"""The one loop of gradient steps."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from lcil_ros.errors import LcilError
from lcil_ros.progress import Progress
from lcil_ros.training.optimiser import Muon
from lcil_ros.training.ranks import average_gradients

_DECAY = 0.2


def descend(
    network: Any,
    loss_of_batch: Callable[[], Tensor],
    steps: int,
    learning_rate: float,
    progress: Progress | None,
    decaying: Sequence[Tensor] = (),
) -> None:
    """Muon trains the network's `hidden_weights()` and those that are `decaying`, Adam the rest."""
    hidden = network.hidden_weights()
    taken = set(map(id, [*hidden, *decaying]))
    others = [one for one in network.parameters() if id(one) not in taken]
    optimisers = [
        Muon(hidden, 2 * learning_rate),
        torch.optim.Adam(others, learning_rate, betas=(0.9, 0.98), fused=True),
        *([Muon(list(decaying), learning_rate, _DECAY)] if decaying else []),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / 50, 1.0, 2.0 * (1 - step / steps))
        )
        for optimiser in optimisers
    ]
    network.train()
    recent = 0.0
    for step in range(steps):
        loss = loss_of_batch()
        network.zero_grad()
        loss.backward()
        average_gradients(network)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        recent += (loss.item() - recent) / min(step + 1, 50)
        if not math.isfinite(recent):
            raise LcilError("training diverged; look for huge values in the episodes")
        if progress:
            progress(step + 1, steps, recent)
    network.eval()
