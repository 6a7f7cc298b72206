"""Muon (Jordan et al., 2024) for the hidden layers, which it trains in fewer steps than Adam."""

from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.9
# Of the Newton-Schulz iteration, which brings every singular value near to 1.
_COEFFICIENTS, _ITERATIONS = (3.4445, -4.7750, 2.0315), 5


class Muon(torch.optim.Optimizer):
    """Unlike PyTorch's own, it takes convolutions, and is quick on a CPU without bfloat16."""

    def __init__(self, weights: list[Tensor], learning_rate: float, decay: float = 0.0) -> None:
        super().__init__(weights, {"lr": learning_rate, "decay": decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for weight in (one for one in group["params"] if one.grad is not None):
            mean = self.state[weight].setdefault("mean", torch.zeros_like(weight))
            ahead = weight.grad.lerp(mean.lerp_(weight.grad, 1 - _MOMENTUM), _MOMENTUM).flatten(1)
            # So scaled, a step is about as long as one of Adam's at the same rate.
            length = 0.2 * max(ahead.shape) ** 0.5 * group["lr"]
            weight.mul_(1 - group["lr"] * group["decay"])
            weight.sub_(orthogonalised(ahead).reshape(weight.shape), alpha=length)


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors, with singular values of about 1."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    a, b, c = _COEFFICIENTS
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
