"""Copies a flat folder from another machine in pieces. It arrives whole and checked, or not."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from lcil_ros.errors import LcilError

PIECE_BYTES = 256 * 1024
MAX_FOLDER_BYTES = 64 * 2**30
# One entry of a folder, and never a hidden one.
Name = Annotated[str, Field(pattern=r"^[^./\x00][^/\x00]*$", max_length=255)]
_LISTING = TypeAdapter(
    Annotated[dict[Name, tuple[Annotated[int, Field(ge=0)], str]], Field(max_length=100)]
)
# From a file's name and an offset, to `piece` of the other machine's folder.
Fetch = Callable[[str, int], bytes]


def piece(folder: Path, file: str, offset: int) -> bytes:
    """Without a `file`, the folder's listing."""
    files = {path.name: path for path in folder.glob("[!.]*") if path.is_file()}
    if not file:
        listing = {name: (path.stat().st_size, _digest(path)) for name, path in files.items()}
        return json.dumps(listing).encode()
    if file not in files:
        raise LcilError(f"{folder.name} has no file '{file:.80}'")
    with files[file].open("rb") as opened:
        opened.seek(min(offset, MAX_FOLDER_BYTES))
        return opened.read(PIECE_BYTES)


def receive(fetch: Fetch, draft: Path) -> None:
    """Makes the folder `draft`."""
    try:
        listing = _LISTING.validate_json(fetch("", 0))
    except ValidationError:
        raise LcilError("its list of files is not valid") from None
    if not listing or sum(size for size, _ in listing.values()) > MAX_FOLDER_BYTES:
        raise LcilError(f"it is empty, or has over {MAX_FOLDER_BYTES // 2**30} GiB")
    draft.mkdir()
    for name, (size, digest) in listing.items():
        with (draft / name).open("wb") as file:
            for offset in range(0, size, PIECE_BYTES):
                file.write(fetch(name, offset)[:PIECE_BYTES])
        if _digest(draft / name) != digest:
            raise LcilError(f"{name} changed, or was damaged, on the way")


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()
