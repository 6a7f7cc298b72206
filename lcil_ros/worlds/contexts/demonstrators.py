"""One demonstrator for each context. Each maps an observation (n,) to an action (fields,)."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy

from lcil_ros.core import Array
from lcil_ros.files import share_folder


@dataclass(frozen=True)
class Linear:
    """`weights` (fields, n) act on the observation, standardised by `mean` and `deviation`."""

    weights: Array
    mean: Array
    deviation: Array

    def __call__(self, observation: Array) -> Array:
        return np.asarray(self.weights @ ((observation - self.mean) / self.deviation)).clip(-1, 1)


def stored_path(family: str) -> Path:
    return share_folder() / "models" / "demonstrators" / f"{family}.safetensors"


def save_demonstrators(family: str, found: list[Linear]) -> None:
    arrays = {key: np.stack([vars(one)[key] for one in found]) for key in vars(found[0])}
    stored_path(family).parent.mkdir(exist_ok=True)
    stored_path(family).write_bytes(safetensors.numpy.save(arrays))


def load_demonstrators(family: str) -> list[Linear]:
    arrays = safetensors.numpy.load_file(stored_path(family))
    return [
        Linear(**{key: rows[at] for key, rows in arrays.items()})
        for at in range(len(arrays["weights"]))
    ]


def swing_up(observation: Array) -> Array:
    """Pumps the energy of Gymnasium's 1 kg pendulum to that of the top, and balances it there."""
    cosine, sine, speed = observation
    if cosine > 0.9:
        torque = -10 * math.atan2(sine, cosine) - 2 * speed
    else:
        torque = -(speed**2 / 2 + 15 * (cosine - 1)) * math.tanh(4 * speed)
    return np.array([torque]).clip(-2, 2)
