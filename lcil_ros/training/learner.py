"""Learns from each new episode in a data folder. All that it knows is on the disk."""

from collections.abc import Callable
from pathlib import Path

import torch

from lcil_ros.episodes.episode import Episode
from lcil_ros.episodes.folder import list_episodes
from lcil_ros.errors import LcilError
from lcil_ros.language.tasks import TaughtTasks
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
        self._data, self._device, self._tell = data, device, tell
        places = [data, *data_folders(trained)]
        self._archive = Archive(read_manifest(self.store.current), places, tell)
        self._attempt: tuple[Path, FineTuning] | None = None

    def waiting(self) -> list[str]:
        """The names of the episodes that the model in use has not met."""
        return self._unmet(self.store.current)

    def prepare(self, check: Callable[[], None] = lambda: None) -> list[Episode]:
        """Reads the old episodes, so that they are at hand. `check` may raise to break off."""
        return self._rehearsal(read_manifest(self.store.current), check)

    def learn(
        self, names: list[str], progress: Progress | None = None, steps: int | None = None
    ) -> Path | None:
        """Returns the new model's folder, or None if none of the episodes teaches anything.

        `progress` may raise to break off. The next call then goes on from there.
        """
        if not (new := self._archive.episodes(names)):
            return None
        current, old = self._base()
        if current != self.store.current:
            new = self._archive.episodes(self._unmet(current))
        self._archive.keep_only([episode.name for episode in (*old, *new)])
        model = load_model(current, self._device)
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
            self.store.set_aside(sorted(tuning.new & set(names)))
            raise LcilError(
                f"the model stays as it is, because the new one was worse: {objection}. "
                f"The new episodes are set aside in {self.store.folder / 'state.json'}"
            )
        return self.store.add(tuned, current)

    def _unmet(self, model: Path) -> list[str]:
        met = read_manifest(model).episodes | set(self.store.state.set_aside)
        return [path.name for path in list_episodes(self._data) if path.name not in met]

    def _base(self) -> tuple[Path, list[Episode]]:
        """The latest model whose every command can still be rehearsed, and the episodes for that.

        A command whose episodes were all deleted or relabelled is thus dropped, not half forgotten.
        """
        dropped: list[str] = []
        for folder in reversed(self.store.line):
            manifest = read_manifest(folder)
            old = self._rehearsal(manifest)
            at_hand = {episode.name for episode in old} - set(manifest.held_out)
            gone = [one.sentences[0] for one in manifest.tasks if not at_hand & set(one.episodes)]
            if not gone:
                for command in dict.fromkeys(dropped):
                    self._tell(f"the episodes of '{command}' are gone, so it is being unlearned")
                return folder, old
            dropped += gone
        raise LcilError(
            f"not learning, because the model would forget '{gone[0]}': none of its episodes is "
            f"in {self._data / 'episodes'} with that sentence. Put them back, or run lcil train"
        )

    def _rehearsal(
        self, manifest: Manifest, check: Callable[[], None] = lambda: None
    ) -> list[Episode]:
        """Leaves out an episode that was relabelled, which would teach two commands alike."""
        taught = TaughtTasks([task.sentences for task in manifest.tasks])
        task_of = {name: at for at, task in enumerate(manifest.tasks) for name in task.episodes}
        old = []
        for name in rehearsed(manifest):
            check()
            for episode in self._archive.episodes([name]):
                if set(map(taught.verbatim, episode.sentences)) - {None} == {task_of[name]}:
                    old.append(episode)
                else:
                    self._tell(f"left out {name}: it was relabelled, which only lcil train learns")
        return old
