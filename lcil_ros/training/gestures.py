"""Tells a gesture, such as "turn left", from a task that is steered by sight.

From a few takes of a gesture, a network would learn their pictures by heart, and then turn too far
or too little anywhere else. So training keeps the pictures from it.
"""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import pdist

from lcil_ros.core import Array
from lcil_ros.policies.familiarity import Track

_MIN_TAKES = 4
# How much the commands, summed over each quarter of a take, may differ, as a share of their size.
_MAX_SPREAD = 0.22
# The last views must differ at least this much, as a share of what any two views do.
_MIN_UNLIKENESS = 0.8
_VIEWS = 200


def is_gesture(commands: Sequence[Array], tracks: Sequence[Track]) -> bool:
    """Whether every take of a task makes the same motion, and ends before another view.

    `commands` has (ticks, fields) for each take, scaled but not centred.
    """
    if len(tracks) < _MIN_TAKES:
        return False
    sums = np.array([[part.sum(0) for part in np.array_split(one, 4)] for one in commands])
    if np.linalg.norm(sums.std(axis=0, ddof=1)) > _MAX_SPREAD * np.linalg.norm(sums.mean(axis=0)):
        return False
    views = np.concatenate([track.views for track in tracks])
    usual = pdist(views[:: 1 + len(views) // _VIEWS]).mean()
    return bool(pdist([track.views[-1] for track in tracks]).mean() > _MIN_UNLIKENESS * usual)
