"""Angles and quaternions in a form that neither wraps round nor flips its sign."""

import numpy as np
from scipy.spatial.transform import Rotation

from lcil_ros.core import Array


def waves(values: Array) -> Array:
    """An angle (..., 1) or a planar quaternion (z, w) as its cosine and sine.

    A whole quaternion (x, y, z, w) gives two columns of its matrix, (..., 6).
    """
    if values.shape[-1] == 4:
        # Drivers that measure no orientation leave it all zeros.
        unset = np.abs(values).max(axis=-1, keepdims=True) < 1e-6
        matrices = Rotation.from_quat(
            np.where(unset, [0, 0, 0, 1], values).reshape(-1, 4)
        ).as_matrix()
        return np.asarray(matrices[..., :2].reshape(*values.shape[:-1], 6))
    angle = values if values.shape[-1] == 1 else 2 * np.arctan2(values[..., :1], values[..., 1:])
    return np.concatenate([np.cos(angle), np.sin(angle)], axis=-1)


def wave_count(columns: list[int]) -> int:
    return 6 if len(columns) == 4 else 2
