"""Trains the policy that imitates labelled demonstrations."""

from collections.abc import Sequence
from contextlib import nullcontext

import numpy as np
import torch

from lcil_ros.control.asking import Calibration
from lcil_ros.core import Array
from lcil_ros.episodes.episode import Episode
from lcil_ros.errors import InputError
from lcil_ros.language.phrasing import has_clauses
from lcil_ros.language.tasks import group_into_tasks
from lcil_ros.language.word_vectors import encoder_mark, word_width
from lcil_ros.language.words import phrase_of, words
from lcil_ros.policies.backbone import backbone_named
from lcil_ros.policies.device import pick_device
from lcil_ros.policies.familiarity import Familiarity
from lcil_ros.policies.flow import Chunks
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.policies.inputs import Joint, Preprocessor
from lcil_ros.policies.looks import Looks
from lcil_ros.policies.model import Manifest, Model, Task
from lcil_ros.policies.network import Network
from lcil_ros.policies.presets import PROCEDURE, preset_named
from lcil_ros.progress import Progress
from lcil_ros.robot.spec import Robot
from lcil_ros.training.augmentation import vary
from lcil_ros.training.calibration import calibrate
from lcil_ros.training.combining import trusted_combinations
from lcil_ros.training.dataset import Batch, Dataset
from lcil_ros.training.descent import descend
from lcil_ros.training.extents import mark_extents
from lcil_ros.training.forks import MULTIMODAL_ABOVE, forking_share
from lcil_ros.training.gestures import mark_gestures
from lcil_ros.training.loss import imitation_loss
from lcil_ros.training.ranks import joined, own_rank
from lcil_ros.training.recipe import Recipe
from lcil_ros.training.steps import fit_rules, mark_steps, shape_of

BATCH = 64
# Without a camera rows are cheap, and few of them are ticks at which the commands part ways.
BATCH_OF_COMMANDS, BATCH_OF_STEPS = 512, 256
LEARNING_RATE = 4e-3
HELD_OUT_SHARE = 0.15
MIN_STEPS, MAX_STEPS, MAX_STEPS_WITH_CAMERA = 800, 2800, 2200
_PASSES = 45
# From a state alone, more steps than this learn the takes' chunks by heart.
_CHUNK_STEPS, _CHUNK_PASSES, _MIN_CHUNK_STEPS_WITH_CAMERA = (600, 3000), 65, 1500
_CHUNK_LEARNING_RATE = 3e-3
# Varied takes are each worth more to training than a further one is to calibration.
_MAX_HELD_OUT_OF_CHUNKS = 10
_SCENE_BATCHES = 40


def train(
    robot: Robot, episodes: Sequence[Episode], recipe: Recipe, progress: Progress | None = None
) -> Model:
    """Free driving is left out. `train_parts` learns places from that."""
    if not (episodes := [one for one in episodes if one.shows_a_skill]):
        raise InputError(
            "no episode shows a command; there is only free driving, or trips to a given pose. "
            "To clone their searches, give --policy procedure"
        )
    model = _fit(robot, episodes, recipe, progress, is_shared=True)
    model.manifest.combinations = trusted_combinations(
        model, episodes, lambda fewer: _fit(robot, fewer, recipe, progress)
    )
    return model


def _fit(
    robot: Robot,
    episodes: Sequence[Episode],
    recipe: Recipe,
    progress: Progress | None,
    is_shared: bool = False,
) -> Model:
    """If it `is_shared`, every process that torchrun has started takes part."""
    preset, device = preset_named(recipe.policy), pick_device(recipe.device)
    torch.manual_seed(recipe.seed)
    rng = np.random.default_rng(recipe.seed)
    wordings, tasks = group_into_tasks([episode.sentences for episode in episodes])
    chunked = recipe.chunks
    if chunked is None:
        # The baselines stay plain regression wherever that can work.
        chunked = bool(robot.is_position.any()) or (
            preset.decoder and forking_share(episodes, tasks, robot.rate_hz) > MULTIMODAL_ABOVE
        )
    held_out = hold_out(tasks, rng, _MAX_HELD_OUT_OF_CHUNKS if chunked else len(tasks))
    fitted = [at for at in range(len(episodes)) if at not in held_out]
    chunks = Chunks.of(robot)
    scales = Preprocessor.fit([episodes[at] for at in fitted], _joints(robot, chunks))
    reads_words = preset.condition == "sentence"
    clones = recipe.policy.lower() == PROCEDURE
    manifest = Manifest(
        version=3 if clones else 2,
        policy=recipe.policy.lower(),
        preset=preset,
        robot=robot.name,
        fingerprint=robot.fingerprint,
        tasks=describe_tasks(wordings, episodes, tasks, robot.rate_hz),
        clauses=2 * sum(has_clauses(phrase_of(task[0])) for task in wordings) > len(wordings),
        chunks=chunks if chunked else None,
        steps=shape_of(episodes, recipe.auxiliary) if clones else None,
        backbone=backbone_named(recipe.vision) if scales.cameras else "",
        text_encoder=recipe.text_encoder,
        word_width=word_width(recipe.text_encoder) if reads_words else 0,
        encoder_mark=encoder_mark(recipe.text_encoder) if reads_words else [],
        vocabulary=vocabulary(wordings),
        preprocessor=scales,
        seed=recipe.seed,
        trained_on=[episodes[at].name for at in fitted],
        held_out=[episodes[at].name for at in held_out],
    )
    mark_gestures(manifest, episodes, tasks)
    mark_extents(manifest, episodes, tasks)
    mark_steps(manifest, episodes, tasks)
    dataset = Dataset(manifest, episodes, tasks, device)
    torch.manual_seed(recipe.seed)
    network = manifest.build_network().to(device)
    steps = recipe.steps or _steps(network, len(dataset))
    rate = _CHUNK_LEARNING_RATE if network.flow else LEARNING_RATE
    if own_rank():
        torch.manual_seed(recipe.seed + own_rank())
    facts = [manifest.trained_on, len(dataset), recipe.policy, recipe.seed, steps]
    with joined(device, facts) if is_shared else nullcontext():
        optimise(network, dataset, steps, rate, rng, progress)
    return complete(manifest, network, dataset, episodes, tasks, rng)


