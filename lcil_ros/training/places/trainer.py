"""Trains the critic and its actor, and builds the graph; or adds new drives to both."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor

from lcil_ros.core import Array
from lcil_ros.episodes.episode import Episode
from lcil_ros.errors import InputError
from lcil_ros.policies.device import pick_device
from lcil_ros.policies.places.model import PlacesManifest, PlacesModel, prepared
from lcil_ros.policies.places.network import GoalNetwork
from lcil_ros.progress import Progress
from lcil_ros.robot.spec import Robot
from lcil_ros.spill import roomy_array
from lcil_ros.training.augmentation import vary
from lcil_ros.training.descent import descend
from lcil_ros.training.places.drives import FAR_SHARE, Drives, scales_for
from lcil_ros.training.places.loss import CRITIC_WEIGHT, goal_loss
from lcil_ros.training.places.survey import survey
from lcil_ros.training.recipe import Recipe

MIN_DRIVING_S = 10.0
# First the cameras learn, from few chains at a time. Then they are frozen, and the rest learns from
# many, on features that are computed once.
_CAMERA_STEPS, _CAMERA_CHAINS = (300, 1500), 48
_STEPS, _CHAINS = (600, 2000), 160
_TICKS_PER_STEP = 6
FINE_TUNING_STEPS = 300
_LEARNING_RATE, _FINE_TUNING_RATE = 2e-3, 5e-4
_BATCH = 128


def train_places(
    robot: Robot,
    episodes: Sequence[Episode],
    recipe: Recipe,
    progress: Progress | None = None,
    cloning_only: bool = False,
) -> PlacesModel:
    """`cloning_only` gives the baseline: an actor that clones the way to far goals."""
    scales = scales_for(robot, episodes)
    drives = Drives(episodes, scales, robot.rate_hz)
    if drives.seconds < MIN_DRIVING_S:
        raise InputError(
            f"there are {drives.seconds:.0f} s of driving, and places need {MIN_DRIVING_S:.0f} s "
            'at the very least; drive around during lcil record "free driving"'
        )
    torch.manual_seed(recipe.seed)
    rng = np.random.default_rng(recipe.seed)
    network = GoalNetwork(scales).to(pick_device(recipe.device))
    steps = recipe.steps or int(np.clip(len(drives) // _TICKS_PER_STEP, *_STEPS))
    camera_steps = int(
        np.clip(3 * steps // 4, min(steps, _CAMERA_STEPS[0]), _CAMERA_STEPS[1])
    ) * bool(network.eyes)
    lesson = _Lesson(network, drives, rng, cloning_only)
    total = camera_steps + steps

    def after(before: int) -> Progress | None:
        return progress and (lambda done, _, loss: progress(before + done, total, loss))

    if camera_steps:
        descend(network, lesson.loss_with_cameras, camera_steps, _LEARNING_RATE, after(0))
    lesson.freeze_cameras()
    descend(network, lesson.loss, steps, _LEARNING_RATE, after(camera_steps))
    manifest = PlacesManifest(
        robot=robot.name,
        fingerprint=robot.fingerprint,
        rate_hz=robot.rate_hz,
        preprocessor=scales,
        seed=recipe.seed,
        episodes=[episode.name for episode in episodes],
    )
    return survey(manifest, network, drives, rng)


def extend_places(
    model: PlacesModel,
    old: Sequence[Episode],
    new: Sequence[Episode],
    progress: Progress | None = None,
    steps: int | None = None,
) -> PlacesModel:
    """Every node stays, also where `old` no longer has the drive that it came from.

    A new name alone changes no weight.
    """
    manifest, network = model.manifest.model_copy(deep=True), deepcopy(model.network)
    manifest.episodes += [episode.name for episode in new]
    torch.manual_seed(manifest.seed)
    rng = np.random.default_rng([manifest.seed, len(manifest.episodes)])
    drives, fresh = (
        Drives(one, manifest.preprocessor, manifest.rate_hz) for one in ([*old, *new], new)
    )
    if old and fresh.seconds > 1:
        lesson = _Lesson(network, drives, rng, newest=len(fresh))
        lesson.freeze_cameras()
        descend(network, lesson.loss, steps or FINE_TUNING_STEPS, _FINE_TUNING_RATE, progress)
    drives.places = {name: row + len(drives) - len(fresh) for name, row in fresh.places.items()}
    return survey(manifest, network, drives, rng, model)


class _Lesson:
    """The `newest` rows get a share of each batch to themselves."""

    def __init__(
        self,
        network: GoalNetwork,
        drives: Drives,
        rng: np.random.Generator,
        cloning_only: bool = False,
        newest: int = 0,
    ) -> None:
        self._network, self._drives, self._rng, self._newest = network, drives, rng, newest
        self._critic_weight, self._far_share = (
            (0.0, 1.0) if cloning_only else (CRITIC_WEIGHT, FAR_SHARE)
        )
        self._device = network.bounds.device
        self._seen: Array | None = None
        network.bounds.copy_(self._tensor(np.quantile(drives.actions, [0.001, 0.999], axis=0)))

    def loss_with_cameras(self) -> Tensor:
        rows = self._rows(_CAMERA_CHAINS)
        return self._loss(self._features(rows), rows)

    @torch.no_grad()
    def freeze_cameras(self) -> None:
        """Each picture is then seen in one variation only."""
        network, count = self._network.eval(), len(self._drives)
        if network.eyes:
            width = network.seen_width * len(network.eyes)
            self._seen = roomy_array((count, width), np.float16)
            for rows in np.array_split(self._rng.permutation(count), 1 + count // _BATCH):
                self._seen[rows] = self._features(rows)[:, :width].half().cpu().numpy()

    def loss(self) -> Tensor:
        rows = self._rows(_CHAINS)
        features = self._network.features([], self._state(rows))
        if self._seen is not None:
            features = torch.cat([self._tensor(self._seen[rows]).float(), features], dim=1)
        return self._loss(features, rows)

    def _rows(self, chains: int) -> Array:
        new = chains // 5 if self._newest else 0
        rows = [self._drives.chains(chains - new, self._rng, self._far_share)]
        rows += [self._drives.chains(new, self._rng, self._far_share, self._newest)] if new else []
        return np.concatenate(rows, axis=None)

    def _features(self, rows: Array) -> Tensor:
        scenes = [
            eye.scene(vary(self._tensor(prepared(pictures))[:, None], True)[:, 0])
            for eye, pictures in zip(self._network.eyes, self._drives.pictures(rows), strict=True)
        ]
        return self._network.features(scenes, self._state(rows))

    def _state(self, rows: Array) -> Tensor:
        return self._tensor(self._drives.scales.state.apply(self._drives.states[rows]))

    def _loss(self, features: Tensor, rows: Array) -> Tensor:
        drives = self._drives
        at, actions, shown = map(self._tensor, (rows, drives.actions[rows], drives.shown[rows]))
        return goal_loss(
            self._network, features, drives.rate_hz, at, actions, shown, self._critic_weight
        )

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self._device)
