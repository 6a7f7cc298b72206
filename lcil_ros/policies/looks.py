"""Doubts from the raw picture, for changes that a trained network is blind to.

Each is 1 on a familiar picture.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from lcil_ros.core import Array

_CELL_PIXELS = 4
# Colours are counted in cubes of this many levels. One is familiar if this many cells had it.
_LEVELS, _MIN_CELLS = 8, 3
# A colour this many levels from any familiar one doubles the doubt, if so many cells have it.
_DOUBLING, _ODD_CELLS = 16.0, 4
_BLUR_SPAN = 4


@dataclass(frozen=True)
class Looks:
    """For each camera: every colour's distance from the familiar ones, and the usual blur at most.

    `strangeness` is uint8 (cameras, 32, 32, 32), and `blur` is (cameras,).
    """

    strangeness: Array
    blur: Array

    @staticmethod
    def fit(pictures: Sequence[Array], varied: Sequence[Array]) -> "Looks":
        """Each has uint8 (samples, height, width, 3) for each camera; `varied` as in training."""
        side = 256 // _LEVELS
        strangeness = np.zeros((len(pictures), side, side, side), np.uint8)
        for table, samples in zip(strangeness, varied, strict=True):
            counts = np.zeros(table.shape, int)
            np.add.at(counts, tuple(np.hstack([_colours(one) for one in samples])), 1)
            table[:] = (_LEVELS * distance_transform_edt(counts < _MIN_CELLS)).clip(max=255)
        blur = [np.quantile([_blur(one) for one in samples], 0.98) for samples in pictures]
        return Looks(strangeness, np.array(blur))

    def doubts(self, images: Sequence[Array]) -> dict[str, float]:
        """The worst of one tick's cameras."""
        if not images:
            return {}
        odd = (
            np.partition(table[tuple(_colours(image))], -_ODD_CELLS)[-_ODD_CELLS:].sum()
            / _ODD_CELLS
            for table, image in zip(self.strangeness, images, strict=True)
        )
        blurred = (_blur(image) / usual for usual, image in zip(self.blur, images, strict=True))
        return {"colour": 1 + float(max(odd)) / _DOUBLING, "blur": float(max(1, *blurred)) ** 2}


def _colours(image: Array) -> Array:
    """(3, cells): the cube of each cell's mean colour."""
    size = (image.shape[1] // _CELL_PIXELS, image.shape[0] // _CELL_PIXELS)
    return np.asarray(
        cv2.resize(image, size, interpolation=cv2.INTER_AREA).reshape(-1, 3).T // _LEVELS
    )


def _blur(image: Array) -> float:
    """The largest step over a few pixels, over the largest between neighbours. 1 is sharp."""
    wide, narrow = (
        max(
            cv2.norm(image[span:], image[:-span], cv2.NORM_INF),
            cv2.norm(image[:, span:], image[:, :-span], cv2.NORM_INF),
        )
        for span in (_BLUR_SPAN, 1)
    )
    return float((wide + 1) / (narrow + 1))
