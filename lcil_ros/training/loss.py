"""What training minimises."""

import torch
from torch import Tensor
from torch.nn import functional

from lcil_ros.policies.network import Network
from lcil_ros.policies.vision import CameraEncoder
from lcil_ros.training.dataset import Batch

# The KL term is tempered: at full weight a few thousand ticks cannot move weights off the prior.
KL_WEIGHT = 0.003
SENTENCE_WEIGHT = 0.1
DONE_WEIGHT = 0.5
GROUNDING_WEIGHT = 0.2
# The recent past predicts the next command so well that a network would learn to carry on, and not
# to look. So where there is a camera, this share of the rows gets the past of another row.
FALSE_PAST_SHARE = 0.5
VECTOR_NOISE = 0.5
_SHIFT_PIXELS = 2


def imitation_loss(network: Network, batch: Batch, ticks: int) -> Tensor:
    """The action's error, the end of the task, the sentence's cross-entropy and the KL term.

    `ticks` is the size of the training set, over which the KL term is shared.
    """
    contexts = network.contexts(batch.tasks, batch.word_vectors)
    context, vector = contexts[batch.command], batch.vector
    keypoints, loss = [], vector.new_zeros(())
    rows = torch.arange(len(vector), device=vector.device)
    past = torch.where(torch.rand_like(vector[:, 0]) < FALSE_PAST_SHARE, rows.roll(1), rows)
    for eye, images in zip(network.eyes, batch.images, strict=True):
        images = relight(images)
        # The gradient through the newest image is enough, at a third of the cost.
        with torch.no_grad():
            older = [eye(_scene(eye, one), context)[past] for one in images[:, :-1].unbind(1)]
        scene = _scene(eye, images[:, -1])
        keypoints.append(torch.stack([*older, eye(scene, context)], dim=1))
        if network.encoder or network.one_hot:
            loss = loss + GROUNDING_WEIGHT * _grounding_loss(eye.grounding(scene, contexts), batch)
    if keypoints:
        vector = vector[past] + VECTOR_NOISE * torch.randn_like(vector)
    outputs = network(keypoints, vector, context)
    loss = loss + functional.smooth_l1_loss(outputs.action, batch.action, beta=0.2)
    loss = loss + DONE_WEIGHT * functional.binary_cross_entropy_with_logits(
        outputs.done, batch.done
    )
    if network.decoder:
        loss = loss + SENTENCE_WEIGHT * network.decoder.loss(contexts, batch.sentences)
    return loss + KL_WEIGHT * network.head.kl() / ticks


def relight(images: Tensor) -> Tensor:
    """Gives each row of uint8 (batch, window, height, width, 3) another brightness and tint."""
    rows, _, _, width, _ = images.shape
    images = images.roll(torch.randint(-_SHIFT_PIXELS, _SHIFT_PIXELS + 1, (2,)).tolist(), (2, 3))
    brightness = torch.empty(rows, 1, 1, 1, device=images.device).uniform_(-0.3, 0.2)
    tint = torch.empty(rows, 1, 1, 3, device=images.device).uniform_(-0.08, 0.08)
    # Repeated along a row of pixels, so that the product runs over long stretches of memory.
    gain = (brightness + tint).exp().repeat(1, 1, 1, width)
    return images.flatten(3).float().mul_(gain).clamp_(max=255).view(images.shape)


def _grounding_loss(fits: Tensor, batch: Batch) -> Tensor:
    """Tells each picture's task from the others. Actions alone teach look-alikes apart slowly."""
    own = batch.tasks[batch.command, None] == batch.tasks
    return (fits.logsumexp(1) - fits.masked_fill(~own, -torch.inf).logsumexp(1)).mean()


def _scene(eye: CameraEncoder, images: Tensor) -> Tensor:
    quicker = images.device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    with torch.autocast("cpu", torch.bfloat16, enabled=quicker):
        return eye.scene(images).float()
