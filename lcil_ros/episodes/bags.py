"""Reads other people's rosbag2 recordings, without ROS. A bag is never changed."""

import heapq
import re
import sqlite3
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml
import zstandard
from mcap.exceptions import McapError
from rosbags.typesys import Stores, TypesysError, get_types_from_idl, get_typestore

from lcil_ros.episodes.bag_files import ZSTD_MAGIC, BagFile, open_file
from lcil_ros.errors import InputError
from lcil_ros.robot.messages import MessageTypes

_STORAGE_NAME = re.compile(r"[^.].*\.(mcap|db3)(\.zstd)?", re.I)
# LZ4 reports damage as a RuntimeError.
_DAMAGE = (
    *(McapError, sqlite3.Error, zstandard.ZstdError, struct.error),
    *(ValueError, LookupError, RuntimeError, OverflowError, MemoryError),
)


@dataclass(frozen=True)
class BagTopic:
    type: str
    count: int


class Bag:
    """`topics` is by full name. Times are log times, in seconds from the bag's first message.

    `start_ns` is that message's own log time. `notes` are for the user to read.
    """

    def __init__(self, path: Path, files: list[BagFile]) -> None:
        self.path = path
        self._files = [file for file in files if file.contents.counts.total()]
        if not self._files:
            raise InputError(f"{path} holds no ROS 2 messages")
        contents = [file.contents for file in files]
        counts: Counter[tuple[str, str]] = Counter()
        for one in contents:
            counts.update(one.counts)
        # Of a topic that came in several types, the commonest is read.
        by_count = dict(topic for topic, _ in reversed(counts.most_common()))
        self.topics = {
            name: BagTopic(type_name, counts[name, type_name])
            for name, type_name in sorted(by_count.items())
        }
        self.start_ns = min(file.contents.span[0] for file in self._files)
        self.duration_s = (max(one.contents.span[1] for one in self._files) - self.start_ns) / 1e9
        self._definitions = {
            name: (encoding, text)
            for one in contents
            for name, (encoding, text) in one.definitions.items()
            if encoding == "ros2msg" or (encoding in ("ros2idl", "omgidl") and text)
        }
        cut_short = any(one.cut_short for one in contents)
        self.notes = ["the bag was never closed, so its last messages may be missing"] * cut_short

    def learn(self, types: MessageTypes, type_name: str) -> bool:
        """Gives `types` the definition that wrote the bag. Returns whether the type is known.

        Call it before anything else looks the type up. Bags without definitions are Humble's.
        """
        encoding, text = self._definitions.get(type_name, ("", ""))
        try:
            if encoding == "ros2msg":
                types.learn(type_name, text)
            elif encoding:
                # The parser takes no #include, and the bag has joined those files on.
                text = re.sub(r"^\s*#.*$", "", text, flags=re.M)
                for part in filter(str.strip, re.split(r"^=+\s+IDL: .*$", text, flags=re.M)):
                    types.store.register(get_types_from_idl(part))
            elif not self._definitions and type_name in _humble_store().fielddefs:
                types.learn(type_name, _humble_store().generate_msgdef(type_name, ros_version=2)[0])
        except TypesysError as error:
            cause = " ".join(str(error).split())[:200]
            raise InputError(
                f"{self.path} has an unusable definition of {type_name}: {cause}"
            ) from None
        return types.knows(type_name)

    def messages(
        self, topics: Collection[str], start_s: float = 0.0, end_s: float | None = None
    ) -> Iterator[tuple[str, float, bytes]]:
        """(topic, time, CDR bytes) in time order, from `start_s` to `end_s`, both included."""
        start = self.start_ns + round(max(start_s, 0) * 1e9)
        stop = self.start_ns + round((self.duration_s if end_s is None else end_s) * 1e9) + 1
        if not topics or start >= stop:
            return
        streams = [file.messages(list(topics), start, stop) for file in self._files]
        with _reading(self.path):
            for topic, type_name, time, raw in heapq.merge(*streams, key=lambda one: one[2]):
                if topic in self.topics and self.topics[topic].type == type_name:
                    # CDR never begins like this, so no metadata is needed to tell.
                    if raw.startswith(ZSTD_MAGIC):
                        raw = zstandard.ZstdDecompressor().decompressobj().decompress(raw)
                    yield topic, (time - self.start_ns) / 1e9, raw

    def listing(self) -> str:
        """A line for each topic."""
        return "".join(
            f"\n  {name}  {topic.type}  {topic.count} messages"
            for name, topic in self.topics.items()
        )


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    """`path` is a bag's folder, its metadata.yaml, or one storage file."""
    path = path.expanduser()
    path = path.parent if path.name == "metadata.yaml" else path
    if not path.exists():
        raise InputError(f"there is no bag at {path}; give a folder of ros2 bag record")
    with ExitStack() as stack:
        files = []
        for one in _storage_files(path) if path.is_dir() else [path]:
            with _reading(one):
                files.append(open_file(one, stack))
        yield Bag(path, files)


def _storage_files(folder: Path) -> list[Path]:
    found = {path.name for path in folder.iterdir() if _STORAGE_NAME.fullmatch(path.name)}
    listed = _listed_files(folder / "metadata.yaml")
    if missing := [name for name in listed if not {name, name.removesuffix(".zstd")} & found]:
        raise InputError(
            f"{folder} lacks {missing[0]}, which its metadata.yaml lists; "
            "copy the whole bag, or give one of its files"
        )
    if listed:
        names = [name if name in found else name.removesuffix(".zstd") for name in listed]
        return [folder / name for name in names]
    # A recorder that is killed while it compresses a file leaves both forms.
    names = sorted(found - {f"{name}.zstd" for name in found})
    if len({re.sub(r"(_\d+)?\.\w+(\.zstd)?$", "", name) for name in names}) > 1:
        raise InputError(f"{folder} holds several bags; give one of {', '.join(names[:10])}")
    if not names:
        inner = sorted(path.parent.name for path in folder.glob("*/metadata.yaml"))[:10]
        mend = f"one of {', '.join(inner)} in it" if inner else "a folder of ros2 bag record"
        raise InputError(f"{folder} holds no .mcap or .db3 file; give {mend}")
    return [folder / name for name in names]


def _listed_files(metadata: Path) -> list[str]:
    """The files say all else for themselves, so a bag does without a sound metadata.yaml."""
    try:
        described = yaml.safe_load(metadata.read_bytes())["rosbag2_bagfile_information"]
        return [Path(name).name for name in described["relative_file_paths"]]
    except (FileNotFoundError, yaml.YAMLError, KeyError, TypeError):
        return []


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        cause = str(error) or type(error).__name__
        raise InputError(f"{path} is damaged ({cause}); copy it again from the robot") from None


@cache
def _humble_store() -> Any:
    return get_typestore(Stores.ROS2_HUMBLE)
