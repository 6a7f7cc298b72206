"""Which fields a task's takes moved, and within which poses. The network's guess ends there."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, ConfigDict

from lcil_ros.core import Array
from lcil_ros.episodes.episode import Episode
from lcil_ros.policies.flow import Chunks

# A joint that travels less than this share of its slack within a take has only trembled.
_TREMBLING = 0.2
# Poses this share of the takes' own spread beyond them are still like theirs.
_MARGIN = 0.25


class Extent(BaseModel):
    """Each list has an entry for each field of a command."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    low: list[float]
    high: list[float]
    moves: list[bool]

    @staticmethod
    def of(takes: Sequence[Episode], chunks: Chunks, earlier: "Extent | None") -> "Extent":
        commands = [np.vstack([take.held[:1], take.actions]) for take in takes]
        travels = [
            np.where(chunks.relative, np.ptp(one, axis=0), abs(one).max(0)) for one in commands
        ]
        moves = [travel > _TREMBLING * np.array(chunks.slack) for travel in travels]
        if earlier:
            commands.append(np.array([earlier.low, earlier.high]))
            moves.append(np.array(earlier.moves))
        every = np.concatenate(commands)
        return Extent(
            low=every.min(0).tolist(), high=every.max(0).tolist(), moves=np.any(moves, 0).tolist()
        )

    def confine(self, action: Array, held: Array, chunks: Chunks) -> Array:
        """A field that no take moved stays at rest, so that a gripper keeps its load."""
        return np.where(self.moves, action, held * chunks.relative)

    def strangeness(self, held: Array, chunks: Chunks) -> float:
        """1 within the takes' poses. It rises steeply, so that a strange start asks at once."""
        low, high, joints = np.array(self.low), np.array(self.high), chunks.relative
        beyond = np.maximum(low - held, held - high) - _MARGIN * (high - low)
        return 1 + float((beyond[joints] / np.array(chunks.slack)[joints]).max(initial=0)) ** 2
