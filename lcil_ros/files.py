"""Where the shipped files are, and writing that survives a crash."""

import os
from pathlib import Path

from lcil_ros.errors import LcilError


def share_folder() -> Path:
    """The folder that holds config/, models/ and msg/, in a checkout or an installation."""
    for parent in Path(__file__).resolve().parents:
        for folder in (parent, parent / "share" / "lcil_ros"):
            if (folder / "package.xml").is_file() and (folder / "msg" / "Tick.msg").is_file():
                return folder
    raise LcilError("share/lcil_ros is missing from this installation; install lcil_ros again")


def flush(path: Path) -> None:
    """Waits until a file's bytes, or a folder's entries, are on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_atomically(path: Path, content: str | bytes) -> None:
    """After a crash, `path` holds either its old content or the whole of the new."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    draft.write_bytes(content.encode() if isinstance(content, str) else content)
    flush(draft)
    draft.replace(path)
    flush(path.parent)


def publish_folder(draft: Path, target: Path) -> None:
    """Gives a finished folder its final name, once all of it is on the disk."""
    for path in [*draft.rglob("*"), draft]:
        flush(path)
    draft.rename(target)
    flush(target.parent)
