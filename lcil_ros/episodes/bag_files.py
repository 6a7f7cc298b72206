"""One storage file of a rosbag2 recording: sqlite3 or MCAP. Nothing here writes to it."""

import shutil
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, Protocol, cast

import zstandard
from mcap import records
from mcap.exceptions import EndOfFile
from mcap.reader import SeekingReader
from mcap.stream_reader import StreamReader
from mcap.summary import Summary
from mcap.writer import MCAP0_MAGIC, CompressionType, Writer

from lcil_ros.errors import InputError

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_SQLITE_MAGIC = b"SQLite format 3\0"
# Topic, type, log time in nanoseconds, and the stored bytes.
Stored = tuple[str, str, int, bytes]


@dataclass
class Contents:
    """`counts` is by (topic, type), and `definitions` gives a type's (encoding, text).

    `span` holds the first and the last log time, in nanoseconds.
    """

    counts: Counter[tuple[str, str]]
    definitions: dict[str, tuple[str, str]]
    span: tuple[int, int]
    cut_short: bool = False


class BagFile(Protocol):
    contents: Contents

    def messages(self, topics: Collection[str], start: int, stop: int) -> Iterator[Stored]:
        """Those logged from `start` to before `stop`, in time order."""


def open_file(path: Path, stack: ExitStack) -> BagFile:
    """`stack` closes it, and removes whatever was unpacked."""
    file = stack.enter_context(path.open("rb"))
    magic = file.read(len(_SQLITE_MAGIC))
    file.seek(0)
    if magic.startswith(ZSTD_MAGIC) and path.suffix:
        unpacked = _scratch(stack) / path.stem
        with unpacked.open("wb") as target:
            zstandard.ZstdDecompressor().copy_stream(file, target)
        return open_file(unpacked, stack)
    if magic == _SQLITE_MAGIC:
        return _Sqlite(path, stack)
    if magic.startswith(MCAP0_MAGIC):
        return _Mcap(file, stack)
    if magic.startswith(b"#ROSBAG"):
        raise InputError(f"{path} is a ROS 1 bag; convert it with rosbags-convert first")
    raise InputError(f"{path} is neither MCAP nor sqlite3; give a folder of ros2 bag record")


def _scratch(stack: ExitStack) -> Path:
    return Path(stack.enter_context(TemporaryDirectory(prefix="lcil-bag-")))


class _Sqlite:
    def __init__(self, path: Path, stack: ExitStack) -> None:
        uri = path.resolve().as_uri() + "?immutable=1"
        journals = [path.with_name(path.name + ending) for ending in ("-wal", "-journal")]
        journals = [file for file in journals if file.is_file() and file.stat().st_size]
        if journals:
            # A killed recorder leaves messages in its journal, and SQLite writes to fold them in.
            folder = _scratch(stack)
            for file in (path, *journals):
                shutil.copyfile(file, folder / file.name)
            uri = (folder / path.name).as_uri()
        self._database = stack.enter_context(closing(sqlite3.connect(uri, uri=True)))
        ask = self._database.execute
        topics = ask("SELECT id, name, type FROM topics WHERE serialization_format = 'cdr'")
        self._topics = {number: (name, type_name) for number, name, type_name in topics}
        counted = dict(ask("SELECT topic_id, count(*) FROM messages GROUP BY topic_id"))
        counts: Counter[tuple[str, str]] = Counter()
        for number, topic in self._topics.items():
            counts[topic] += counted.get(number, 0)
        definitions = {}
        if ask("PRAGMA table_info(message_definitions)").fetchall():
            columns = "topic_type, encoding, encoded_message_definition"
            rows = ask(f"SELECT {columns} FROM message_definitions")
            definitions = {name: (encoding, text) for name, encoding, text in rows}
        first, last = ask("SELECT min(timestamp), max(timestamp) FROM messages").fetchone()
        self.contents = Contents(counts, definitions, (first or 0, last or 0), bool(journals))

    def messages(self, topics: Collection[str], start: int, stop: int) -> Iterator[Stored]:
        numbers = [number for number, (name, _) in self._topics.items() if name in topics]
        rows = self._database.execute(
            "SELECT topic_id, timestamp, data FROM messages WHERE timestamp >= ? AND timestamp < ? "
            f"AND topic_id IN ({','.join('?' * len(numbers))}) ORDER BY timestamp, id",
            [start, stop, *numbers],
        )
        for number, time, raw in rows:
            yield *self._topics[number], time, raw


class _Mcap:
    def __init__(self, file: BinaryIO, stack: ExitStack) -> None:
        file.seek(-len(MCAP0_MAGIC), 2)
        cut_short = file.read() != MCAP0_MAGIC or file.tell() == len(MCAP0_MAGIC)
        summary = None if cut_short else self._open(file)
        if not (summary and summary.chunk_indexes and summary.statistics and summary.schemas):
            indexed = stack.enter_context((_scratch(stack) / "indexed.mcap").open("w+b"))
            _index(file, indexed, cut_short)
            summary = self._open(indexed)
        assert summary and summary.statistics
        figures, schemas = summary.statistics, summary.schemas
        counts: Counter[tuple[str, str]] = Counter()
        for one in summary.channels.values():
            if one.message_encoding == "cdr" and one.schema_id:
                count = figures.channel_message_counts.get(one.id, 0)
                counts[one.topic, schemas[one.schema_id].name] += count
        definitions = {
            one.name: (one.encoding, one.data.decode(errors="replace")) for one in schemas.values()
        }
        span = (figures.message_start_time, figures.message_end_time)
        self.contents = Contents(counts, definitions, span, cut_short)

    def messages(self, topics: Collection[str], start: int, stop: int) -> Iterator[Stored]:
        found = self._reader.iter_messages(topics, starting_at=start, ending_before=stop)
        for schema, channel, message in found:
            if schema:
                yield channel.topic, schema.name, message.log_time, message.data

    def _open(self, file: BinaryIO) -> Summary | None:
        file.seek(0)
        self._reader = SeekingReader(file, validate_crcs=True)
        return self._reader.get_summary()


def _index(source: BinaryIO, target: BinaryIO, cut_short: bool) -> None:
    """Copies an MCAP file, with the index that reading it in time order needs."""
    writer = Writer(target, compression=CompressionType.LZ4)
    writer.start("ros2")
    schemas, channels = {0: 0}, dict[int, int]()
    for record in _records(source, cut_short):
        if isinstance(record, records.Schema) and record.id not in schemas:
            schemas[record.id] = writer.register_schema(record.name, record.encoding, record.data)
        elif isinstance(record, records.Channel) and record.id not in channels:
            channels[record.id] = writer.register_channel(
                record.topic, record.message_encoding, schemas[record.schema_id]
            )
        elif isinstance(record, records.Message):
            time = record.log_time
            writer.add_message(channels[record.channel_id], time, record.data, time)
    writer.finish()


def _records(source: BinaryIO, cut_short: bool) -> Iterator[records.McapRecord]:
    """Of a file that was cut short, those that are whole."""
    with suppress(*([EndOfFile] if cut_short else [])):
        yield from StreamReader(cast(BinaryIO, _WholeReads(source)), validate_crcs=True).records


class _WholeReads:
    """The MCAP library would take half of a message for all of it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._left = file, file.seek(0, 2)
        file.seek(0)

    def read(self, length: int) -> bytes:
        if length > self._left:
            raise EndOfFile("a record runs past the end of the file")
        self._left -= length
        return self._file.read(length)
