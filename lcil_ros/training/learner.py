"""Learns from each new episode in a data folder. All that it knows is on the disk."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch

from lcil_ros.core import FREE_DRIVING
from lcil_ros.episodes.episode import Episode
from lcil_ros.episodes.folder import list_episodes
from lcil_ros.errors import InputError, LcilError
from lcil_ros.language.places import command_for
from lcil_ros.language.tasks import TaughtTasks
from lcil_ros.policies.device import enough_memory
from lcil_ros.policies.model import Manifest, Model
from lcil_ros.policies.parts import Contents, data_folders, load_parts, read_contents
from lcil_ros.policies.places.model import PlacesModel
from lcil_ros.policies.store import ModelStore
from lcil_ros.progress import Progress
from lcil_ros.robot.spec import Robot
from lcil_ros.training.archive import Archive
from lcil_ros.training.finetune import FineTuning, rehearsed
from lcil_ros.training.places.trainer import extend_places, train_places
from lcil_ros.training.recipe import Recipe
from lcil_ros.training.trainer import train

MAX_REHEARSED_DRIVES = 100


def _trips_as_free(episodes: list[Episode], places: PlacesModel | None) -> list[Episode]:
    """A take of "go to the kitchen" adds a way, if the kitchen is a place."""
    names = places.manifest.places if places else {}
    going = TaughtTasks([[command_for(name)] for name in names])
    return [
        one if going.match(one.sentences[0]) is None else replace(one, sentences=(FREE_DRIVING,))
        for one in episodes
    ]


class Learner:
    def __init__(
        self, data: Path, trained: str | Path, device: torch.device, tell: Callable[[str], None]
    ) -> None:
        self.store = ModelStore(data, trained)
        self._data, self._device, self._tell = data, device, tell
        places = [data, *data_folders(trained)]
        self._archive = Archive(read_contents(self.store.current).fingerprint, places, tell)
        self._attempt: tuple[Path, FineTuning] | None = None

    def waiting(self) -> list[str]:
        """The names of the episodes that the model in use has not met."""
        return self._unmet(self.store.current)

    def prepare(self, check: Callable[[], None] = lambda: None) -> list[Episode]:
        """Reads the old episodes, so that they are at hand. `check` may raise to break off."""
        contents = read_contents(self.store.current)
        return self._rehearsal(contents.skills, check) + self._old_drives(contents, check)

    @enough_memory()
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
        parts = load_parts(current, self._device)
        drives = self._old_drives(parts.contents)
        self._archive.keep_only([episode.name for episode in (*old, *drives, *new)])
        new = _trips_as_free(new, parts.places)
        # Only lcil train clones a search.
        shown = [one for one in new if one.shows_a_skill and not (one.searches and parts.search)]
        if not (shown or any(one.tells_of_places for one in new)):
            return None
        if shown and parts.skills:
            parts.skills = self._tuned(parts.skills, current, old, shown, names, progress, steps)
        elif shown:
            parts.skills = train(self._robot, shown, self._recipe(steps), progress)
        if driven := [one for one in new if one.tells_of_places]:
            try:
                parts.places = self._surveyed(parts.places, drives, driven, progress, steps)
            except InputError as error:
                if not shown:
                    raise
                self._tell(f"no places are learned yet: {error}")
        return self.store.add(parts, current)

    @property
    def _robot(self) -> Robot:
        assert self._archive.robot is not None
        return self._archive.robot

    def _recipe(self, steps: int | None) -> Recipe:
        return Recipe(steps=steps, device=str(self._device))

    def _surveyed(
        self,
        model: PlacesModel | None,
        old: list[Episode],
        new: list[Episode],
        progress: Progress | None,
        steps: int | None,
    ) -> PlacesModel:
        """Starts afresh where most of the driving is new, so that the cameras learn it too."""
        is_whole = model is None or len(old) == len(model.manifest.episodes)
        if model is None or (is_whole and sum(map(len, new)) > sum(map(len, old))):
            return train_places(self._robot, [*old, *new], self._recipe(steps), progress)
        return extend_places(model, old, new, progress, steps)

    def _old_drives(
        self, contents: Contents, check: Callable[[], None] = lambda: None
    ) -> list[Episode]:
        names, old = contents.places.episodes if contents.places else [], []
        for name in names[:: 1 + len(names) // (MAX_REHEARSED_DRIVES + 1)]:
            check()
            old += self._archive.episodes([name])
        return old

    def _tuned(
        self,
        model: Model,
        current: Path,
        old: list[Episode],
        new: list[Episode],
        names: list[str],
        progress: Progress | None,
        steps: int | None,
    ) -> Model:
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
        return tuned

    def _unmet(self, model: Path) -> list[str]:
        met = read_contents(model).episodes | set(self.store.state.set_aside)
        return [path.name for path in list_episodes(self._data) if path.name not in met]

    def _base(self) -> tuple[Path, list[Episode]]:
        """The latest model whose every command can still be rehearsed, and the episodes for that.

        A command whose episodes were all deleted or relabelled is thus dropped, not half forgotten.
        """
        dropped: list[str] = []
        for folder in reversed(self.store.line):
            if not (manifest := read_contents(folder).skills):
                return folder, []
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
        self, manifest: Manifest | None, check: Callable[[], None] = lambda: None
    ) -> list[Episode]:
        """Leaves out an episode that was relabelled, which would teach two commands alike."""
        if not manifest:
            return []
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
