"""A perceptron of bayesian-torch's layers, used as its README shows."""

import statistics
import time
from itertools import pairwise

import numpy as np
import torch
from bayesian_torch.layers import LinearReparameterization
from torch.nn import functional


class Peer:
    def load(self, path: str, widths: list[int]) -> None:
        self._data = {name: torch.from_numpy(rows) for name, rows in np.load(path).items()}
        self._widths = widths
        torch.set_num_threads(1)

    def train(self, steps: int, batch: int, rate: float, kl_weight: float) -> list[float]:
        """The seconds, and the held-out error. One draw a step is its cheapest way to train."""
        torch.manual_seed(0)
        self._layers = torch.nn.ModuleList(
            LinearReparameterization(*pair, prior_variance=0.4, posterior_rho_init=-5.0)
            for pair in pairwise(self._widths)
        )
        optimiser = torch.optim.Adam(self._layers.parameters(), rate, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, rate, total_steps=steps, pct_start=0.1
        )
        inputs, wanted, started = self._data["inputs"], self._data["wanted"], time.perf_counter()
        for _ in range(steps):
            rows = torch.randint(len(inputs), (batch,))
            error = functional.smooth_l1_loss(self._forward(inputs[rows]), wanted[rows], beta=0.2)
            optimiser.zero_grad()
            (error + kl_weight * sum(layer.kl_loss() for layer in self._layers)).backward()
            optimiser.step()
            schedule.step()
        seconds = time.perf_counter() - started
        misses = self._drawn(self._data["unseen_inputs"], 25)[0] - self._data["unseen_wanted"]
        return [seconds, float(misses.abs().mean())]

    def step_ms(self, draws: int) -> float:
        times = []
        for row in self._data["inputs"][:300]:
            started = time.perf_counter()
            self._drawn(row[None], draws)
            times.append(time.perf_counter() - started)
        return 1000 * statistics.median(times)

    @torch.inference_mode()
    def _drawn(self, inputs: torch.Tensor, draws: int) -> tuple[torch.Tensor, torch.Tensor]:
        outputs = torch.stack([self._forward(inputs) for _ in range(draws)])
        return outputs.mean(0), outputs.std(0)

    def _forward(self, x: torch.Tensor) -> torch.Tensor:
        for depth, layer in enumerate(self._layers):
            x = layer(functional.silu(x) if depth else x, return_kl=False)
        return x
