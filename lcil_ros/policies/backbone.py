"""A frozen pretrained vision transformer, as the first stage of a camera's encoder."""

from copy import deepcopy
from functools import cache
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lcil_ros.errors import InputError, choices
from lcil_ros.language.pretrained import load

Backbone = Literal["", "facebook/dinov2-small"]
BACKBONES: dict[str, Backbone] = {"cnn": "", "dinov2": "facebook/dinov2-small"}
WIDTH = 384
# One patch for each square of this many pixels of the robot file's picture.
CELL_PIXELS = 8
# The first half keeps colour and place, which a policy needs, and costs half as much.
_BLOCKS = 6
_MEAN, _DEVIATION = np.array([123.7, 116.3, 103.5]), np.array([58.4, 57.1, 57.4])


def backbone_named(vision: str) -> Backbone:
    if vision.lower() not in BACKBONES:
        raise InputError(f"there is no vision '{vision}'; {choices(BACKBONES)}")
    return BACKBONES[vision.lower()]


@torch.no_grad()
def patch_features(name: str, images: Tensor) -> Tensor:
    """RGB (batch, height, width, 3) in 0..255 to (batch, height/8, width/8, WIDTH)."""
    network = _shortened(name, images.device)
    cells = [side // CELL_PIXELS for side in images.shape[1:3]]
    mean, deviation = (images.new_tensor(one, dtype=torch.float32) for one in (_MEAN, _DEVIATION))
    pixels = functional.interpolate(
        ((images - mean) / deviation).permute(0, 3, 1, 2),
        [count * network.config.patch_size for count in cells],
        mode="bilinear",
    )
    return network(pixel_values=pixels).last_hidden_state[:, 1:].unflatten(1, cells)


@cache
def _shortened(name: str, device: torch.device) -> Any:
    network = deepcopy(load(name, "AutoModel"))
    del network.encoder.layer[_BLOCKS:]
    return network.to(device).eval()
