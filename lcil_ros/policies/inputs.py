"""Frames to the network's inputs. Training and running both go through here."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, ConfigDict

from lcil_ros.core import Array, Frame
from lcil_ros.episodes.episode import Episode
from lcil_ros.errors import InputError, SensorError

_CONSTANT_BELOW = 1e-4
_CLIP = 8.0


class Scale(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    mean: list[float]
    deviation: list[float]

    @staticmethod
    def fit(rows: Array) -> "Scale":
        """A constant keeps its SI unit, so that it does not blow up when it later moves."""
        deviation = rows.std(axis=0, dtype=np.float64)
        return Scale(
            mean=rows.mean(axis=0, dtype=np.float64).tolist(),
            deviation=np.where(deviation < _CONSTANT_BELOW, 1.0, deviation).tolist(),
        )

    def apply(self, values: Array) -> Array:
        return ((values - self.mean) / self.deviation).astype(np.float32)

    def undo(self, values: Array) -> Array:
        return np.asarray(values * self.deviation + self.mean)


class Preprocessor(BaseModel):
    """Which observations the network reads, and the statistics that standardise them."""

    model_config = ConfigDict(frozen=True)

    cameras: list[str]
    vectors: dict[str, int]
    state: Scale
    action: Scale
    progress: Scale

    @staticmethod
    def fit(episodes: Sequence[Episode]) -> "Preprocessor":
        first = dict(sorted(episodes[0].observations.items()))
        vectors = {name: rows.shape[1] for name, rows in first.items() if rows.ndim == 2}
        try:
            states = [_state(vectors, episode.observations, len(episode)) for episode in episodes]
        except SensorError as error:
            raise InputError(f"the episodes differ from each other: {error}") from None
        progress = [_increments(episode.held).cumsum(axis=0) for episode in episodes]
        return Preprocessor(
            cameras=[name for name in first if name not in vectors],
            vectors=vectors,
            state=Scale.fit(np.concatenate(states)),
            action=Scale.fit(np.concatenate([episode.actions for episode in episodes])),
            progress=Scale.fit(np.concatenate(progress)),
        )

    def vector_width(self, window: int) -> int:
        history = window * (len(self.state.mean) + len(self.action.mean))
        return history + len(self.progress.mean)


@dataclass(frozen=True)
class Inputs:
    """The last k ticks, oldest first.

    `images` has (k, height, width, 3) for each camera. `vector` holds the k states, the k held
    commands, and the progress since the command began: ticks, and each field's summed commands.
    Without progress, "turn left" could never end on a robot that does not see its heading.
    """

    images: list[Array]
    vector: Array


class Window:
    """The moving window of one run. Its first tick stands in for those before it."""

    def __init__(self, preprocessor: Preprocessor, length: int) -> None:
        self._preprocessor = preprocessor
        self._ticks: deque[tuple[list[Array], Array, Array]] = deque(maxlen=length)
        self._length = length
        self._progress = np.zeros(len(preprocessor.progress.mean))

    def push(self, frame: Frame, held: Array) -> Inputs:
        scales = self._preprocessor
        state = scales.state.apply(_state(scales.vectors, frame.arrays))
        tick = ([frame.arrays[name] for name in scales.cameras], state, scales.action.apply(held))
        self._ticks.extend([tick] * (1 if self._ticks else self._length))
        self._progress += _increments(held)
        images, states, commands = zip(*self._ticks, strict=True)
        vector = np.concatenate([*states, *commands, scales.progress.apply(self._progress)])
        cameras = [np.stack(one) for one in zip(*images, strict=True)]
        return Inputs(cameras, vector.clip(-_CLIP, _CLIP))


def _increments(held: Array) -> Array:
    return np.concatenate([np.ones_like(held[..., :1]), held], axis=-1)


def _state(vectors: dict[str, int], arrays: dict[str, Array], *rows: int) -> Array:
    for name, width in vectors.items():
        if (found := arrays[name].shape[-1]) != width:
            raise SensorError(f"{name} has {found} numbers, but the model expects {width}")
    return np.concatenate([np.zeros((*rows, 0)), *(arrays[name] for name in vectors)], axis=-1)
