"""A cart that is driven forward without end, and an account of what became of its takes."""

import hashlib
import math
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from lcil_ros.core import Driver, Ending, Mode, Showing
from lcil_ros.episodes.folder import list_episodes, read_info
from lcil_ros.episodes.replay import read_episode
from lcil_ros.episodes.writer import EpisodeWriter
from lcil_ros.errors import InputError
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.robot_file import parse_spec
from lcil_ros.robot.streams import checksum
from lcil_ros.robot.ticks import TICK_TOPIC, Tick

ROBOT = """\
name: cart
rate_hz: 20
observations:
  odometry: {topic: odom, type: nav_msgs/msg/Odometry, fields: [pose.pose.position.x]}
actions:
  base: {topic: cmd_vel, type: geometry_msgs/msg/Twist, limits: {linear.x: [-0.5, 0.5]}}
"""
MOST_LOSS_S = 1.0


class Cart:
    """Its place is the number of the tick, so an episode shows exactly which ticks it has."""

    def __init__(self) -> None:
        self.robot, self.types, self.ticks = parse_spec(ROBOT, "cart"), MessageTypes(), 0

    def step(self, now: float) -> dict[str, bytes]:
        """One tick's messages, by topic."""
        place = self.types.encode("nav_msgs/msg/Odometry", {"pose.pose.position.x": self.ticks})
        speed = np.array([0.3 + 0.1 * math.sin(self.ticks)])
        used = {"odometry": checksum(place)}
        tick = Tick(now, Mode.TELEOP, speed, Driver.HUMAN, used, "", Showing())
        self.ticks += 1
        return {"odom": place, TICK_TOPIC: tick.encode(self.types)}

    def drive(self, writer: EpisodeWriter, ticks: int) -> None:
        for _ in range(ticks):
            now = self.ticks / self.robot.rate_hz
            for topic, raw in self.step(now).items():
                writer.write(topic, raw, now)

    def record(self, data: Path, sentence: str = "drive forward") -> Path:
        writer = EpisodeWriter(data, self.robot, [sentence], self.types)
        self.drive(writer, 30)
        return writer.keep()


@dataclass
class Account:
    """What a data folder must hold. `takes` has the ticks that were driven under each sentence.

    `confirmed` are the takes of which the recorder said that it had kept them.
    """

    data: Path
    rate_hz: float
    takes: dict[str, range] = field(default_factory=dict)
    confirmed: set[str] = field(default_factory=set)
    _kept: dict[Path, str] = field(default_factory=dict)

    def note_kept(self) -> None:
        for path in set(list_episodes(self.data)) - set(self._kept):
            self._kept[path] = _reading(path)

    def losses_s(self) -> list[float]:
        """For each take, the time that is missing from it. Recover the folder first."""
        return [self._loss_s(sentence, ticks) for sentence, ticks in self.takes.items()]

    def lost(self) -> int:
        changed = sum(_reading(path) != reading for path, reading in self._kept.items())
        unfinished = sum(
            [read_info(path).outcome for path in self._episodes(sentence)] != [Ending.FINISHED]
            for sentence in self.confirmed
        )
        missing = sum(
            len(self._episodes(sentence)) != 1 or self._loss_s(sentence, ticks) > MOST_LOSS_S
            for sentence, ticks in self.takes.items()
        )
        return changed + unfinished + missing

    def _episodes(self, sentence: str) -> list[Path]:
        return [one for one in list_episodes(self.data) if read_info(one).sentences == [sentence]]

    def _loss_s(self, sentence: str, ticks: range) -> float:
        try:
            (path,) = self._episodes(sentence)
            found = set(read_episode(path)[1].observations["odometry"][:, 0].tolist())
        except (InputError, ValueError):
            found = set()
        return len(set(ticks) - found) / self.rate_hz


def _reading(path: Path) -> str:
    try:
        episode = read_episode(path)[1]
    except InputError as error:
        return str(error)
    arrays = [episode.held, episode.actions, episode.shown, *episode.observations.values()]
    digest = hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
    return f"{episode.sentences} {episode.finished} {digest}"
