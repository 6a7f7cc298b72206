"""At which ticks of a take its task is done."""

import numpy as np

from lcil_ros.core import Array
from lcil_ros.episodes.episode import Episode

# The end of a take counts as done for this long, even if the robot was still moving.
MIN_DONE_S = 0.3
MIN_DONE_TICKS = 3


def done_labels(episode: Episode, rate_hz: float) -> Array:
    """(ticks,): whether the task is done, which it is once the robot has come to its last rest."""
    if not episode.finished:
        return np.zeros(len(episode), bool)
    at_rest = episode.rests_from or 1 + np.flatnonzero(episode.actions.any(axis=1)).max(initial=0)
    ending = len(episode) - max(MIN_DONE_TICKS, round(MIN_DONE_S * rate_hz))
    return np.arange(len(episode)) >= max(1, min(at_rest, ending))
