"""Frames to the network's inputs. Training and running both go through here."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict

from lcil_ros.core import Array, Frame, progress_steps
from lcil_ros.episodes.episode import Episode
from lcil_ros.errors import InputError, SensorError
from lcil_ros.policies.familiarity import Track, view

_CONSTANT_BELOW = 1e-4
_CLIP = 8.0
_MEAN_LEVEL, _MAX_GAIN = 135.0, 10.0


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


def progress_scale(episodes: Sequence[Episode]) -> Scale:
    progress = [progress_steps(one.held).cumsum(axis=0) + (one.progress or 0) for one in episodes]
    return Scale.fit(np.concatenate(progress))


class Preprocessor(BaseModel):
    """Which observations the network reads, and the statistics that standardise them.

    `cameras` gives each picture's height and width, and `vectors` each other one's length.
    """

    model_config = ConfigDict(frozen=True)

    cameras: dict[str, tuple[int, int]]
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
        return Preprocessor(
            cameras={name: rows.shape[1:3] for name, rows in first.items() if name not in vectors},
            vectors=vectors,
            state=Scale.fit(np.concatenate(states)),
            action=Scale.fit(np.concatenate([episode.actions for episode in episodes])),
            progress=progress_scale(episodes),
        )

    def vector_width(self, window: int) -> int:
        history = window * (len(self.state.mean) + len(self.action.mean))
        return history + len(self.progress.mean)


@dataclass(frozen=True)
class Inputs:
    """One tick: each camera's exposed image, and the standardised state and held command.

    `vector` holds the last k states and held commands, oldest first, and the run's progress.
    Without progress, "turn left" could never end on a robot that does not see its heading.
    """

    images: list[Array]
    state: Array
    command: Array
    vector: Array


class Window:
    """The moving window of one run. Its first tick stands in for those before it."""

    def __init__(self, preprocessor: Preprocessor, length: int, progress: Sequence[float]) -> None:
        self._preprocessor, self._length = preprocessor, length
        self._ticks: deque[tuple[Array, Array]] = deque(maxlen=length)
        self._progress = np.array(progress or [0.0] * len(preprocessor.progress.mean))

    def push(self, frame: Frame, held: Array) -> Inputs:
        scales = self._preprocessor
        tick = (scales.state.apply(_state(scales.vectors, frame.arrays)), scales.action.apply(held))
        self._ticks.extend([tick] * (1 if self._ticks else self._length))
        self._progress += progress_steps(held)
        states, commands = zip(*self._ticks, strict=True)
        vector = np.concatenate([*states, *commands, scales.progress.apply(self._progress)])
        images = [_expose(frame.arrays[name]) for name in scales.cameras]
        return Inputs(images, *tick, vector.clip(-_CLIP, _CLIP))


def track_of(inputs: Sequence[Inputs]) -> Track:
    rows = [(one.state, one.command, view(one.images, one.state)) for one in inputs]
    return Track(*map(np.stack, zip(*rows, strict=True)))


def _expose(image: Array) -> Array:
    """Brings a picture to one mean level, so that dim light alone changes nothing."""
    level = max(sum(cv2.mean(image)) / 3, _MEAN_LEVEL / _MAX_GAIN)
    return np.asarray(cv2.convertScaleAbs(image, alpha=_MEAN_LEVEL / level))


def _state(vectors: dict[str, int], arrays: dict[str, Array], *rows: int) -> Array:
    for name, width in vectors.items():
        if (found := arrays[name].shape[-1]) != width:
            raise SensorError(f"{name} has {found} numbers, but the model expects {width}")
    return np.concatenate([np.zeros((*rows, 0)), *(arrays[name] for name in vectors)], axis=-1)
