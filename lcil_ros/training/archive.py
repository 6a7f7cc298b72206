"""Finds again the episodes that a model names."""

import tempfile
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from lcil_ros.episodes.episode import Episode
from lcil_ros.episodes.folder import KEPT, EpisodeInfo, read_info
from lcil_ros.episodes.replay import read_shown_episode
from lcil_ros.errors import InputError
from lcil_ros.robot.spec import Robot, differences
from lcil_ros.training.house_rig import driven_again, is_from_house
from lcil_ros.training.yard_rig import YardRig, scripted_lesson


class Archive:
    """Looks in each of the data folders `places`, and reads an episode again only if relabelled.

    A shipped model comes without its episodes. The scripted teacher's are driven again instead.
    """

    def __init__(
        self, fingerprint: dict[str, str], places: list[Path], tell: Callable[[str], None]
    ) -> None:
        self._fingerprint, self._places, self._tell = fingerprint, places, tell
        # That of the latest episode to be read from the disk.
        self.robot: Robot | None = None
        self._read: dict[str, Episode | None] = {}
        self._labels: dict[str, EpisodeInfo | None] = {}

    def episodes(self, names: Iterable[str]) -> list[Episode]:
        """Leaves out those that are gone or of no use."""
        found = []
        for name in names:
            path = next((p for place in self._places if (p := place / KEPT / name).is_dir()), None)
            if path or scripted_lesson(name) or is_from_house(name):
                label = _label(path) if path else None
                if name not in self._read or label != self._labels[name]:
                    self._labels[name] = label
                    self._read[name] = self._load(path) if path else self._drive_again(name)
                found.append(self._read[name])
        return [episode for episode in found if episode]

    def keep_only(self, names: Collection[str]) -> None:
        """Frees the memory of the other episodes."""
        self._read = {name: one for name, one in self._read.items() if not one or name in names}

    def _load(self, path: Path) -> Episode | None:
        try:
            robot, episode = read_shown_episode(path)
            self._fingerprint = self._fingerprint or robot.fingerprint
            if found := differences(robot.fingerprint, self._fingerprint, "it", "the model"):
                raise InputError("; ".join(found))
        except InputError as error:
            self._tell(f"left out {path.name}: {error}")
            return None
        self.robot = robot
        return episode

    def _drive_again(self, name: str) -> Episode | None:
        if not (lesson := scripted_lesson(name)):
            return driven_again(name)
        with tempfile.TemporaryDirectory() as scratch:
            path = YardRig().demonstrate(Path(scratch), *lesson)
            return self._load(path) if path else None


def _label(path: Path) -> EpisodeInfo | None:
    try:
        return read_info(path)
    except InputError:
        return None
