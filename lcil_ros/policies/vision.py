"""The camera encoder: a small CNN that the command tells what to look for."""

import torch
from torch import Tensor, nn

from lcil_ros.policies.backbone import WIDTH, patch_features

CHANNELS = 32
KEYPOINTS = 8
# The command chooses what these keypoints look for. The others serve every command alike.
_COMMANDED = 2
FEATURES = 4 * KEYPOINTS
COMMANDED_PLACES = slice(2 * _COMMANDED)
_BANDS = 3


def _convolution(inputs: int, outputs: int, size: int, stride: int) -> list[nn.Module]:
    return [
        nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    ]


class CameraTrunk(nn.Module):
    """The `backbone`, if one is named, stands before the trunk. It is no part of the weights."""

    def __init__(self, backbone: str = "") -> None:
        super().__init__()
        self.backbone = backbone
        first = [(WIDTH, CHANNELS, 1, 1)] if backbone else [(3, 16, 4, 2), (16, CHANNELS, 4, 2)]
        stages = [*first, (CHANNELS, CHANNELS, 3, 1)]
        self.trunk = nn.Sequential(*(part for stage in stages for part in _convolution(*stage)))

    def scene(self, images: Tensor) -> Tensor:
        """RGB (batch, height, width, 3) in 0..255 to (batch, rows, columns, CHANNELS)."""
        if self.backbone:
            return self.refine(patch_features(self.backbone, images))
        return self.refine((images / 64).sub_(2))

    def refine(self, cells: Tensor) -> Tensor:
        """The scene, from the backbone's features or from scaled pixels."""
        return self.trunk(cells.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)

    def summary(self, scene: Tensor) -> Tensor:
        """(batch, bands * CHANNELS): what each horizontal band holds, whatever the command."""
        return torch.cat([band.mean(1) for band in scene.flatten(1, 2).tensor_split(_BANDS, 1)], 1)


class CameraEncoder(CameraTrunk):
    def __init__(self, context: int, backbone: str = "") -> None:
        super().__init__(backbone)
        self.queries = nn.Linear(context, 2 * _COMMANDED * CHANNELS)
        self.shared = nn.Parameter(0.15 * torch.randn(2, KEYPOINTS - _COMMANDED, CHANNELS))
        self.focus = nn.Linear(4, 1)

    def forward(self, scene: Tensor, sought: Tensor) -> Tensor:
        """(batch, FEATURES): where each keypoint is, how strong it is and what it looks like."""
        maps = sought @ scene.flatten(1, 2).transpose(1, 2)
        logits, values = maps.chunk(2, dim=1)
        attention = logits.softmax(-1)
        pooled = [(attention * logits).sum(-1) / 4, (attention * values).sum(-1) / 2]
        return torch.cat([(attention @ _places(scene)).flatten(1), *pooled], dim=1)

    def grounding(self, scene: Tensor, contexts: Tensor) -> Tensor:
        """(batch, commands): how well the first keypoint of each command fits each scene.

        A learned focus says where in the picture a task's subject tends to be.
        """
        places = _places(scene)
        focus = self.focus(torch.cat([places, places.square()], dim=1))
        return (scene.flatten(1, 2) @ self.sought(contexts)[:, 0].T + focus).logsumexp(dim=1)

    def sought(self, context: Tensor) -> Tensor:
        """(batch, 2 * KEYPOINTS, CHANNELS): what each keypoint seeks, then what it reads there."""
        own = self.queries(context).unflatten(1, (2, _COMMANDED, CHANNELS)) / 2
        return torch.cat([own, self.shared.expand(len(own), -1, -1, -1)], dim=2).flatten(1, 2)


def _places(scene: Tensor) -> Tensor:
    """(cells, 2): the row and column of each cell, from -2 to 2."""
    axes = [torch.linspace(-2, 2, int(size), device=scene.device) for size in scene.shape[1:3]]
    return torch.stack(torch.meshgrid(*axes, indexing="ij"), dim=2).flatten(0, 1)
