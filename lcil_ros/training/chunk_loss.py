"""The flow head's part of the loss, and the noise that keeps it from learning takes by heart."""

import torch
from torch import Tensor

from lcil_ros.policies.flow import FlowHead
from lcil_ros.policies.vision import COMMANDED_PLACES
from lcil_ros.training.dataset import Batch

# A row's state is shifted while its chunk is not, which shows how to get back on course. With a
# camera it is shifted far, or the motion so far would tell the goal, and nothing would look for it.
# These are the largest deviations of the shift, in those of the state.
_SHIFT, _SHIFT_WITH_CAMERA = 0.05, 0.3
_PROGRESS_NOISE = 0.5
# On all that a camera tells, but for where the things are that the command names.
_KEYPOINT_NOISE = 0.7
# Pictures are dear, so each of a small batch is used with several draws of the flow's noise.
_ROWS = 256


def chunk_loss(flow: FlowHead, keypoints: list[Tensor], batch: Batch, context: Tensor) -> Tensor:
    (rows, state), fields = batch.state.shape, batch.action.shape[1]
    window = (batch.vector.shape[1] - 1 - fields) // (state + fields)
    size = (_SHIFT_WITH_CAMERA if keypoints else _SHIFT) * torch.rand_like(context[:, :1])
    shifts = [size * torch.randn_like(one) for one in (batch.state, batch.action)]
    progress = _PROGRESS_NOISE * torch.randn_like(batch.vector[:, -1 - fields :])
    vector = batch.vector + torch.cat([*(one.repeat(1, window) for one in shifts), progress], dim=1)
    given = flow.given(list(map(_blurred, keypoints)), vector, context)
    return flow.loss(given, vector, batch.chunk, max(1, _ROWS // rows))


def _blurred(keypoints: Tensor) -> Tensor:
    noise = _KEYPOINT_NOISE * torch.randn_like(keypoints)
    noise[..., COMMANDED_PLACES] = 0
    return keypoints + noise
