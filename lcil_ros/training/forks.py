"""Finds whether the takes of a task part ways where the robot sees no difference."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.spatial.distance import cdist

from lcil_ros.core import Array
from lcil_ros.episodes.episode import Episode
from lcil_ros.policies.familiarity import view
from lcil_ros.policies.inputs import Preprocessor

_AHEAD_S = 1.0
_SAMPLES_PER_S, _MAX_SAMPLES = 5, 2000
# Two views are the same within this share of what a view usually changes by in _AHEAD_S.
_SAME = 0.3
# Two futures are opposed where a field's mean is this many standard deviations on either side of 0.
_OPPOSED = 0.7
# Above this share of takes with a fork, one answer to each view is not enough.
MULTIMODAL_ABOVE = 0.2


def forking_share(episodes: Sequence[Episode], tasks: Sequence[int], rate_hz: float) -> float:
    """Of the takes of the task that has most forks. Commands are taken to be speeds."""
    own = [[e for e, its in zip(episodes, tasks, strict=True) if its == at] for at in set(tasks)]
    scales = Preprocessor.fit(episodes)
    return max(_share(takes, scales, rate_hz) for takes in own)


def _share(takes: list[Episode], scales: Preprocessor, rate_hz: float) -> float:
    stride, ahead = max(1, round(rate_hz / _SAMPLES_PER_S)), max(1, round(_AHEAD_S * rate_hz))
    kept = np.cumsum([len(take) / stride for take in takes]) <= _MAX_SAMPLES
    takes = takes[: max(2, kept.sum())]
    stride *= 1 + sum(map(len, takes)) // stride // (_MAX_SAMPLES + len(takes))
    views = [_views(take, scales, stride) for take in takes]
    lag = max(1, ahead // stride)
    changes = np.concatenate([np.linalg.norm(one[lag:] - one[:-lag], axis=1) for one in views])
    if not changes.any():
        return 0.0
    means = [uniform_filter1d(t.actions, ahead, 0, origin=-(ahead // 2))[::stride] for t in takes]
    futures = np.concatenate(means) / scales.action.deviation
    sides = np.sign(futures) * (np.abs(futures) > _OPPOSED)
    owner, every = np.repeat(range(len(takes)), list(map(len, views))), np.concatenate(views)
    distances = np.where(owner[:, None] == owner, np.inf, cdist(every, every))
    nearest = distances.argmin(axis=1)
    same = distances.min(axis=1) < _SAME * np.median(changes)
    return len(set(owner[same & (sides * sides[nearest] < 0).any(axis=1)])) / len(takes)


def _views(take: Episode, scales: Preprocessor, stride: int) -> Array:
    sampled = {name: rows[::stride] for name, rows in take.observations.items()}
    states = scales.state.apply(scales.raw_state(sampled, len(take.held[::stride])))
    pictures = [sampled[name] for name in scales.cameras]
    return np.array([view([one[at] for one in pictures], row) for at, row in enumerate(states)])
