"""Writes a data folder's demonstrations as a LeRobot dataset, an episode at a time."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from lcil_ros.core import Array
from lcil_ros.episodes.bags import open_bag
from lcil_ros.episodes.columns import action_names, state_names
from lcil_ros.episodes.episode import Episode
from lcil_ros.episodes.folder import IN_PROGRESS, KEPT, read_info
from lcil_ros.episodes.footage import full_pictures
from lcil_ros.episodes.lerobot import DatasetWriter
from lcil_ros.episodes.replay import usable_episodes
from lcil_ros.errors import InputError
from lcil_ros.files import draft_folder, publish_folder
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.spec import Robot

STATE, ACTION, CAMERA = "observation.state", "action", "observation.images."
ORIGINS_FILE = "meta/lcil_episodes.json"
# LeRobot wants its float32 timestamps to within 0.1 ms, which they lose after 2048 s.
_LONGEST_S = 2000


def export_lerobot(
    data: Path,
    out: Path,
    tell: Callable[[str], None],
    track: Callable[[list[Path]], Iterable[Path]] = iter,
) -> tuple[int, int]:
    """Returns the numbers of episodes and frames. `out` appears whole or not at all."""
    target = out.resolve()
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        raise InputError(f"{out} exists already; give -o a new or empty folder")
    if target == Path.cwd():
        raise InputError("-o would replace the folder that you are in; give a new one inside it")
    if any(target.is_relative_to((data / part).resolve()) for part in (KEPT, IN_PROGRESS)):
        raise InputError(f"{out} is among the episodes; give -o a folder elsewhere")
    target.parent.mkdir(parents=True, exist_ok=True)
    with draft_folder(target.parent) as scratch:
        export, has_working = _Export(scratch / "dataset"), False
        for robot, episode in usable_episodes(data, tell, track):
            has_working |= bool(episode.steps or episode.searches)
            if (pieces := export.add(data / KEPT / episode.name, robot, episode)) != 1:
                tell(
                    f"{episode.name} makes {pieces} episodes: one for each stretch of human driving"
                )
        if export.writer is None or not export.origins:
            raise InputError(f"no human drove for two ticks in a row in {data}; record some more")
        if has_working:
            tell("the expert's working is not exported; it stays in the episodes")
        for key, camera in export.writer.cameras.items():
            if camera.resized:
                size = "{1}x{0}".format(*camera.shape)
                tell(f"{key}: {camera.resized} pictures were resized to the first one's {size}")
        export.writer.write_json(ORIGINS_FILE, export.origins)
        export.writer.finish()
        publish_folder(scratch / "dataset", target)
    return len(export.origins), export.writer.frames


class _Export:
    """The first episode sets the order of the state's entries."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._widths: dict[str, int] = {}
        self.writer: DatasetWriter | None = None
        self.origins: list[dict[str, object]] = []

    def add(self, path: Path, robot: Robot, episode: Episode) -> int:
        """Returns how many episodes it has become."""
        widths = {
            name: episode.observations[name].shape[1]
            for name, seen in robot.observations.items()
            if not seen.is_camera
        }
        info, stretches = read_info(path), _stretches(episode, robot.rate_hz)
        with open_bag(path) as bag:
            if self.writer is None:
                types = MessageTypes()
                for name in widths:
                    bag.learn(types, robot.observations[name].type)
                state = [one for part in state_names(robot, types, widths).values() for one in part]
                names = {STATE: state, ACTION: action_names(robot)}
                self._widths = widths
                self.writer = DatasetWriter(self._root, robot.rate_hz, robot.name, names)
            if widths != self._widths:
                raise InputError(f"{path} has arrays of other lengths than the rest; delete it")
            assert episode.ticks is not None
            ticks = episode.ticks[np.concatenate([np.zeros(0, int), *stretches])]
            pictures = (
                {CAMERA + name: pixels for name, pixels in frame.items()}
                for frame in full_pictures(bag, robot, info, ticks)
            )
            for rows in stretches:
                parts = [episode.observations[name][rows] for name in self._widths]
                vectors = {STATE: np.hstack(parts)} if parts else {}
                vectors[ACTION] = episode.actions[rows]
                self.writer.add_episode(episode.sentences[0], vectors, pictures)
                self.origins.append(
                    {
                        "episode_index": len(self.origins),
                        "name": episode.name,
                        "sentences": episode.sentences,
                        "finished": episode.finished and bool(rows[-1] == len(episode) - 1),
                    }
                )
        return len(stretches)


def _stretches(episode: Episode, rate_hz: float) -> list[Array]:
    """Rows of unbroken human driving: LeRobot imitates every frame, and times them evenly."""
    assert episode.ticks is not None
    rows = np.flatnonzero(episode.shown)
    breaks = np.flatnonzero(np.diff(episode.ticks[rows]) > 1) + 1
    most = round(_LONGEST_S * rate_hz)
    parts = [
        one[at : at + most] for one in np.split(rows, breaks) for at in range(0, len(one), most)
    ]
    return [part for part in parts if len(part) > 1]
