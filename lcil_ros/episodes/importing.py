"""Turns a stretch of a bag into an ordinary episode."""

import math
import zlib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lcil_ros.core import Ending
from lcil_ros.episodes.bag_commands import Group
from lcil_ros.episodes.bag_playback import Playback
from lcil_ros.episodes.bag_topics import find_topics
from lcil_ros.episodes.bags import Bag
from lcil_ros.episodes.folder import MAX_EPISODE_S, ROBOT_FILE, list_episodes, read_info
from lcil_ros.episodes.writer import EpisodeWriter
from lcil_ros.errors import InputError, SensorError
from lcil_ros.robot.messages import MessageTypes, stamp_seconds
from lcil_ros.robot.robot_file import MAX_FILE_BYTES, find_robot_file, load_robot, parse_spec
from lcil_ros.robot.spec import Robot, differences
from lcil_ros.robot.stamps import CLOCK, CLOCK_TYPE

# By how many times a measured rate may differ from the one that is expected.
_RATE_TOLERANCE = 1.3


@dataclass(frozen=True)
class ImportOptions:
    """Times are seconds from the bag's start. Whatever is None is worked out from the bag."""

    start_s: float = 0.0
    end_s: float | None = None
    hold_s: float | None = None
    namespace: str | None = None
    outcome: Ending = Ending.FINISHED


@dataclass(frozen=True)
class Imported:
    """If the episode was there already, it is not `new`."""

    path: Path
    new: bool
    seconds: float
    notes: list[str]


def import_bag(
    bag: Bag, robot_file: str | Path, sentences: list[str], data: Path, options: ImportOptions
) -> Imported:
    types = MessageTypes()
    topics = find_topics(bag, _spec(find_robot_file(robot_file)), types, options.namespace)
    robot = load_robot(robot_file, types)
    start_s, end_s = _checked_range(bag, options)
    _check_folder(data, bag, robot)
    notes = [*bag.notes, *_clock_notes(bag, types)]
    if topics.namespace and options.namespace is None:
        notes.append(f"took the topics under {topics.namespace}")
    groups = [Group(name, robot, topics, types) for name in sorted(robot.actions)]
    for group in groups:
        if options.hold_s is not None:
            group.hold_s = options.hold_s
        elif not group.action.is_position:
            notes.append(group.settle_hold(start_s, end_s))

    writer = EpisodeWriter(data, robot, sentences, types, topics.resolve)
    try:
        played = Playback(robot, groups, topics, types, writer)
        played.play(start_s, end_s)
        _check_rates(robot, played)
        notes += _checked_ticks(robot, groups, played, options.outcome)
        labels = zlib.crc32(np.array(played.held).tobytes())
        mark = f"[{zlib.crc32(str(bag.start_ns).encode(), played.digest):08x}-{labels:08x}]"
        seconds = len(played.held) / robot.rate_hz
        if earlier := _earlier_import(data, mark, sentences, notes):
            writer.discard()
            return Imported(earlier, False, seconds, [])
    except BaseException:
        writer.discard()
        raise
    writer.info.source = f"{bag.path.resolve().name}, {start_s:g} s to {end_s:g} s {mark}"
    writer.info.streams = played.watch.counts
    return Imported(writer.keep(options.outcome), True, seconds, list(filter(None, notes)))


def _spec(robot_file: Path) -> Robot:
    """Without a look at its message types, which only a bag may define."""
    with robot_file.open("rb") as file:
        return parse_spec(file.read(MAX_FILE_BYTES), str(robot_file))


def _checked_range(bag: Bag, options: ImportOptions) -> tuple[float, float]:
    start_s = options.start_s
    end_s = bag.duration_s if options.end_s is None else min(options.end_s, bag.duration_s)
    if not 0 <= start_s < end_s:
        raise InputError(
            f"there is nothing from {start_s:g} s to {end_s:g} s; --start and --end are seconds "
            f"from the bag's start, and it lasts {bag.duration_s:.1f} s"
        )
    if end_s - start_s > MAX_EPISODE_S:
        raise InputError(
            f"that is {end_s - start_s:.0f} s, and an episode may last {MAX_EPISODE_S:.0f} s; "
            "import one demonstration at a time, with --start and --end"
        )
    return start_s, end_s


def _check_folder(data: Path, bag: Bag, robot: Robot) -> None:
    is_bag = bag.path.is_dir() and (bag.path / "metadata.yaml").exists()
    if is_bag and data.resolve().is_relative_to(bag.path.resolve()):
        raise InputError(f"{data} is inside the bag; give --data a folder of its own")
    for path in reversed(list_episodes(data)):
        try:
            theirs = _spec(path / ROBOT_FILE).fingerprint
        except (InputError, OSError):
            continue
        if found := differences(robot.fingerprint, theirs, "the robot file", path.name):
            raise InputError(f"{data} is another robot's; give a new folder. {'; '.join(found)}")
        return


