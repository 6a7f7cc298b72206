"""Learns from each new episode in a data folder. All that it knows is on the disk."""

from collections.abc import Callable
from pathlib import Path

import torch

from lcil_ros.episodes.episode import Episode
from lcil_ros.episodes.folder import list_episodes
from lcil_ros.errors import LcilError
from lcil_ros.policies.model import Manifest, data_folders, load_model, read_manifest
from lcil_ros.policies.store import ModelStore
from lcil_ros.progress import Progress
from lcil_ros.training.archive import Archive
from lcil_ros.training.finetune import FineTuning, rehearsed


class Learner:
    def __init__(
        self, data: Path, trained: str | Path, device: torch.device, tell: Callable[[str], None]
    ) -> None:
        self.store = ModelStore(data, trained)
        self._data, self._device = data, device
        places = [data, *data_folders(trained)]
        self._archive = Archive(read_manifest(self.store.current), places, tell)
        self._attempt: tuple[Path, FineTuning] | None = None

    def waiting(self) -> list[str]:
        """The names of the episodes that the model in use has not met."""
        met = read_manifest(self.store.current).episodes | set(self.store.state.set_aside)
        return [path.name for path in list_episodes(self._data) if path.name not in met]

    def prepare(self, check: Callable[[], None] = lambda: None) -> list[Episode]:
        """Reads the old episodes, so that they are at hand. `check` may raise to break off."""
        old = []
        for name in rehearsed(read_manifest(self.store.current)):
            check()
            old += self._archive.episodes([name])
        return old

    def learn(
        self, names: list[str], progress: Progress | None = None, steps: int | None = None
    ) -> Path | None:
        """Returns the new model's folder, or None if none of the episodes teaches anything.

        `progress` may raise to break off. The next call then goes on from there.
        """
        if not (new := self._archive.episodes(names)):
            return None
        current, old = self.store.current, self.prepare()
        self._archive.keep_only([episode.name for episode in (*old, *new)])
        model = load_model(current, self._device)
        _check_rehearsable(model.manifest, old, self._data)
        start = self._attempt[1] if self._attempt and self._attempt[0] == current else None
        unspoilt = start and start.new <= {episode.name for episode in new}
        tuning = FineTuning(model, old, new, start if unspoilt else None)
        self._attempt = (current, tuning)
        try:
            tuned = tuning.run(progress, steps)
            objection = tuning.objection(tuned)
        except LcilError as error:
            objection = str(error)
        self._attempt = None
        if objection:
            self.store.set_aside(sorted(tuning.new))
            raise LcilError(
                f"the model stays as it is, because the new one was worse: {objection}. "
                f"The new episodes are set aside in {self.store.folder / 'state.json'}"
            )
        return self.store.add(tuned)


def _check_rehearsable(manifest: Manifest, old: list[Episode], data: Path) -> None:
    at_hand = {episode.name for episode in old} - set(manifest.held_out)
    for task in manifest.tasks:
        if not at_hand & set(task.episodes):
            raise LcilError(
                f"not learning, because the model would forget '{task.sentences[0]}': none of its "
                f"episodes is in {data / 'episodes'}. Copy them there, or run lcil train"
            )
