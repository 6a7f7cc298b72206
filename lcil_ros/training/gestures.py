"""Tells a gesture, such as "turn left", from a task that is steered by sight.

From a few takes of a gesture, a network would learn their pictures by heart, and then turn too far
or too little anywhere else. So training keeps the pictures from it.
"""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import pdist

from lcil_ros.core import Array
from lcil_ros.episodes.episode import Episode
from lcil_ros.policies.familiarity import view
from lcil_ros.policies.inputs import Preprocessor, Scale, progress_scale
from lcil_ros.policies.model import Manifest

_MIN_TAKES = 4
# How much the commands, summed over each quarter of a take, may differ, as a share of their size.
_MAX_SPREAD = 0.22
# The last views must differ at least this much, as a share of what any two views do.
_MIN_UNLIKENESS = 0.8
_VIEWS = 200


def mark_gestures(manifest: Manifest, episodes: Sequence[Episode], tasks: Sequence[int]) -> None:
    if manifest.has_positions:
        # Positions differ little between takes even where the camera decides them.
        return
    for at, task in enumerate(manifest.tasks):
        own = [episode for episode, its in zip(episodes, tasks, strict=True) if its == at]
        task.gesture = _gesture(own, manifest.preprocessor)


def _gesture(takes: Sequence[Episode], scales: Preprocessor) -> Scale | None:
    """The scale of its progress, if the takes make one motion and end before different views."""
    if len(takes) < _MIN_TAKES or not scales.cameras:
        return None
    quarters = [[part.sum(axis=0) for part in np.array_split(one.actions, 4)] for one in takes]
    sums = np.array(quarters) / scales.action.deviation
    if np.linalg.norm(sums.std(axis=0, ddof=1)) > _MAX_SPREAD * np.linalg.norm(sums.mean(axis=0)):
        return None
    seen = [[take.observations[name] for name in scales.cameras] for take in takes]
    views = [[view(images, np.zeros(0)) for images in zip(*one, strict=True)] for one in seen]
    every: Array = np.concatenate(views)
    usual = pdist(every[:: 1 + len(every) // _VIEWS]).mean()
    unlike = pdist([one[-1] for one in views]).mean() > _MIN_UNLIKENESS * usual
    return progress_scale(takes) if unlike else None
