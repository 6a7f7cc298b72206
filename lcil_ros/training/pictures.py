"""One camera's training pictures: on the GPU or in memory where they fit, or else on the disk."""

import numpy as np
import torch
from torch import Tensor

from lcil_ros.core import Array
from lcil_ros.policies.backbone import CELL_PIXELS, WIDTH, patch_features
from lcil_ros.spill import roomy_array
from lcil_ros.training.augmentation import vary

_BATCH = 16
_GPU_SHARE = 0.25


class Pictures:
    def __init__(self, count: int, size: tuple[int, int], device: torch.device) -> None:
        self._device = device
        self._images = torch.from_numpy(roomy_array((count, *size, 3), np.uint8))
        self._features: Tensor | None = None

    @property
    def has_features(self) -> bool:
        return self._features is not None

    def put(self, row: int, image: Array) -> Array:
        """Returns the stored copy."""
        stored = self._images[row].numpy()
        stored[:] = image
        return np.asarray(stored)

    def finish(self, backbone: str, precise: bool) -> None:
        """Runs the backbone, if one is named, once over one variation of each picture."""
        self._images = self._near(self._images)
        if not backbone:
            return
        cells = [side // CELL_PIXELS for side in self._images.shape[1:3]]
        features = torch.from_numpy(roomy_array((len(self._images), *cells, WIDTH), np.float16))
        for rows in torch.randperm(len(features)).split(_BATCH):
            varied = vary(self._images[rows, None].to(self._device), precise)[:, 0]
            features[rows] = patch_features(backbone, varied).half().cpu()
        self._features = self._near(features)

    def images(self, rows: Tensor) -> Tensor:
        """uint8 (*rows.shape, height, width, 3), on the training device."""
        return self._take(self._images, rows)

    def features(self, rows: Tensor) -> Tensor:
        assert self._features is not None
        return self._take(self._features, rows).float()

    def _take(self, stored: Tensor, rows: Tensor) -> Tensor:
        taken = stored.index_select(0, rows.flatten().to(stored.device))
        return taken.unflatten(0, rows.shape).to(self._device)

    def _near(self, stored: Tensor) -> Tensor:
        free = torch.cuda.mem_get_info(self._device)[0] if self._device.type == "cuda" else 0
        return stored.to(self._device) if stored.nbytes < _GPU_SHARE * free else stored
