"""Bayes-by-Backprop (Blundell et al., 2015): each weight follows N(mean, softplus(rho)^2)."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

PRIOR_DEVIATION = 0.4
_INITIAL_RHO = -5.0


class BayesianLinear(nn.Module):
    """`mean` and `rho` are (inputs + 1, outputs); the last row is the bias."""

    def __init__(self, inputs: int, outputs: int, bayesian: bool = True) -> None:
        super().__init__()
        bound = math.sqrt(3 / inputs)
        self.mean = nn.Parameter(torch.empty(inputs + 1, outputs).uniform_(-bound, bound))
        self.rho = nn.Parameter(torch.full_like(self.mean, _INITIAL_RHO)) if bayesian else None

    def forward(self, x: Tensor) -> Tensor:
        """(batch, inputs) to (batch, outputs), with other weights drawn for each row.

        The reparameterisation is local (Kingma et al., 2015): a sum of Gaussians is Gaussian, so
        drawing the output is the same as drawing the weights, with less noise in the gradient.
        """
        mean = torch.addmm(self.mean[-1], x, self.mean[:-1])
        if self.rho is None:
            return mean
        variance = functional.softplus(self.rho).square()
        deviation = torch.addmm(variance[-1], x.square(), variance[:-1]).sqrt()
        return mean + deviation * torch.randn_like(mean)

    def kl(self) -> Tensor:
        """KL(posterior || prior), summed over the weights, in nats."""
        if self.rho is None:
            return self.mean.new_zeros(())
        ratio = functional.softplus(self.rho) / PRIOR_DEVIATION
        return (
            (ratio.square() + (self.mean / PRIOR_DEVIATION).square() - 1) / 2 - ratio.log()
        ).sum()

    def draw(self, count: int, generator: torch.Generator) -> Tensor:
        """(count, inputs + 1, outputs). The noise comes from the CPU, so devices agree."""
        if self.rho is None:
            return self.mean.detach()[None]
        noise = torch.randn((count, *self.mean.shape), generator=generator).to(self.mean.device)
        return (self.mean + functional.softplus(self.rho) * noise).detach()


class Perceptron(nn.Module):
    def __init__(self, widths: list[int], bayesian: bool) -> None:
        super().__init__()
        self.stages = [BayesianLinear(*pair, bayesian) for pair in pairwise(widths)]
        self.layers = nn.ModuleList(self.stages)

    def forward(self, x: Tensor, drawn: list[Tensor] | None = None) -> Tensor:
        """(batch, in) to (batch, out) or, with weights from `draw`, to (draws, batch, out)."""
        if drawn:
            x = x.expand(len(drawn[0]), -1, -1)
        for depth, layer in enumerate(self.stages):
            x = functional.silu(x) if depth else x
            x = torch.baddbmm(drawn[depth][:, -1:], x, drawn[depth][:, :-1]) if drawn else layer(x)
        return x

    def kl(self) -> Tensor:
        return torch.stack([layer.kl() for layer in self.stages]).sum()

    def draw(self, count: int) -> list[Tensor]:
        """The same draws every time, so that a model's doubts match its calibration."""
        generator = torch.Generator().manual_seed(0)
        return [layer.draw(count, generator) for layer in self.stages]
