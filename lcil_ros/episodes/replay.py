"""Reads a recording back through the same streams and codecs that the live robot uses."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np
from rosbags.rosbag2 import Reader, ReaderError

from lcil_ros.core import Driver, Ending, Frame, Mode
from lcil_ros.episodes.episode import Episode
from lcil_ros.episodes.folder import KEPT, ROBOT_FILE, EpisodeInfo, list_episodes, read_info
from lcil_ros.errors import InputError, SensorError
from lcil_ros.language.answers import checked_sentences
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.robot_file import load_robot
from lcil_ros.robot.spec import Robot, differences
from lcil_ros.robot.streams import Streams, checksum
from lcil_ros.robot.ticks import TICK_TOPIC, Tick

# Standing still at the end shows that the task is done. More of it would show nothing new.
MAX_FINAL_REST_S = 1.0


class UnusableEpisodeError(InputError):
    """The recording is sound, but there is nothing to learn from it."""


def load_episodes(
    data: Path,
    tell: Callable[[str], None],
    track: Callable[[list[Path]], Iterable[Path]] = iter,
) -> tuple[Robot, list[Episode]]:
    """Every usable episode in a data folder, and the newest one's robot."""
    loaded: list[tuple[Robot, Episode]] = []
    for path in track(list_episodes(data)):
        try:
            robot, episode = read_shown_episode(path)
        except UnusableEpisodeError as error:
            tell(f"left out {path.name}: {error}")
            continue
        for note in episode.notes:
            tell(f"{path.name}: {note}")
        if loaded and (
            found := differences(
                robot.fingerprint, loaded[0][0].fingerprint, path.name, loaded[0][1].name
            )
        ):
            raise InputError(f"{data} mixes robots; give each its own folder. {'; '.join(found)}")
        loaded.append((robot, episode))
    if not loaded:
        mend = f"give {data.parent} instead" if data.name == KEPT else "make some with lcil record"
        raise InputError(f"there is no usable episode in {data / KEPT}; {mend}")
    return loaded[-1][0], [episode for _, episode in loaded]


def read_shown_episode(path: Path) -> tuple[Robot, Episode]:
    robot, episode = read_episode(path)
    if not episode.shown.any():
        raise UnusableEpisodeError("no human drove in it")
    return robot, episode


def read_episode(path: Path) -> tuple[Robot, Episode]:
    info = read_info(path)
    if info.outcome is Ending.INTERRUPTED:
        raise UnusableEpisodeError("it was broken off before it was finished")
    try:
        sentences = tuple(checked_sentences("\n".join(info.sentences)))
        robot, ticks, frames = _replay(path, info)
    except (ReaderError, OSError, KeyError, ValueError, SensorError, InputError) as error:
        raise InputError(f"{path} is damaged ({error}); mend it or move it away") from None
    if len(info.progress) not in (0, 1 + len(robot.action_fields)):
        raise InputError(f"{path} is damaged: its progress does not fit its robot")
    if len(ticks) < 2:
        raise UnusableEpisodeError("it is shorter than two ticks")

    # A tick's label is what the robot did until the next one, whoever asked for it.
    held = np.array([tick.held for tick in ticks])
    following = [*ticks[1:], ticks[-1]]
    actions = np.array([tick.held for tick in following])
    shown = np.array([t.held_by != Driver.POLICY and t.mode != Mode.STOPPED for t in following])
    moving = actions.any(axis=1)
    if not moving.any():
        raise UnusableEpisodeError("the robot was never told to move in it")
    first, last = np.flatnonzero(moving)[[0, -1]]
    # Standing still is a human's choice only once a human has driven.
    shown &= np.cumsum(moving & shown) > 0
    finished = info.outcome is Ending.FINISHED
    # Letting go halfway does not show that the robot should stop there.
    rest = round(MAX_FINAL_REST_S * robot.rate_hz) if finished else 0
    span = range(first, min(len(ticks), last + 1 + rest))
    usable = {at: frame for at in span if isinstance(frame := frames[at], Frame)}
    faults = [frames[at] for at in span if at not in usable]
    if len(faults) > len(span) / 2:
        raise UnusableEpisodeError(f"most of its ticks have a fault: {faults[0]}")
    rows = list(usable)
    try:
        observations = {
            name: np.stack([frame.arrays[name] for frame in usable.values()])
            for name in robot.observations
        }
    except ValueError:
        raise UnusableEpisodeError("an array in its observations changes length") from None
    notes = (f"left out {len(faults)} ticks: {faults[0]}",) if faults else ()
    arrays = (observations, held[rows], actions[rows], shown[rows])
    return robot, Episode(path.name, sentences, *arrays, finished, tuple(info.progress), notes)


@lru_cache(maxsize=4)
def _types(definitions: tuple[tuple[str, str], ...]) -> MessageTypes:
    """Parsing these takes as long as reading a take, and most takes have the same."""
    types = MessageTypes()
    for name, definition in definitions:
        types.learn(name, definition)
    return types


def _replay(path: Path, info: EpisodeInfo) -> tuple[Robot, list[Tick], list[Frame | SensorError]]:
    log: dict[str, list[tuple[float, bytes]]] = defaultdict(list)
    with Reader(path) as bag:
        types = _types(tuple(sorted({(one.msgtype, one.msgdef.data) for one in bag.connections})))
        for connection, nanoseconds, raw in bag.messages():
            log[connection.topic].append((nanoseconds * 1e-9, bytes(raw)))
    robot = load_robot(path / ROBOT_FILE, types)
    sources = {
        name: _Source(log[info.topics[seen.topic]], seen.max_age_s)
        for name, seen in robot.observations.items()
    }
    streams = Streams(robot, types)
    ticks, frames = [], []
    for logged, raw in log[info.topics[TICK_TOPIC]]:
        tick = Tick.decode(types, raw)
        for name, wanted in tick.checksums.items():
            if found := sources[name].find(wanted, logged):
                streams.push(name, found, logged)
        ticks.append(tick)
        frames.append(SensorError(tick.fault) if tick.fault else streams.frame(logged))
    return robot, ticks, frames


class _Source:
    """One topic's recorded messages."""

    def __init__(self, log: list[tuple[float, bytes]], max_age_s: float) -> None:
        self._times = [time for time, _ in log]
        self._messages = [raw for _, raw in log]
        self._by_checksum = {checksum(raw): raw for raw in self._messages}
        self._max_age_s = max_age_s

    def find(self, wanted: int, now: float) -> bytes | None:
        """The message that the control node used or, if the recorder lost it, the one before."""
        if wanted in self._by_checksum:
            return self._by_checksum[wanted]
        fresh = slice(
            bisect_left(self._times, now - self._max_age_s), bisect_right(self._times, now)
        )
        return next(reversed(self._messages[fresh]), None)
