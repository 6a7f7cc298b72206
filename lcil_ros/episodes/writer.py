"""Writes one demonstration as a rosbag2 MCAP recording of raw messages."""

import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import Final, cast

from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.rosbag2.storage_mcap import McapWriter

from lcil_ros.core import Ending
from lcil_ros.episodes.folder import (
    IN_PROGRESS,
    INFO_FILE,
    KEPT,
    ROBOT_FILE,
    EpisodeInfo,
    write_info,
)
from lcil_ros.files import draft_folder, flush, flush_folder, locked, publish_folder
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.robot_file import dump_robot
from lcil_ros.robot.spec import Robot
from lcil_ros.robot.ticks import TICK_TOPIC, TICK_TYPE

# The newest version of metadata.yaml that Humble's tools can still read.
_BAG_VERSION: Final = 8


def recorded_topics(robot: Robot) -> dict[str, str]:
    """The type of each topic that an episode holds."""
    topics = {seen.topic: seen.type for seen in robot.observations.values()}
    for action in robot.actions.values():
        topics |= {action.topic: action.type, action.input_topic: action.input_type}
    if robot.procedure:
        topics[robot.procedure.topic] = robot.procedure.type
    return topics | {TICK_TOPIC: TICK_TYPE}


def new_bag(folder: Path) -> Writer:
    return Writer(folder, version=_BAG_VERSION, storage_plugin=StoragePlugin.MCAP)


class EpisodeWriter:
    """`resolve` gives the full name of a topic, which depends on namespace and remapping.

    The episode is named after the time and its first sentence, unless `name` is given. Nothing
    of it outlasts a crash before `keep` or `make_recoverable`.
    """

    def __init__(
        self,
        data: Path,
        robot: Robot,
        sentences: list[str],
        types: MessageTypes,
        resolve: Callable[[str], str] = lambda topic: "/" + topic.lstrip("/"),
        name: str = "",
        progress: Sequence[float] = (),
        source: str = "",
    ) -> None:
        slug = "-".join(re.findall(r"[a-z0-9]+", sentences[0].lower()))[:40]
        name = name or f"{datetime.now(timezone.utc):%Y%m%d-%H%M%S-%f}-{slug}".rstrip("-")
        self._data, topics = data, recorded_topics(robot)
        self.info = EpisodeInfo(
            sentences=sentences,
            outcome=Ending.INTERRUPTED,
            topics={t: resolve(t) for t in topics},
            progress=list(progress),
            source=source,
        )
        self._stored_places = self.info.places
        full_names = {resolve(topic): type_name for topic, type_name in topics.items()}
        for type_name in full_names.values():
            types.require(type_name)
        (data / IN_PROGRESS).mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            self._scratch = stack.enter_context(draft_folder(data / IN_PROGRESS))
            self.draft = self._scratch / name
            self._bag = new_bag(self.draft)
            self._bag.open()
            stack.enter_context(locked(self.draft))
            stack.callback(self._abort)
            (self.draft / ROBOT_FILE).write_text(dump_robot(robot), encoding="utf-8")
            self._connections = {
                topic: self._bag.add_connection(topic, type_name, typestore=types.store)
                for topic, type_name in full_names.items()
            }
            self._held = stack.pop_all()

    @property
    def bag_file(self) -> Path:
        return self.draft / f"{self.draft.name}.mcap"

    def write(self, topic: str, raw: bytes, now: float) -> None:
        """`topic` is as the robot file names it."""
        self._bag.write(self._connections[self.info.topics[topic]], round(now * 1e9), raw)

    def hand_over(self) -> None:
        """Gives all that was written to the operating system, where it outlasts this process."""
        storage = cast(McapWriter, self._bag.storage)
        if storage.chunk.msgs:
            storage.close_chunk()
        storage.bio.flush()

    def make_recoverable(self) -> None:
        """Puts the draft where recovery looks. Its lock keeps recovery off until it is closed."""
        self.hand_over()
        (self.draft / INFO_FILE).write_text(self.info.text, encoding="utf-8")
        self.draft = self.draft.rename(self._data / IN_PROGRESS / self.draft.name)
        self._bag.metapath = self.draft / self._bag.metapath.name

    def name_place(self, name: str, tick_time: float) -> None:
        """The next `sync` or `keep` stores it, so that only one thread changes the folder."""
        others = {one: at for one, at in self.info.places.items() if one != name}
        self.info.places = others | {name: tick_time}

    def sync(self) -> None:
        """Waits until what was handed over outlasts a power cut. Another thread may call it."""
        if (places := self.info.places) != self._stored_places:
            write_info(self.draft, self.info)
            self._stored_places = places
        flush_folder(self.draft)
        flush(self.draft.parent)
        flush(self._data)

    def keep(self, ending: Ending = Ending.FINISHED) -> Path:
        """Returns the episode's folder, once all of it is on the disk."""
        target = self._data / KEPT / self.draft.name
        with self._held:
            self._bag.close()
            # The outcome must not reach the disk before the ticks that it speaks of.
            flush(self.bag_file)
            self.info.outcome = ending
            write_info(self.draft, self.info)
            target.parent.mkdir(exist_ok=True)
            flush(self._data)
            publish_folder(self.draft, target)
        return target

    def discard(self) -> None:
        with self._held:
            if self._scratch.is_dir():
                self.draft.rename(self._scratch / self.draft.name)
                flush(self._scratch.parent)

    def abandon(self) -> None:
        """Leaves the draft as a crash would."""
        self._held.close()

    def _abort(self) -> None:
        # Closing writes the last bytes, for which there may be no room.
        with suppress(OSError):
            self._bag.abort()
