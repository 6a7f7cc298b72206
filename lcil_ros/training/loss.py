"""What training minimises."""

import torch
from torch import Tensor
from torch.nn import functional

from lcil_ros.policies.device import has_bfloat16
from lcil_ros.policies.network import Network
from lcil_ros.policies.sentence import SLOTS
from lcil_ros.policies.vision import CameraEncoder
from lcil_ros.training.augmentation import vary
from lcil_ros.training.chunk_loss import chunk_loss
from lcil_ros.training.dataset import Batch

# The KL term is tempered: at full weight a few thousand ticks cannot move weights off the prior.
KL_WEIGHT = 0.003
SENTENCE_WEIGHT = 0.1
DONE_WEIGHT = 0.5
GROUNDING_WEIGHT = 0.5
WORDING_WEIGHT = 0.1
CHUNK_WEIGHT = STEPS_WEIGHT = 2.0
# The recent past predicts the next command so well that a network would learn to carry on, and not
# to look or listen. So with a camera, or several commands, the past is noisy, and the second half
# of a batch gets that of the first. A row without sight keeps its progress.
VECTOR_NOISE = 0.5
# In this share of the rows the command acts only through what the camera looks for. What one
# command teaches about driving, such as going round things, then serves them all.
CONTEXT_DROPOUT = 0.8
# The decoder costs by the word, so longer sentences than this are decoded on only some steps.
_DECODED_WORDS = 6
_GATE_ROWS = 128
# Many pictures do not show their task's subject. This bounds what such a picture can cost.
_GROUNDING_SLACK = 0.2


def imitation_loss(network: Network, batch: Batch, ticks: int) -> Tensor:
    """The action's error, the end of the task, the sentence's cross-entropy and the KL term.

    `ticks` is the size of the training set, over which the KL term is shared.
    """
    contexts = network.contexts(batch.tasks, batch.word_vectors)
    context, vector = contexts[batch.command], batch.vector
    keypoints, loss = [], vector.new_zeros(())
    half = len(vector) // 2
    past = torch.arange(len(vector), device=vector.device) % half
    for eye, images in zip(network.eyes, batch.features or batch.images, strict=True):
        images = images if eye.backbone else vary(images, network.has_positions)
        sought = eye.sought(context)
        # The gradient through the newest image is enough, at a third of the cost.
        with torch.no_grad():
            earlier = images[:half, :-1].unbind(1)
            older = [eye(_scene(eye, one), sought[:half])[past] for one in earlier]
        scene = _scene(eye, images[:, -1])
        seen = torch.stack([*older, eye(scene, sought)], dim=1)
        if batch.blind.any():
            elsewhere = eye(scene.detach()[torch.randperm(len(scene))], sought)[:, None]
            seen = torch.where(batch.blind[..., None], elsewhere + torch.randn_like(seen), seen)
        keypoints.append(seen)
        # A base turns to face its subject. An arm's camera sees every subject alike.
        if (network.encoder or network.one_hot) and not network.has_positions:
            loss = loss + GROUNDING_WEIGHT * _grounding_loss(eye.grounding(scene, contexts), batch)
    if network.flow:
        loss = loss + CHUNK_WEIGHT * chunk_loss(network.flow, keypoints, batch, context)
    if network.steps and batch.steps:
        loss = loss + STEPS_WEIGHT * network.steps.loss(keypoints, vector, context, batch.steps)
    if keypoints and network.has_positions:
        # An arm's pose is no mere past: it says when the task is done.
        vector = vector + VECTOR_NOISE * torch.randn_like(vector)
    elif keypoints or batch.tasks.min() < batch.tasks.max():
        false = vector[past] + VECTOR_NOISE * torch.randn_like(vector)
        vector = torch.where(network.of_the_past | ~batch.blind, false, vector)
    if keypoints and not network.has_positions:
        context = context * (batch.blind | (torch.rand_like(context[:, :1]) > CONTEXT_DROPOUT))
    outputs = network(keypoints, vector, context)
    wanted = batch.action
    if network.flow:
        # Where an arm is can be read off the arm. Where it is going makes the camera find the goal.
        wanted = wanted.lerp(batch.chunk[:, -1], network.flow.relative)
    loss = loss + functional.smooth_l1_loss(outputs.action, wanted, beta=0.2)
    loss = loss + DONE_WEIGHT * functional.binary_cross_entropy_with_logits(
        outputs.done, batch.done
    )
    if network.gate:
        rows = slice(_GATE_ROWS)
        loss = loss + _gate_loss(network, vector[rows], context[rows], batch.action[rows])
    if network.gate and network.encoder:
        loss = loss + WORDING_WEIGHT * _wording_loss(contexts, batch.tasks)
    longest = max(len(sentence.split()) for sentence in batch.sentences)
    if network.decoder and torch.rand(()) < _DECODED_WORDS / longest:
        loss = loss + SENTENCE_WEIGHT * network.decoder.loss(contexts, batch.sentences)
    return loss + KL_WEIGHT * network.head.kl() / ticks


def _gate_loss(network: Network, vector: Tensor, context: Tensor, action: Tensor) -> Tensor:
    """The error to be expected of the gate's choice, found by trying each slot."""
    assert network.gate
    with torch.no_grad():
        chosen = torch.eye(SLOTS, device=vector.device).repeat_interleave(len(vector), 0)
        heard = network.gate.hear(context.repeat(SLOTS, 1), chosen)
        tried = network.act([], vector.repeat(SLOTS, 1), heard).action.unflatten(0, (SLOTS, -1))
        errors = (tried - action).square().mean(2).T
        regrets = errors - errors.mean(1, keepdim=True)
    return (network.slot_logits(vector).softmax(1) * regrets).sum(1).mean()


def _wording_loss(contexts: Tensor, tasks: Tensor) -> Tensor:
    """Draws a task's wordings together, so that the slots soon find the words that matter."""
    distances = (contexts[:, None] - contexts).square().sum(2)
    nearness = (-distances / 4).fill_diagonal_(-torch.inf).softmax(1)
    return -((nearness * (tasks[:, None] == tasks)).sum(1) + 1e-6).log().mean()


def _grounding_loss(fits: Tensor, batch: Batch) -> Tensor:
    """Tells each picture's task from the others. Actions alone teach look-alikes apart slowly."""
    own = batch.tasks[batch.command, None] == batch.tasks
    return (
        -((fits.softmax(1) * own).sum(1) + _GROUNDING_SLACK).div(1 + _GROUNDING_SLACK).log().mean()
    )


def _scene(eye: CameraEncoder, images: Tensor) -> Tensor:
    """Half of the time it sees a mirror image, whose features are mirrored back into place."""
    if eye.backbone:
        return eye.refine(images)
    with torch.autocast(images.device.type, torch.bfloat16, enabled=has_bfloat16(images.device)):
        if torch.rand(()) < 0.5:
            return eye.scene(images.flip(2)).flip(2).float()
        return eye.scene(images).float()