def _clock_notes(bag: Bag, types: MessageTypes) -> list[str]:
    """Ticks go by log time, so a slow simulator would give a model the wrong pace."""
    clock = bag.topics.get(CLOCK)
    if not clock or clock.type != CLOCK_TYPE or not bag.learn(types, CLOCK_TYPE):
        return []
    ends = [*bag.messages([CLOCK], end_s=2), *bag.messages([CLOCK], bag.duration_s - 2)]
    if not ends or ends[0][1] == ends[-1][1]:
        return []
    with suppress(SensorError):
        first, last = (stamp_seconds(types.decode(CLOCK_TYPE, ends[at][2]).clock) for at in (0, -1))
        pace = (last - first) / (ends[-1][1] - ends[0][1])
        if not 1 / _RATE_TOLERANCE < pace < _RATE_TOLERANCE:
            return [
                f"the simulator ran at {pace:.2f} of real time, and the ticks go by real time; "
                "for a robot on simulated time, record with ros2 bag record --use-sim-time"
            ]
    return []


def _check_rates(robot: Robot, played: Playback) -> None:
    """What is too slow for the robot file would also stop the live robot."""
    for name, seen in robot.observations.items():
        if len(gaps := np.diff(played.arrivals[name])) < 2:
            continue
        if (usual := np.quantile(gaps, 0.75)) > seen.max_age_s + 1e-3:
            roomy_s = math.ceil(round(25 * usual, 2)) / 10
            raise InputError(
                f"observations.{name}: {seen.topic} comes every {usual:.2f} s, but its max_age_s "
                f"is {seen.max_age_s:g}; give it max_age_s: {roomy_s:g}"
            )
        regular = gaps[gaps <= seen.max_age_s + 1e-3]
        rate_hz = len(regular) / max(regular.sum(), 1e-9)
        is_paced = 1 / _RATE_TOLERANCE < rate_hz / robot.rate_hz < _RATE_TOLERANCE
        if name == robot.paced_by and not is_paced:
            raise InputError(
                f"paced_by: {name} comes at {rate_hz:.3g} Hz, but rate_hz is {robot.rate_hz:g}; "
                "set rate_hz to that, or leave out paced_by"
            )


def _checked_ticks(
    robot: Robot, groups: list[Group], played: Playback, outcome: Ending
) -> list[str]:
    """Refuses what could not be learned from, and returns remarks on the rest."""
    if len(played.held) < 2:
        cause = played.early_fault or "it is shorter than two ticks"
        raise InputError(f"no tick can be made here: {cause}; mend the robot file or the range")
    held = np.array(played.held)
    motion = robot.motion(np.concatenate([held[1:], held[-1:]]))
    span = motion or range(len(held))
    faults = Counter(filter(None, played.faults[span.start : span.stop]))
    fault = faults.most_common(1)[0][0] if faults else ""
    if faults.total() > len(span) / 3:
        raise InputError(
            f"{faults.total()} of {len(span)} ticks are unusable: {fault}; "
            "mend the robot file, or choose a sound stretch with --start and --end"
        )
    if not motion:
        raise InputError(
            f"nothing on {', '.join(group.full_name for group in groups)} tells the robot to move "
            "in this stretch; choose another with --start and --end"
        )
    parts = robot.action_slices
    notes = [line for group in groups for line in group.remarks(held[:, parts[group.name]])]
    if faults:
        notes.append(f"training leaves out {faults.total()} of {len(span)} ticks: {fault}")
    if outcome is Ending.FINISHED and held[-1, ~robot.is_position].any():
        notes.append(
            "the robot is still moving at the end; if the task is not done there, "
            "relabel the episode with --outcome partial"
        )
    return notes


def _earlier_import(data: Path, mark: str, sentences: list[str], notes: list[str]) -> Path | None:
    """The very same episode, if it is there. `mark` is [messages-labels]."""
    for path in list_episodes(data):
        try:
            info = read_info(path)
        except InputError:
            continue
        if mark.partition("-")[0] not in info.source:
            continue
        if mark not in info.source:
            raise InputError(
                f"this stretch is already {path.name}, with other labels; "
                "remove that first, with lcil episodes delete"
            )
        if set(sentences) <= set(info.sentences):
            return path
        if set(sentences) & set(info.sentences):
            raise InputError(
                f"this is already {path.name}; add wordings with lcil episodes relabel"
            )
        notes.append(
            f"{path.name} is the same motion under other words; delete it if they are wrong"
        )
    return None
