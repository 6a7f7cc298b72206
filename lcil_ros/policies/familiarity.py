"""Doubts that weight uncertainty lacks: a new scene, an unexpected response, and no progress.

Each is about 1 on a familiar tick. All are fitted in closed form, after the network is trained.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from lcil_ros.core import Array

# A direction in which the scenes never varied counts as having this share of the mean variance.
_VARIANCE_FLOOR = 0.01
_HISTORY = 3
_RANDOM_FEATURES = 192
_RIDGE = 1e-3
# A response that is off by less than this share of what a usual command does is no surprise.
_RESPONSE_TOLERANCE = 0.4
# Nor is a tremor of this size in a part of the state that never moved.
_TREMOR = 0.05
# A view is compared with those from this many seconds ago up to that many.
_REVISIT_S = (1.0, 30.0)
_SAME_VIEW = 0.05
# Tasks are cyclic, as walking is, if a view is usually this near to an earlier one.
_CYCLIC_BELOW = 0.4
# They hold still, as balancing does, if a view also changes by less than this share of its spread.
_STILL_BELOW = 0.4
_THUMBNAIL = (8, 6)


@dataclass(frozen=True)
class Track:
    """Consecutive ticks: standardised `states` and `commands`, and `views`. Each is (ticks, n)."""

    states: Array
    commands: Array
    views: Array


@dataclass(frozen=True)
class Familiarity:
    """A Gaussian over scenes, a one-step model of the state, and how the view changes.

    `view_change` is the usual change within a second. It is 0 where holding still is the task.
    """

    scene_mean: Array
    scene_whitening: Array
    mixing: Array
    response: Array
    response_noise: Array
    response_tolerance: Array
    view_change: Array
    cyclic: Array

    @staticmethod
    def fit(scenes: Array, tracks: Sequence[Track], rate_hz: float) -> "Familiarity":
        """`scenes` is (samples, n), with the state in its last columns."""
        lag = _lags(rate_hz)[0]
        changes = [np.linalg.norm(t.views[lag:] - t.views[:-lag], axis=1) for t in tracks]
        pooled = np.concatenate(changes)
        usual = max(np.median(pooled), 1e-3) if len(pooled) and tracks[0].views.size else 0.0
        sample = [t.views[:600] for t in tracks[:: 1 + len(tracks) // 10]]
        nearest = np.concatenate([_distances(views, lag, rate_hz, False) for views in sample])
        cyclic = len(nearest) > 0 and np.median(nearest) < _CYCLIC_BELOW * usual
        spread = np.linalg.norm(np.concatenate(sample).std(axis=0))
        return Familiarity(
            scenes.mean(axis=0),
            whitening(scenes, tracks[0].states.shape[1]),
            *_fit_response(tracks),
            np.array([0.0 if cyclic and usual < _STILL_BELOW * spread else usual]),
            np.array([cyclic]),
        )

    def novelty(self, scenes: Array) -> Array:
        return mahalanobis(scenes, self.scene_mean, self.scene_whitening)

    def surprise(self, states: Array, commands: Array) -> Array:
        """How far the last of each _HISTORY consecutive states is from what was to be expected."""
        causes, effects = _causes_and_effects(states, commands)
        error = _features(causes, self.mixing) @ self.response - effects
        slack = self.response_tolerance**2
        return _root_mean((error**2 + slack) / (self.response_noise**2 + slack))


class Watch:
    """Follows one run, in pieces of any length."""

    def __init__(self, familiarity: Familiarity, rate_hz: float) -> None:
        self._familiarity, self._rate_hz = familiarity, rate_hz
        self._recent: deque[tuple[Array, Array]] = deque(maxlen=_HISTORY - 1)
        self._views: Array | None = None

    def doubts(self, scenes: Array, track: Track) -> dict[str, Array]:
        """Each is (ticks,). A robot has only those doubts that its sensors allow."""
        found = {}
        if scenes.shape[1]:
            found["novelty"] = self._familiarity.novelty(scenes)
        if self._familiarity.view_change[0]:
            found["progress"] = self._sameness(track.views)
        if track.states.shape[1]:
            ticks = [*self._recent, *zip(track.states, track.commands, strict=True)]
            self._recent.extend(ticks[-len(scenes) :])
            surprise = self._familiarity.surprise(*map(np.array, zip(*ticks, strict=True)))
            found["surprise"] = np.concatenate([np.ones(len(scenes) - len(surprise)), surprise])
        return found

    def _sameness(self, views: Array) -> Array:
        """High while the robot is stuck or, unless its tasks are cyclic, goes in circles."""
        seen = views if self._views is None else np.concatenate([self._views, views])
        lag, memory = _lags(self._rate_hz)
        self._views, first = seen[-memory:], max(lag, len(seen) - len(views))
        distances = _distances(seen, first, self._rate_hz, bool(self._familiarity.cyclic[0]))
        shares = distances / self._familiarity.view_change[0]
        return 1 / (np.concatenate([np.ones(len(views) - len(shares)), shares]) + _SAME_VIEW)


def _distances(views: Array, first: int, rate_hz: float, cyclic: bool) -> Array:
    """From each view after `first` to the nearest older one or, if cyclic, the farthest recent."""
    (lag, memory), found = _lags(rate_hz), []
    for now in range(first, len(views)):
        earlier = views[now - lag : now] if cyclic else views[max(0, now - memory) : now - lag + 1]
        gaps = earlier - views[now]
        squares = np.einsum("ij,ij->i", gaps, gaps)
        found.append(squares.max() if cyclic else squares.min())
    return np.sqrt(found)


def view(images: Sequence[Array], state: Array) -> Array:
    """(n,): a thumbnail of each camera's picture or, without a camera, the state."""
    small = [cv2.resize(image, _THUMBNAIL, interpolation=cv2.INTER_AREA) for image in images]
    return np.concatenate(small, axis=None, dtype=np.float32) if small else state


