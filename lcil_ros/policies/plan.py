"""Follows chunks of actions, and hands over smoothly from each to the next."""

import numpy as np
import torch

from lcil_ros.core import Array
from lcil_ros.policies.flow import KNOTS, Chunks, FlowHead

# Of each chunk. The rest is only there to make the start purposeful.
FOLLOWED_KNOTS = 4
# Less noise than in training keeps to the likelier ways, and sheds a human's jerks.
_NOISE = 0.9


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
        """(ticks, fields): straight lines from the command in force through the knots."""
        noise = _NOISE * self._rng.standard_normal((KNOTS, len(held)), np.float32)
        device = self._head.reach.device
        inputs = (torch.from_numpy(one[None]).to(device) for one in (given, vector, noise))
        knots, ticks = self._head.draw(*inputs)[0].cpu().numpy(), self._chunks.ticks
        columns = np.vstack([held, knots]).T
        return np.array([np.interp(range(ticks[-1] + 1), [-1, *ticks], one) for one in columns]).T


def hand_over(rest: Array | None, chunk: Array) -> Array:
    """Fades from the `rest` of the last chunk into the next, up to its first knot.

    A longer blend could average two ways round a thing. Both are (ticks, fields).
    """
    if rest is None:
        return chunk
    fade = len(chunk) // KNOTS
    share = np.arange(1, fade + 1)[:, None] / (fade + 1)
    return np.vstack([rest[:fade] + share * (chunk[:fade] - rest[:fade]), chunk[fade:]])
