"""Where the shipped files are, and writing that survives a crash."""

import errno
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from lcil_ros.errors import LcilError

_DRAFT_PREFIX = ".lcil-draft-"


def share_folder() -> Path:
    """The folder that holds config/, models/ and msg/, in a checkout or an installation."""
    for parent in Path(__file__).resolve().parents:
        for folder in (parent, parent / "share" / "lcil_ros"):
            if (folder / "package.xml").is_file() and (folder / "msg" / "Tick.msg").is_file():
                return folder
    raise LcilError("share/lcil_ros is missing from this installation; install lcil_ros again")


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "lcil_ros")


def flush(path: Path) -> None:
    """Waits until a file's bytes, or a folder's entries, are on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def locked(folder: Path) -> Iterator[bool]:
    """Says whether the folder is there and nobody else has it. A lock ends with its process."""
    with ExitStack() as stack:
        try:
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # Its last holder may have moved it away since it was opened.
            ours = os.path.samestat(os.fstat(descriptor), folder.stat())
        except (BlockingIOError, FileNotFoundError):
            ours = False
        yield ours


def sweep_drafts(parent: Path) -> None:
    """Removes what killed processes left of their `draft_folder`s."""
    for draft in parent.glob(f"{_DRAFT_PREFIX}*"):
        with suppress(OSError), locked(draft) as abandoned:
            if abandoned:
                shutil.rmtree(draft)


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """A hidden folder in `parent`, which is removed afterwards."""
    sweep_drafts(parent)
    while True:
        draft = Path(tempfile.mkdtemp(prefix=_DRAFT_PREFIX, dir=parent))
        # Another process may sweep it away before it is locked.
        with locked(draft) as ours:
            if ours:
                try:
                    yield draft
                finally:
                    shutil.rmtree(draft, ignore_errors=True)
                return


def write_atomically(path: Path, content: str | bytes) -> None:
    """After a crash, `path` holds either its old content or the whole of the new."""
    try:
        with draft_folder(path.parent) as scratch:
            draft = scratch / path.name
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            flush(draft)
            draft.replace(path)
        flush(path.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def publish_folder(draft: Path, target: Path) -> None:
    """Gives a finished folder its final name, once all of it is on the disk."""
    flush_folder(draft)
    draft.rename(target)
    flush(target.parent)


def replace_folder(draft: Path, target: Path) -> Path | None:
    """As `publish_folder`. What was there gets a number, and its new path is returned."""
    flush_folder(draft)
    earlier = None
    if target.is_dir() and any(target.iterdir()):
        names = (target.with_name(f"{target.name}.{number}") for number in count(1))
        earlier = target.rename(next(name for name in names if not name.exists()))
    draft.rename(target)
    flush(target.parent)
    return earlier


def explain_failure(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "the disk is full; make room on it"
    return error.strerror or str(error)


def flush_folder(folder: Path) -> None:
    for path in [*folder.rglob("*"), folder]:
        flush(path)
