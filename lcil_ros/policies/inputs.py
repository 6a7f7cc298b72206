"""Frames to the network's inputs. Training and running both go through here."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, model_validator

from lcil_ros.core import Array, Frame, progress_steps
from lcil_ros.episodes.episode import Episode
from lcil_ros.errors import InputError, SensorError
from lcil_ros.policies.familiarity import Track, view
from lcil_ros.policies.rotations import wave_count, waves
from lcil_ros.robot.observations import Pixels

# In SI units: a sensor that varies by less than the first is only jittering, and one that varies
# by less than the second is scaled as if it did not.
_JITTER, _MIN_STATE_DEVIATION = 0.002, 0.02
_MAX_CAMERAS, _MAX_NUMBERS = 16, 100_000
_CLIP = 8.0
_MEAN_LEVEL, _MAX_GAIN = 135.0, 10.0


class Scale(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    mean: list[float]
    deviation: list[PositiveFloat]

    @staticmethod
    def fit(rows: Array, constant_below: float = 1e-4, floor: float | Array = 0.0) -> "Scale":
        """A constant keeps its SI unit, so that it does not blow up when it later moves."""
        deviation = rows.std(axis=0, dtype=np.float64)
        return Scale(
            mean=rows.mean(axis=0, dtype=np.float64).tolist(),
            deviation=np.where(deviation < constant_below, 1.0, deviation.clip(floor)).tolist(),
        )

    def apply(self, values: Array) -> Array:
        mean, deviation = self._arrays
        return np.asarray((values - mean) / deviation, np.float32)

    def undo(self, values: Array) -> Array:
        mean, deviation = self._arrays
        return np.asarray(values * deviation + mean)

    @cached_property
    def _arrays(self) -> tuple[Array, Array]:
        return np.array(self.mean), np.array(self.deviation)


def progress_scale(episodes: Sequence[Episode]) -> Scale:
    progress = [progress_steps(one.held).cumsum(axis=0) + (one.progress or 0) for one in episodes]
    return Scale.fit(np.concatenate(progress))


@dataclass(frozen=True)
class Joint:
    """A commanded position, and where it is measured.

    Its deviation counts as `scale` at least, or a later task that moves it would go off the scale.
    """

    field: int
    observation: str
    column: int
    scale: float


class Preprocessor(BaseModel):
    """Which observations the network reads, and the statistics that standardise them.

    `cameras` gives each picture's height and width, and `vectors` each other one's length.
    `rotations` is as in an `Episode`. They come last in the state, as their waves.
    """

    model_config = ConfigDict(frozen=True)

    cameras: Annotated[dict[str, tuple[Pixels, Pixels]], Field(max_length=_MAX_CAMERAS)]
    vectors: dict[str, Annotated[int, Field(ge=1, le=_MAX_NUMBERS)]]
    rotations: dict[str, list[list[int]]] = {}
    state: Scale
    action: Scale
    progress: Scale

    @staticmethod
    def fit(episodes: Sequence[Episode], joints: Sequence[Joint] = ()) -> "Preprocessor":
        first = dict(sorted(episodes[0].observations.items()))
        vectors = {name: rows.shape[1] for name, rows in first.items() if rows.ndim == 2}
        rotations = {name: found for name, found in episodes[-1].rotations.items() if found}
        try:
            states = [_state(vectors, rotations, one.observations, len(one)) for one in episodes]
        except SensorError as error:
            raise InputError(f"the episodes cannot be learned together: {error}") from None
        least = {name: np.full(width, _MIN_STATE_DEVIATION) for name, width in vectors.items()}
        least_commands = np.zeros(episodes[0].actions.shape[1])
        for joint in joints:
            least[joint.observation][joint.column] = least_commands[joint.field] = joint.scale
        state, actions = np.concatenate(states), np.concatenate([one.actions for one in episodes])
        floor = np.full(state.shape[1], _MIN_STATE_DEVIATION)
        plain = _plain(least, rotations)
        floor[: len(plain)] = plain
        return Preprocessor(
            cameras={name: rows.shape[1:3] for name, rows in first.items() if name not in vectors},
            vectors=vectors,
            rotations=rotations,
            state=Scale.fit(state, _JITTER, floor),
            action=Scale.fit(actions, floor=least_commands),
            progress=progress_scale(episodes),
        )

    @model_validator(mode="after")
    def _check_widths(self) -> "Preprocessor":
        for name, groups in self.rotations.items():
            columns = [column for group in groups for column in group]
            known = all(0 <= column < self.vectors.get(name, 0) for column in columns)
            sized = {len(group) for group in groups} <= {1, 2, 4}
            if not (known and sized and len(set(columns)) == len(columns)):
                raise ValueError(f"rotations.{name} does not fit that observation")
        turning = sum(len(group) for groups in self.rotations.values() for group in groups)
        fields, state = len(self.action.mean), sum(self.vectors.values()) - turning + self.waves
        for scale, width in (self.state, state), (self.action, fields), (self.progress, 1 + fields):
            if not len(scale.mean) == len(scale.deviation) == width:
                raise ValueError("its statistics do not fit its observations and actions")
        return self

    @property
    def waves(self) -> int:
        return sum(wave_count(group) for groups in self.rotations.values() for group in groups)

    def raw_state(self, arrays: dict[str, Array], *rows: int) -> Array:
        """(*rows, n): every observation but the pictures, not yet standardised."""
        return _state(self.vectors, self.rotations, arrays, *rows)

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
        tick = (scales.state.apply(scales.raw_state(frame.arrays)), scales.action.apply(held))
        self._ticks.extend([tick] * (1 if self._ticks else self._length))
        self._progress += progress_steps(held)
        states, commands = zip(*self._ticks, strict=True)
        vector = np.concatenate([*states, *commands, scales.progress.apply(self._progress)])
        images = [expose(frame.arrays[name]) for name in scales.cameras]
        return Inputs(images, *tick, vector.clip(-_CLIP, _CLIP))


def track_of(inputs: Sequence[Inputs]) -> Track:
    rows = [(one.state, one.command, view(one.images, one.state)) for one in inputs]
    return Track(*map(np.array, zip(*rows, strict=True)))


def expose(image: Array) -> Array:
    """Brings a picture to one mean level, so that dim light alone changes nothing."""
    level = max(sum(cv2.mean(image)) / 3, _MEAN_LEVEL / _MAX_GAIN)
    return np.asarray(cv2.convertScaleAbs(image, alpha=_MEAN_LEVEL / level))


def _state(
    vectors: dict[str, int],
    rotations: dict[str, list[list[int]]],
    arrays: dict[str, Array],
    *rows: int,
) -> Array:
    for name, width in vectors.items():
        if (found := arrays[name].shape[-1]) != width:
            raise SensorError(f"{name} has {found} numbers, but the model expects {width}")
    plain = _plain({name: arrays[name] for name in vectors}, rotations, *rows)
    turning = [waves(arrays[name][..., one]) for name in vectors for one in rotations.get(name, [])]
    return np.concatenate([plain, *turning], axis=-1) if turning else plain


def _plain(arrays: dict[str, Array], rotations: dict[str, list[list[int]]], *rows: int) -> Array:
    parts = [
        np.delete(values, np.concatenate(rotations[name]), -1) if rotations.get(name) else values
        for name, values in arrays.items()
    ]
    return np.concatenate([np.zeros((*rows, 0)), *parts], axis=-1)
