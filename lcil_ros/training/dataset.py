"""Episodes as tensors on the training device, and batches drawn from them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from lcil_ros.core import Array
from lcil_ros.episodes.episode import Episode
from lcil_ros.policies.inputs import track_of
from lcil_ros.policies.model import Manifest
from lcil_ros.policies.steps import StepLabels
from lcil_ros.training.endings import done_labels
from lcil_ros.training.pictures import Pictures
from lcil_ros.training.ranks import own_share
from lcil_ros.training.steps import step_labels

_WORDINGS_PER_TASK = 2
_MAX_TASKS_PER_BATCH = 16
# The share of a batch that new episodes get in fine-tuning.
_NEW_SHARE = 1 / 3


@dataclass(frozen=True)
class Batch:
    """`images` has (batch, window, height, width, 3) for each camera, and with a backbone
    `features` has what that makes of them. `chunk` is (batch, knots, fields), if there are chunks.

    A batch holds few commands, as `sentences`, `tasks` and `word_vectors`. `command` (batch,)
    says which of them each row follows, and `blind` (batch, 1) whether it must do without sight.
    """

    images: list[Tensor]
    features: list[Tensor]
    state: Tensor
    vector: Tensor
    action: Tensor
    chunk: Tensor
    done: Tensor
    command: Tensor
    blind: Tensor
    sentences: list[str]
    tasks: Tensor
    word_vectors: list[Tensor]
    steps: StepLabels | None


def _chunk_ticks(shown: Array, offsets: list[int]) -> Array:
    """(ticks, knots). A chunk stays at the last command of the human's stretch of driving."""
    ticks, ends = np.arange(len(shown)), np.flatnonzero(~np.append(shown[1:], False))
    return np.minimum(ticks[:, None] + np.array(offsets, int), ends[ends.searchsorted(ticks), None])


class Dataset:
    """Draws every task equally often, however many episodes it has. Held-out ones are left out.

    The episodes named in `new` get a share of each batch to themselves.
    """

    def __init__(
        self,
        manifest: Manifest,
        episodes: Sequence[Episode],
        tasks: Sequence[int],
        device: torch.device,
        new: Collection[str] = (),
    ) -> None:
        def stored(parts: list[Array]) -> Tensor:
            return torch.from_numpy(np.concatenate(parts)).to(device)

        scales, length = manifest.preprocessor, manifest.preset.window
        kept = [at for at, episode in enumerate(episodes) if episode.name not in manifest.held_out]
        episodes, tasks = [episodes[at] for at in kept], [tasks[at] for at in kept]
        starts = np.cumsum([0, *map(len, episodes)])[:-1]
        vectors, windows, chunks, self.tracks = [], [], [], []
        total, offsets = sum(map(len, episodes)), manifest.chunks.ticks if manifest.chunks else []
        self._pictures = [Pictures(total, size, device) for size in scales.cameras.values()]
        rows: dict[tuple[int, bool], list[int]] = {}
        for episode, task, start in zip(episodes, tasks, starts, strict=True):
            window = manifest.window(manifest.tasks[task].sentences[0], episode.progress)
            inputs = []
            for row, tick in enumerate(episode.frames(), start):
                given = window.push(*tick)
                kept_images = [
                    one.put(row, image)
                    for one, image in zip(self._pictures, given.images, strict=True)
                ]
                inputs.append(replace(given, images=kept_images))
            vectors.append(np.stack([one.vector for one in inputs]))
            self.tracks.append(track_of(inputs))
            chunks.append(start + _chunk_ticks(episode.shown, offsets))
            ticks = np.arange(len(episode))
            windows.append(start + np.maximum(ticks[:, None] + np.arange(1 - length, 1), 0))
            rows.setdefault((task, episode.name in new), []).extend(start + ticks[episode.shown])
        self._device = device
        self._groups = [(task, np.array(found)) for (task, _), found in rows.items()]
        self.tasks = len(set(tasks))
        self._blind = np.array([bool(one.gesture) or not scales.cameras for one in manifest.tasks])
        self._is_new = np.array([is_new for _, is_new in rows])
        self._states = stored([track.states for track in self.tracks])
        for pictures in self._pictures:
            pictures.finish(manifest.backbone, manifest.has_positions)
        self._vectors, self._windows, self._chunks = map(stored, (vectors, windows, chunks))
        self._actions = stored([scales.action.apply(episode.actions) for episode in episodes])
        self._done = stored(
            [done_labels(episode, manifest.rate_hz) for episode in episodes]
        ).float()
        self._steps = step_labels(manifest, episodes, tasks, self._actions)
        self._sentences = [task.sentences for task in manifest.tasks]
        self._word_vectors: dict[str, Tensor] = {}
        if manifest.preset.condition == "sentence":
            every = [sentence for task in self._sentences for sentence in task]
            found = manifest.word_vectors(every)
            self._word_vectors = {s: one.to(device) for s, one in zip(every, found, strict=True)}

    def __len__(self) -> int:
        return sum(len(rows) for _, rows in self._groups)

    def vectors_and_chunks(self) -> tuple[Tensor, Tensor]:
        rows = self._shown_rows()
        return self._vectors[rows], self._actions[self._chunks[rows]]

    def vectors_and_steps(self) -> tuple[Tensor, StepLabels]:
        assert self._steps
        rows = self._shown_rows()
        return self._vectors[rows], self._steps.at(rows)

    def _shown_rows(self) -> Tensor:
        return torch.as_tensor(np.concatenate([rows for _, rows in self._groups]))

    def sample(self, size: int, rng: np.random.Generator) -> Batch:
        shuffled = rng.permutation(len(self._groups))
        old, new = (
            shuffled[self._is_new[shuffled] == kind][:_MAX_TASKS_PER_BATCH] for kind in (0, 1)
        )
        groups = [self._groups[at] for at in np.concatenate([old, new]).repeat(_WORDINGS_PER_TASK)]
        tasks = np.array([task for task, _ in groups])
        wordings = [self._sentences[task] for task in tasks]
        sentences = [options[rng.integers(len(options))] for options in wordings]
        old_commands = len(old) * _WORDINGS_PER_TASK
        command = np.arange(size) % old_commands
        if len(new):
            count = round(_NEW_SHARE * size)
            command[:count] = old_commands + np.arange(count) % (len(groups) - old_commands)
            rng.shuffle(command)
        picks = zip(command, rng.random(size), strict=True)
        rows = [groups[at][1][int(where * len(groups[at][1]))] for at, where in picks]
        rows, command = rows[own_share(size)], command[own_share(size)]
        index = torch.as_tensor(rows, device=self._device)
        windows = self._windows[index]
        return Batch(
            images=[one.images(windows) for one in self._pictures],
            features=[one.features(windows) for one in self._pictures if one.has_features],
            state=self._states[index],
            vector=self._vectors[index],
            action=self._actions[index],
            chunk=self._actions[self._chunks[index]],
            done=self._done[index],
            command=torch.as_tensor(command, device=self._device),
            blind=torch.as_tensor(self._blind[tasks[command], None], device=self._device),
            sentences=sentences,
            tasks=torch.as_tensor(tasks, device=self._device),
            word_vectors=[self._word_vectors[s] for s in sentences if self._word_vectors],
            steps=self._steps.at(index) if self._steps else None,
        )
