"""Reads a recording back through the same streams and codecs that the live robot uses."""

import errno
import struct
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from rosbags.rosbag2 import ReaderError
from rosbags.typesys import TypesysError

from lcil_ros.core import Array, Driver, Ending, Mode
from lcil_ros.episodes.episode import Episode
from lcil_ros.episodes.folder import KEPT, EpisodeInfo, list_episodes, read_info
from lcil_ros.episodes.rebuilding import Rebuilt, UnusableEpisodeError, rebuild
from lcil_ros.episodes.recovery import recover_takes
from lcil_ros.errors import InputError, LcilError, SensorError
from lcil_ros.files import explain_failure
from lcil_ros.language.answers import checked_sentences
from lcil_ros.language.places import checked_name
from lcil_ros.robot.rotations import rotations
from lcil_ros.robot.spec import Robot, differences

# Standing still at the end shows that the task is done. More of it would show nothing new.
MAX_FINAL_REST_S = 1.0
_DAMAGE = (
    *(InputError, SensorError, ReaderError, TypesysError),
    *(OSError, LookupError, OverflowError, ValueError, struct.error),
)


def load_episodes(
    data: Path,
    tell: Callable[[str], None],
    track: Callable[[list[Path]], Iterable[Path]] = iter,
) -> tuple[Robot, list[Episode]]:
    """Every usable episode in a data folder, and the newest one's robot."""
    loaded = list(usable_episodes(data, tell, track))
    return loaded[-1][0], [episode for _, episode in loaded]


def usable_episodes(
    data: Path,
    tell: Callable[[str], None],
    track: Callable[[list[Path]], Iterable[Path]] = iter,
) -> Iterator[tuple[Robot, Episode]]:
    """One at a time, oldest first. Takes that were cut short are recovered before."""
    recover_takes(data, tell)
    first: tuple[dict[str, str], str] | None = None
    idle_s = []
    for path in track(list_episodes(data)):
        try:
            robot, episode = read_shown_episode(path)
        except UnusableEpisodeError as error:
            tell(f"left out {path.name}: {error}")
            continue
        for note in episode.notes:
            tell(f"{path.name}: {note}")
        first = first or (robot.fingerprint, path.name)
        if found := differences(robot.fingerprint, first[0], path.name, first[1]):
            raise InputError(f"{data} mixes robots; give each its own folder. {'; '.join(found)}")
        idle_s.append(episode.idle_s)
        yield robot, episode
    if not first:
        mend = f"give {data.parent} instead" if data.name == KEPT else "make some with lcil record"
        raise InputError(f"there is no usable episode in {data / KEPT}; {mend}")
    if any(idle_s):
        tell(
            f"trimmed {sum(idle_s):.1f} s of idle time from the start of "
            f"{np.count_nonzero(idle_s)} of {len(idle_s)} episodes; later pauses are kept"
        )


def read_shown_episode(path: Path) -> tuple[Robot, Episode]:
    robot, episode = read_episode(path)
    if not (episode.shown.any() or episode.places):
        raise UnusableEpisodeError("no human drove in it")
    return robot, episode


def read_episode(path: Path) -> tuple[Robot, Episode]:
    info = read_info(path)
    if info.outcome is Ending.INTERRUPTED:
        raise UnusableEpisodeError("it was broken off before it was finished")
    with reading(path):
        rebuilt = rebuild(path, info)
        return rebuilt.robot, _episode(path.name, info, rebuilt)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns what goes wrong in reading an episode into one message."""
    try:
        yield
    except UnusableEpisodeError:
        raise
    except MemoryError:
        raise InputError(f"{path} is damaged, or too large for the memory; move it away") from None
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            cause = explain_failure(error)
            raise LcilError(f"the pictures of {path} outgrow the memory, and {cause}") from None
        raise InputError(f"{path} is damaged ({error}); mend it or move it away") from None


def _episode(name: str, info: EpisodeInfo, rebuilt: Rebuilt) -> Episode:
    robot, ticks = rebuilt.robot, rebuilt.ticks
    if len(info.progress) not in (0, 1 + len(robot.action_fields)):
        raise ValueError("its progress does not fit its robot")
    # A tick's label is what the robot did until the next one, whoever asked for it.
    held = _held(rebuilt)
    actions = np.concatenate([held[1:], held[-1:]])
    times = np.array([tick.time for tick in ticks])
    named = {
        checked_name(name): int(np.abs(times - at).argmin()) for name, at in info.places.items()
    }
    named = {name: at for name, at in named.items() if not rebuilt.faults[at]}
    if not ((motion := robot.motion(actions)) or named):
        raise UnusableEpisodeError("the robot was never told to move in it")
    following = [*ticks[1:], ticks[-1]]
    shown = np.array([t.held_by != Driver.POLICY and t.mode != Mode.STOPPED for t in following])
    steered = actions[:, ~robot.is_position].any(axis=1)
    steered |= robot.is_position.any() & np.array([t.held_by is Driver.HUMAN for t in following])
    # Standing still is a human's choice only once a human has driven.
    shown &= np.cumsum(steered & shown) > 0
    finished = info.outcome is Ending.FINISHED
    # Letting go halfway does not show that the robot should stop there.
    rest = round(MAX_FINAL_REST_S * robot.rate_hz) if finished else 0
    span = range(motion.start, min(len(ticks), motion.stop + rest))
    span = span if motion else range(0)
    rows = sorted({*(at for at in span if not rebuilt.faults[at]), *named.values()})
    faults = [rebuilt.faults[at] for at in span if rebuilt.faults[at]]
    if len(faults) > len(span) / 2:
        raise UnusableEpisodeError(f"most of its ticks have a fault: {faults[0]}")
    notes = [f"left out {len(faults)} ticks: {faults[0]}"] if faults else []
    turning = {key: rotations(seen, rebuilt.types) for key, seen in robot.observations.items()}
    return Episode(
        name,
        tuple(checked_sentences("\n".join(info.sentences))),
        rebuilt.take_rows(rows),
        held[rows],
        actions[rows],
        shown[rows],
        finished,
        tuple(info.progress),
        notes=(*notes, *rebuilt.working.notes),
        rests_from=bisect_left(rows, motion.stop),
        rotations={key: columns for key, columns in turning.items() if columns},
        ticks=np.array(rows),
        idle_s=motion.start / robot.rate_hz,
        places={name: rows.index(at) for name, at in named.items()},
        poses=np.array(rebuilt.poses)[rows],
        pose_frame=rebuilt.pose_frame,
        steps=rebuilt.working.steps_at(rows),
        searches=rebuilt.working.searches,
    )


def _held(rebuilt: Rebuilt) -> Array:
    """(ticks, fields). Until the joints have been measured, a tick's positions mean nothing."""
    held = np.array([tick.held for tick in rebuilt.ticks])
    if not np.isfinite(held).all():
        raise ValueError("a command is not finite")
    measured = next((at for at, tick in enumerate(rebuilt.ticks) if not tick.fault), 0)
    held[:measured, rebuilt.robot.is_position] = held[measured, rebuilt.robot.is_position]
    return held
