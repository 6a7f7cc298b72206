"""Episodes as tensors on the training device, and batches drawn from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from lcil_ros.core import Array
from lcil_ros.episodes.episode import Episode
from lcil_ros.language.word_vectors import word_vectors
from lcil_ros.policies.inputs import Window
from lcil_ros.policies.model import Manifest

# The end of a take counts as done for this long, even if the robot was still moving.
MIN_DONE_S = 0.3
MIN_DONE_TICKS = 3
_WORDINGS_PER_TASK = 2
_MAX_TASKS_PER_BATCH = 16


@dataclass(frozen=True)
class Batch:
    """`images` has (batch, window, height, width, 3) for each camera.

    A batch holds few commands, as `sentences`, `tasks` and `word_vectors`. `command` (batch,)
    says which of them each row follows.
    """

    images: list[Tensor]
    vector: Tensor
    action: Tensor
    done: Tensor
    command: Tensor
    sentences: list[str]
    tasks: Tensor
    word_vectors: list[Tensor]


def done_labels(episode: Episode, rate_hz: float) -> Array:
    """(ticks,): whether the task is done, which it is once the robot has come to its last rest."""
    if not episode.finished:
        return np.zeros(len(episode), bool)
    at_rest = np.flatnonzero(episode.actions.any(axis=1)).max(initial=0) + 1
    ending = len(episode) - max(MIN_DONE_TICKS, round(MIN_DONE_S * rate_hz))
    return np.arange(len(episode)) >= max(1, min(at_rest, ending))


class Dataset:
    """Draws every task equally often, however many episodes it has."""

    def __init__(
        self,
        manifest: Manifest,
        episodes: Sequence[Episode],
        tasks: Sequence[int],
        device: torch.device,
    ) -> None:
        def stored(parts: list[Array]) -> Tensor:
            return torch.from_numpy(np.concatenate(parts)).to(device)

        scales, length = manifest.preprocessor, manifest.preset.window
        rate_hz = float(manifest.fingerprint["rate_hz"])
        starts = np.cumsum([0, *map(len, episodes)])[:-1]
        vectors, windows, rows = [], [], {task: list[int]() for task in tasks}
        for episode, task, start in zip(episodes, tasks, starts, strict=True):
            window = Window(scales, length)
            vectors.append(np.stack([window.push(*tick).vector for tick in episode.frames()]))
            ticks = np.arange(len(episode))
            windows.append(start + np.maximum(ticks[:, None] + np.arange(1 - length, 1), 0))
            rows[task] += (start + ticks[episode.shown]).tolist()
        self._device = device
        self._rows = {task: np.array(found) for task, found in rows.items()}
        self._images = [stored([e.observations[name] for e in episodes]) for name in scales.cameras]
        self._vectors, self._windows = stored(vectors), stored(windows)
        self._actions = stored([scales.action.apply(episode.actions) for episode in episodes])
        self._done = stored([done_labels(episode, rate_hz) for episode in episodes]).float()
        self._sentences = [task.sentences for task in manifest.tasks]
        self._word_vectors: dict[str, Tensor] = {}
        if manifest.preset.condition == "sentence":
            every = [sentence for task in self._sentences for sentence in task]
            found = word_vectors(manifest.text_encoder, every)
            self._word_vectors = {s: one.to(device) for s, one in zip(every, found, strict=True)}

    def __len__(self) -> int:
        return sum(map(len, self._rows.values()))

    def sample(self, size: int, rng: np.random.Generator) -> Batch:
        tasks = rng.permutation(list(self._rows))[:_MAX_TASKS_PER_BATCH].repeat(_WORDINGS_PER_TASK)
        wordings = [self._sentences[task] for task in tasks]
        sentences = [options[rng.integers(len(options))] for options in wordings]
        command = np.arange(size) % len(tasks)
        picks = zip(tasks[command], rng.random(size), strict=True)
        rows = [self._rows[task][int(at * len(self._rows[task]))] for task, at in picks]
        return self.batch(np.array(rows), command, sentences, tasks)

    def batch(self, rows: Array, command: Array, sentences: list[str], tasks: Array) -> Batch:
        index = torch.as_tensor(rows, device=self._device)
        return Batch(
            images=[images[self._windows[index]] for images in self._images],
            vector=self._vectors[index],
            action=self._actions[index],
            done=self._done[index],
            command=torch.as_tensor(command, device=self._device),
            sentences=sentences,
            tasks=torch.as_tensor(tasks, device=self._device),
            word_vectors=[self._word_vectors[s] for s in sentences if self._word_vectors],
        )
