"""Reads what is whole in an uncompressed MCAP file that was cut short at any byte.

MCAP libraries give up a whole chunk for its last byte, and a chunk can hold a minute of a take.
"""

import struct
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.records import Channel, Message, Schema

_MAGIC_BYTES = 8
_RECORD_HEAD = struct.Struct("<BQ")
# What comes before the records in a chunk without compression.
_CHUNK_HEAD_BYTES = 40
_OPCODES = frozenset(Opcode)


def salvage(path: Path) -> Iterator[tuple[Schema, Channel] | Message]:
    """Each channel with its type, and each message, in the order in which they were written."""
    schemas: dict[int, Schema] = {}
    for opcode, content in _records(path):
        stream = ReadDataStream(BytesIO(content))
        if opcode == Opcode.SCHEMA:
            schema = Schema.read(stream)
            schemas[schema.id] = schema
        elif opcode == Opcode.CHANNEL:
            channel = Channel.read(stream)
            yield schemas[channel.schema_id], channel
        elif opcode == Opcode.MESSAGE:
            yield Message.read(stream, len(content))


def _records(path: Path) -> Iterator[tuple[int, bytes]]:
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(_MAGIC_BYTES)
        while len(head := file.read(_RECORD_HEAD.size)) == _RECORD_HEAD.size:
            opcode, length = _RECORD_HEAD.unpack(head)
            if opcode == Opcode.CHUNK:
                file.read(_CHUNK_HEAD_BYTES)
                continue
            if opcode == Opcode.DATA_END or file.tell() + length >= size:
                return
            content = file.read(length)
            # A power cut can leave zeros for the last bytes, so only a next record vouches for one.
            if file.peek(1)[0] not in _OPCODES:
                return
            yield opcode, content
