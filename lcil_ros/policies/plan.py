"""Follows chunks of actions, and hands over smoothly from each to the next."""

import numpy as np
import torch

from lcil_ros.core import Array
from lcil_ros.policies.flow import KNOTS, Chunks, FlowHead

# Of each chunk. The rest is only there to make the start purposeful, and to choose the next by.
FOLLOWED_KNOTS = 4
_CANDIDATES = 8
# Less noise than in training keeps to the likelier ways, and sheds a human's jerks.
_NOISE = 0.6


class Plan:
    """The chunk in force in one run. Every run draws the same noise, so a replay is exact."""

    def __init__(self, head: FlowHead, chunks: Chunks) -> None:
        self._head, self._chunks = head, chunks
        self._rng = np.random.default_rng(0)
        self._commands: Array | None = None
        self._followed = 0

    def next_command(self, given: Array, vector: Array, held: Array) -> Array:
        """(fields,), standardised like `held`. `given` and `vector` are this tick's (n,) inputs."""
        if self._commands is None or self._followed == FOLLOWED_KNOTS * self._chunks.spacing:
            rest = None if self._commands is None else self._commands[self._followed :]
            self._commands, self._followed = hand_over(rest, self._draw(given, vector, held)), 0
        self._followed += 1
        return np.asarray(self._commands[self._followed - 1])

    @torch.inference_mode()
    def _draw(self, given: Array, vector: Array, held: Array) -> Array:
        """(candidates, ticks, fields): straight lines from the command in force through knots."""
        noise = _NOISE * self._rng.standard_normal((_CANDIDATES, KNOTS, len(held)), np.float32)
        inputs = (torch.from_numpy(one) for one in (given[None], vector[None], noise))
        device = self._head.reach.device
        knots = self._head.draw(*(one.to(device) for one in inputs)).cpu().numpy()
        before = np.concatenate([np.broadcast_to(held, knots[:, :1].shape), knots[:, :-1]], axis=1)
        shares = np.arange(1, self._chunks.spacing + 1)[:, None] / self._chunks.spacing
        lines = before[:, :, None] + shares * (knots - before)[:, :, None]
        return np.asarray(lines.reshape(_CANDIDATES, -1, len(held)))


def hand_over(rest: Array | None, candidates: Array) -> Array:
    """The candidate nearest to the `rest` (ticks, fields) of the last chunk, faded in from that.

    Blending any two chunks could average two ways round a thing. The nearest goes the same way.
    """
    if rest is None:
        return np.asarray(candidates[0])
    gaps = np.square(candidates[:, : len(rest)] - rest).sum(axis=(1, 2))
    chosen = candidates[gaps.argmin()].copy()
    fade = len(chosen) // KNOTS
    share = np.arange(1, fade + 1)[:, None] / (fade + 1)
    chosen[:fade] = rest[:fade] + share * (chosen[:fade] - rest[:fade])
    return np.asarray(chosen)