def _joints(robot: Robot, chunks: Chunks) -> list[Joint]:
    return [
        Joint(field, *robot.position_sources(group)[name], 2 * chunks.slack[field])
        for field, (group, name) in enumerate(robot.action_fields)
        if chunks.relative[field]
    ]


def _steps(network: Network, ticks: int) -> int:
    if network.flow and not network.eyes:
        return int(np.clip(_CHUNK_PASSES * ticks // BATCH_OF_COMMANDS, *_CHUNK_STEPS))
    most = MAX_STEPS_WITH_CAMERA if network.eyes else MAX_STEPS
    least = _MIN_CHUNK_STEPS_WITH_CAMERA if network.flow else MIN_STEPS
    return min(max(_PASSES * ticks // BATCH, least), most)


def complete(
    manifest: Manifest,
    network: Network,
    dataset: Dataset,
    episodes: Sequence[Episode],
    tasks: Sequence[int],
    rng: np.random.Generator,
) -> Model:
    """Makes a trained network a model: finds what is familiar to it, and when it should ask."""
    batches = [dataset.sample(BATCH, rng) for _ in range(_SCENE_BATCHES)]
    # What the network has learned to ignore is nothing new, so the pictures vary as in training.
    varied = [
        [vary(images[:, -1:], network.has_positions)[:, 0].byte() for images in one.images]
        for one in batches
    ]
    scenes = [_scenes(network, *pair) for pair in zip(varied, batches, strict=True)]
    familiarity = Familiarity.fit(np.concatenate(scenes), dataset.tracks, manifest.rate_hz)
    plain = [[images[:, -1] for images in one.images] for one in batches]
    looks = Looks.fit(_by_camera(plain), _by_camera(varied))
    model = Model(manifest, network, familiarity, looks, Calibration((), ()))
    model.calibration = calibrate(ImitationPolicy(model), episodes, tasks)
    return model


@torch.inference_mode()
def _scenes(network: Network, pictures: list[torch.Tensor], batch: Batch) -> Array:
    seen = zip(network.eyes, pictures, strict=True)
    summaries = [eye.summary(eye.scene(images)) for eye, images in seen]
    return np.asarray(torch.cat([*summaries, batch.state], dim=1).cpu().numpy())


def _by_camera(batches: list[list[torch.Tensor]]) -> list[Array]:
    return [torch.cat(camera).cpu().numpy() for camera in zip(*batches, strict=True)]


def vocabulary(wordings: list[list[str]]) -> list[str]:
    return sorted({word for task in wordings for text in task for word in words(text)})


def hold_out(tasks: Sequence[int], rng: np.random.Generator, most: int) -> list[int]:
    """Whole episodes to keep from training: a share of each task that has three or more."""
    chosen: list[int] = []
    for task in sorted(set(tasks)):
        own = [at for at, one in enumerate(tasks) if one == task]
        if len(own) >= 3:
            count = min(max(1, round(HELD_OUT_SHARE * len(own))), most)
            chosen += rng.permutation(own)[:count].tolist()
    return sorted(chosen)


def optimise(
    network: Network,
    dataset: Dataset,
    steps: int,
    learning_rate: float,
    rng: np.random.Generator,
    progress: Progress | None,
) -> None:
    flowing = network.flow.hidden_weights() if network.flow else []
    if network.flow:
        # In fine-tuning too: a new task may move what the earlier ones never did.
        network.flow.fit_scales(*dataset.vectors_and_chunks())
    size = BATCH_OF_COMMANDS if (dataset.tasks > 1 or flowing) and not network.eyes else BATCH
    if network.steps:
        fit_rules(network.steps, *dataset.vectors_and_steps())
        flowing, size = network.steps.hidden_weights(), BATCH if network.eyes else BATCH_OF_STEPS

    def loss() -> torch.Tensor:
        return imitation_loss(network, dataset.sample(size, rng), len(dataset))

    descend(network, loss, steps, learning_rate, progress, flowing)


def describe_tasks(
    wordings: list[list[str]], episodes: Sequence[Episode], tasks: Sequence[int], rate_hz: float
) -> list[Task]:
    described = [Task(sentences=sentences, episodes=[], longest_s=0) for sentences in wordings]
    for episode, at in zip(episodes, tasks, strict=True):
        seconds = (len(episode) + sum(episode.progress[:1])) / rate_hz
        described[at].episodes.append(episode.name)
        described[at].longest_s = max(described[at].longest_s, seconds)
    return described
