"""What the critic and the actor minimise."""

import torch
from torch import Tensor
from torch.func import functional_call
from torch.nn import functional

from lcil_ros.policies.places.network import GoalNetwork
from lcil_ros.training.places.drives import CHAIN

# Against cloning, which keeps the actor near the data.
CRITIC_WEIGHT = 0.3
# Contrast pushes all ticks apart, most of all those that differ only by a jitter. So two ticks may
# be no further apart than the time between them, which keeps distances near to times.
RULER_WEIGHT, _RULER_SLACK, _UNITS_PER_S = 2.0, 0.5, 3.0


def goal_loss(
    network: GoalNetwork,
    features: Tensor,
    rate_hz: float,
    rows: Tensor,
    actions: Tensor,
    shown: Tensor,
    critic_weight: float,
) -> Tensor:
    """Each has a row for each of the table's `rows`, which are chains of CHAIN."""
    known, psi = network.embed(features)
    now = torch.arange(len(rows), device=rows.device).view(-1, CHAIN)[:, :-1].flatten()
    now = now[rows[now + 1] > rows[now]]
    known, here, goals, taken = known[now], psi[now], psi[now + 1], actions[now]
    scores = -distances(network.phi(known, here, taken), goals)
    # A tick is also the goal of the one before it, and is no fair negative for itself.
    scores = scores.masked_fill(rows[now, None] == rows[now + 1], -torch.inf)
    own = torch.arange(len(now), device=now.device)
    critic = (functional.cross_entropy(scores, own) + functional.cross_entropy(scores.T, own)) / 2

    expected = (rows[now + 1] - rows[now]) * _UNITS_PER_S / rate_hz
    error = ((goals - here).norm(dim=1) - expected).relu()
    critic = critic + RULER_WEIGHT * (error.square() / (_RULER_SLACK + expected)).mean()

    here, goals = here.detach(), goals.detach()
    chosen = network.act(known, here, goals)
    cloning = functional.smooth_l1_loss(chosen, taken, reduction="none").mean(1) * shown[now]
    # The actor must please the critic as it is, and not bend it.
    fixed = {name: one.detach() for name, one in network.move.named_parameters()}
    moved = here + functional_call(network.move, fixed, torch.cat([known.detach(), chosen], dim=1))
    return critic + 2 * cloning.mean() + critic_weight * (moved - goals).norm(dim=1).mean()


def distances(these: Tensor, those: Tensor) -> Tensor:
    """(len(these), len(those))"""
    squares = these.square().sum(1, keepdim=True) + those.square().sum(1) - 2 * these @ those.T
    return squares.clamp(min=1e-4).sqrt()
