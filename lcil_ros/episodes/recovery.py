"""Turns takes that were cut short into episodes. It may be killed at any moment, and run again."""

import shutil
import struct
from collections.abc import Callable
from pathlib import Path

from mcap.exceptions import McapError
from mcap.records import Message
from rosbags.interfaces import Connection
from rosbags.rosbag2 import WriterError
from rosbags.typesys import TypesysError

from lcil_ros.core import Ending
from lcil_ros.episodes.folder import (
    IN_PROGRESS,
    KEPT,
    ROBOT_FILE,
    EpisodeInfo,
    read_info,
    write_info,
)
from lcil_ros.episodes.health import StreamWatch
from lcil_ros.episodes.salvage import salvage
from lcil_ros.episodes.take import ForwardClock
from lcil_ros.episodes.writer import new_bag
from lcil_ros.errors import InputError
from lcil_ros.files import (
    draft_folder,
    explain_failure,
    flush,
    locked,
    publish_folder,
    sweep_drafts,
)
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.robot_file import parse_spec
from lcil_ros.robot.spec import Robot

# More than the definitions at a bag's start, and the smaller messages at its end.
_TRIFLE_BYTES = 64 * 1024
_DAMAGE = (InputError, KeyError, ValueError, struct.error, McapError, TypesysError, WriterError)


def recover_takes(data: Path, tell: Callable[[str], None]) -> list[Path]:
    """Returns the new episodes. A take that cannot be recovered is told of, and left as it is."""
    sweep_drafts(data / IN_PROGRESS)
    recovered = []
    for take in sorted(path for path in (data / IN_PROGRESS).glob("[!.]*") if path.is_dir()):
        try:
            with locked(take) as abandoned:
                if abandoned and (episode := _recover(take, data / KEPT / take.name, tell)):
                    recovered.append(episode)
        except FileNotFoundError as error:
            tell(f"{take} was cut short, and lacks {error.filename}; mend it or move it away")
        except OSError as error:
            tell(f"{take} was cut short, and waits to be recovered: {explain_failure(error)}")
        except _DAMAGE as error:
            tell(f"{take} was cut short, and is damaged ({error}); mend it or move it away")
    return recovered


def _recover(take: Path, target: Path, tell: Callable[[str], None]) -> Path | None:
    info, bag_file = read_info(take), take / f"{take.name}.mcap"
    if target.exists():
        if not read_info(target).recovered:
            raise InputError(f"{target} has the same name")
    elif any(isinstance(record, Message) for record in salvage(bag_file)):
        seconds = _rewrite(bag_file, info, target)
        tell(f"recovered {seconds:.1f} s of '{info.sentences[0]}', which was cut short: {target}")
    elif _size(bag_file) > _TRIFLE_BYTES:
        raise InputError("none of its messages is whole")
    else:
        tell(f"a take of '{info.sentences[0]}' was cut short before any of it was on the disk")
    # What could not be read is not thrown away.
    if target.exists() and _size(bag_file) > _size(target / bag_file.name) + _TRIFLE_BYTES:
        bag_file.rename(target / f"{bag_file.name}.cut")
    with draft_folder(take.parent) as scratch:
        take.rename(scratch / take.name)
    return target if target.exists() else None


def _size(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0


def _rewrite(bag_file: Path, info: EpisodeInfo, target: Path) -> float:
    """Returns the episode's length in seconds. The take itself is only read."""
    take = bag_file.parent
    if shutil.disk_usage(take).free < (size := _size(bag_file)):
        raise OSError(f"that needs {size / 1e6:.1f} MB, but the disk is full; make room on it")
    robot = parse_spec((take / ROBOT_FILE).read_bytes(), ROBOT_FILE)
    with draft_folder(take.parent) as scratch:
        draft = scratch / take.name
        seconds = _copy_messages(bag_file, draft, robot, info)
        shutil.copyfile(take / ROBOT_FILE, draft / ROBOT_FILE)
        # Any other outcome was written when the take was whole.
        if info.outcome is Ending.INTERRUPTED:
            info.outcome = Ending.PARTIAL
        info.recovered = True
        write_info(draft, info)
        target.parent.mkdir(exist_ok=True)
        flush(target.parent.parent)
        publish_folder(draft, target)
    return seconds


def _copy_messages(bag_file: Path, folder: Path, robot: Robot, info: EpisodeInfo) -> float:
    """Also counts the streams, into `info`."""
    types, watch, clock = MessageTypes(), StreamWatch(robot), ForwardClock()
    topics = {full_name: topic for topic, full_name in info.topics.items()}
    connections: dict[int, Connection] = {}
    with new_bag(folder) as bag:
        for record in salvage(bag_file):
            if isinstance(record, Message):
                connection, now = connections[record.channel_id], clock(record.log_time * 1e-9)
                bag.write(connection, round(now * 1e9), record.data)
                watch.hear(topics[connection.topic], now)
            else:
                schema, channel = record
                types.learn(schema.name, schema.data.decode())
                connections[channel.id] = bag.add_connection(
                    channel.topic, schema.name, typestore=types.store
                )
    info.streams = watch.counts
    return (bag.max_timestamp - bag.min_timestamp) * 1e-9
