"""Writes one demonstration as a rosbag2 MCAP recording of raw messages."""

import re
import shutil
from collections.abc import Callable, Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Final

from rosbags.rosbag2 import StoragePlugin, Writer

from lcil_ros.core import Ending
from lcil_ros.episodes.folder import IN_PROGRESS, INFO_FILE, KEPT, ROBOT_FILE, EpisodeInfo
from lcil_ros.files import publish_folder, write_atomically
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
    return topics | {TICK_TOPIC: TICK_TYPE}


class EpisodeWriter:
    """`resolve` gives the full name of a topic, which depends on namespace and remapping.

    The episode is named after the time and its first sentence, unless `name` is given.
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
    ) -> None:
        slug = "-".join(re.findall(r"[a-z0-9]+", sentences[0].lower()))[:40]
        name = name or f"{datetime.now(timezone.utc):%Y%m%d-%H%M%S-%f}-{slug}".rstrip("-")
        self.draft, self._target = data / IN_PROGRESS / name, data / KEPT / name
        topics = recorded_topics(robot)
        self._info = EpisodeInfo(
            sentences=sentences,
            outcome=Ending.INTERRUPTED,
            topics={t: resolve(t) for t in topics},
            progress=list(progress),
        )
        self._bag = Writer(self.draft, version=_BAG_VERSION, storage_plugin=StoragePlugin.MCAP)
        self._bag.open()
        # Written first, so that a take which a crash cuts short still says what it is.
        write_atomically(self.draft / ROBOT_FILE, dump_robot(robot))
        self._write_info()
        full_names = {resolve(topic): type_name for topic, type_name in topics.items()}
        for type_name in full_names.values():
            types.require(type_name)
        self._connections = {
            topic: self._bag.add_connection(topic, type_name, typestore=types.store)
            for topic, type_name in full_names.items()
        }

    def write(self, topic: str, raw: bytes, now: float) -> None:
        """`topic` is as the robot file names it."""
        self._bag.write(self._connections[self._info.topics[topic]], round(now * 1e9), raw)

    def keep(self, ending: Ending = Ending.FINISHED) -> Path:
        """Returns the episode's folder, once all of it is on the disk."""
        self._bag.close()
        self._info.outcome = ending
        self._write_info()
        self._target.parent.mkdir(exist_ok=True)
        publish_folder(self.draft, self._target)
        return self._target

    def discard(self) -> None:
        self._bag.abort()
        shutil.rmtree(self.draft)

    def _write_info(self) -> None:
        write_atomically(self.draft / INFO_FILE, self._info.model_dump_json(indent=2) + "\n")
