"""Tells a camera that is stuck on one frame from a simulated one that has nothing new to show."""

import numpy as np

from lcil_ros.core import Array, Driver

_NOISY_FRAMES = 5
# Noise changes a share of the values, in most rows, and each apart from its neighbours.
_NOISE_SHARE, _NOISE_ROWS = 0.03, 0.75
_NOISE_CORRELATION = 0.3


class FreezeWatch:
    """A sensor with noise never repeats a frame, so one that does is frozen.

    One without noise repeats whenever nothing moves. It is frozen once the policy has moved the
    robot for `max_age_s` and nothing has changed, and stays so until something does.
    """

    def __init__(self, max_age_s: float) -> None:
        self._max_age_s = max_age_s
        self._last: tuple[Array, Array] | None = None
        self._now = 0.0
        self._same_s = self._driven_s = 0.0
        self._noisy_frames = 0
        self._repeats = self._has_rested = False

    @property
    def is_frozen(self) -> bool:
        noisy = self._noisy_frames >= _NOISY_FRAMES
        return self._repeats and (self._same_s if noisy else self._driven_s) > self._max_age_s

    def see(self, array: Array, data: Array, arrived: float, mover: Driver) -> None:
        """Takes each new message's array, and the bytes of its pixels."""
        last, self._last = self._last, (array, data)
        if last and np.array_equal(array, last[0]) and np.array_equal(data, last[1]):
            self._repeats = True
            return
        if self._repeats and self._same_s > self._max_age_s and not self.is_frozen:
            self._has_rested = True
        undecided = self._noisy_frames < _NOISY_FRAMES and not self._has_rested
        if last and undecided and mover is Driver.NOBODY:
            self._noisy_frames += _is_noise(array.astype(np.float32) - last[0])
        self._now, self._same_s, self._driven_s, self._repeats = arrived, 0.0, 0.0, False

    def wait(self, now: float, mover: Driver) -> None:
        passed, self._now = max(0.0, now - self._now), now
        self._same_s += passed
        self._driven_s += passed * (mover is Driver.POLICY)


def _is_noise(change: Array) -> bool:
    if np.count_nonzero(change) < _NOISE_SHARE * change.size:
        return False
    if change.ndim > 1 and change.any(axis=(1, 2)).mean() < _NOISE_ROWS:
        return False
    change = change - change.mean()
    neighbours = [change[1:] * change[:-1]]
    if change.ndim > 1:
        neighbours.append(change[:, 1:] * change[:, :-1])
    most = _NOISE_CORRELATION * np.square(change).sum()
    return all(abs(products.sum()) < most for products in neighbours)