def mahalanobis(scenes: Array, mean: Array, whitener: Array) -> Array:
    """(ticks,): the distance of each of (ticks, n), per dimension."""
    return _root_mean(((scenes - mean) @ whitener) ** 2)


def _lags(rate_hz: float) -> list[int]:
    return [max(1, round(seconds * rate_hz)) for seconds in _REVISIT_S]


def _root_mean(squares: Array) -> Array:
    return np.asarray(np.sqrt(squares.sum(axis=1) / squares.shape[1]))


def whitening(scenes: Array, state_width: int) -> Array:
    centred = scenes.astype(np.float64) - scenes.mean(axis=0)
    covariance = centred.T @ centred / len(scenes)
    scales = np.ones(len(covariance))
    if pictured := len(covariance) - state_width:
        scales[:pictured] = max(covariance.diagonal()[:pictured].mean(), 1e-6)
    floored = covariance + np.diag(_VARIANCE_FLOOR * scales)
    return np.ascontiguousarray(np.linalg.inv(np.linalg.cholesky(floored)).T, np.float32)


def _causes_and_effects(states: Array, commands: Array) -> tuple[Array, Array]:
    """The earlier states and the commands since, the latest last; and the change of state."""
    count = max(0, len(states) - _HISTORY + 1)
    earlier = [states[at : at + count] for at in range(_HISTORY - 1)]
    given = [commands[at : at + count] for at in range(_HISTORY)]
    return np.concatenate([*earlier, *given], 1), states[_HISTORY - 1 :] - earlier[-1]


def _features(causes: Array, mixing: Array) -> Array:
    linear = np.concatenate([causes, np.ones((len(causes), 1), causes.dtype)], 1)
    # The linear terms are scaled up, so that the ridge holds back only the others.
    return np.concatenate([10 * linear, np.tanh(linear @ mixing)], 1)


def _fit_response(tracks: Sequence[Track]) -> tuple[Array, Array, Array, Array]:
    """Ridge regression on random features: the mixing, the weights, the noise and the tolerance."""
    pairs = [_causes_and_effects(track.states, track.commands) for track in tracks]
    causes, effects = (np.concatenate(parts, dtype=float) for parts in zip(*pairs, strict=True))
    width, count = causes.shape[1], max(len(causes), 1)
    mixing = np.random.default_rng(0).normal(0, width**-0.5, (width + 1, _RANDOM_FEATURES))
    features = _features(causes, mixing)
    ridge = (1 + _RIDGE * count) * np.eye(features.shape[1])
    weights = np.linalg.solve(features.T @ features + ridge, features.T @ effects)
    noise = np.sqrt(((features @ weights - effects) ** 2).sum(axis=0) / count)
    fields = tracks[0].commands.shape[1]
    # What a lasting command of one standard deviation does to each part of the state.
    lasting = 10 * weights[width - _HISTORY * fields : width].reshape(
        _HISTORY, fields, -1 if effects.shape[1] else 0
    ).sum(0)
    tolerance = _RESPONSE_TOLERANCE * np.linalg.norm(lasting, axis=0)
    still = np.abs(effects).max(axis=0, initial=0) < _TREMOR
    return mixing, np.ascontiguousarray(weights), noise, tolerance + np.where(still, _TREMOR, 1e-3)
