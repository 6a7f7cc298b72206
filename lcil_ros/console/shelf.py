"""The page's view of a data folder's episodes. It runs in a process that can hold up no stop."""

import os
import signal
import threading
from multiprocessing import connection, parent_process
from pathlib import Path
from typing import Any

import numpy as np

from lcil_ros.console.pictures import data_url, to_jpeg
from lcil_ros.core import Ending
from lcil_ros.episodes import library
from lcil_ros.episodes.bags import open_bag
from lcil_ros.episodes.columns import action_names
from lcil_ros.episodes.folder import KEPT, read_info
from lcil_ros.episodes.footage import full_pictures
from lcil_ros.episodes.health import describe_streams
from lcil_ros.episodes.rebuilding import UnusableEpisodeError, rebuild
from lcil_ros.episodes.replay import reading
from lcil_ros.errors import InputError
from lcil_ros.language.answers import checked_sentences

PAGE = 20
_REPLAYED_TICKS, _REPLAY_WIDTH = 300, 320
_NICENESS = 10


def become_worker() -> None:
    """It ends with the console, however that ends."""
    os.nice(_NICENESS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow_parent() -> None:
        if parent := parent_process():
            connection.wait([parent.sentinel])
            os._exit(0)

    threading.Thread(target=follow_parent, daemon=True).start()


def episodes(data: Path, page: int = 0, deleted: bool = False) -> dict[str, Any]:
    """Newest first. A page past the end is the last."""
    paths = library.episodes_in(data, deleted)[::-1] if data.is_dir() else []
    last = max(0, len(paths) - 1) // PAGE
    page = min(max(page, 0), last)
    entries = map(library.describe, paths[page * PAGE :][:PAGE])
    return {"count": len(paths), "page": page, "last": last, "entries": list(map(_row, entries))}


def replay(data: Path, name: str) -> dict[str, Any]:
    """Evenly chosen ticks: their times, commands, drivers, and pictures by camera."""
    path = _named(data, name)
    info = read_info(path)
    with reading(path), open_bag(path) as bag:
        rebuilt = rebuild(path, info)
        sound = np.flatnonzero([not fault for fault in rebuilt.faults])
        if not len(sound):
            raise UnusableEpisodeError(f"every tick has a fault: {rebuilt.faults[0]}")
        rows = sound[:: -(-len(sound) // _REPLAYED_TICKS)]
        pictures = [
            {camera: data_url(to_jpeg(pixels, _REPLAY_WIDTH)) for camera, pixels in seen.items()}
            for seen in full_pictures(bag, rebuilt.robot, info, rows)
        ]
    ticks = [rebuilt.ticks[row] for row in rows]
    return {
        "fields": action_names(rebuilt.robot),
        "times": [tick.time - ticks[0].time for tick in ticks],
        "commands": [tick.held.tolist() for tick in ticks],
        "drivers": [tick.held_by.value for tick in ticks],
        "pictures": pictures,
    }


def relabel(data: Path, name: str, sentences: str, outcome: Ending) -> str:
    path = _named(data, name)
    changes = {"sentences": checked_sentences(sentences), "outcome": outcome}
    library.relabel({path: read_info(path).model_copy(update=changes)})
    return "relabelled; a trained model keeps what it learned until the next lcil train"


def delete(data: Path, name: str) -> str:
    library.move([_named(data, name)], data / library.DELETED)
    return "deleted; it can be restored"


def restore(data: Path, name: str) -> str:
    library.move([_named(data, name, deleted=True)], data / KEPT)
    return "restored"


def _named(data: Path, name: str, deleted: bool = False) -> Path:
    """The name is only compared with the folder's entries, so it cannot lead outside."""
    for path in library.episodes_in(data, deleted):
        if path.name == name and not path.is_symlink():
            return path
    raise InputError(f"there is no episode '{name[:80]}' in the data folder itself")


def _row(entry: library.Entry) -> dict[str, Any]:
    info = entry.info
    remarks = ["recovered" * info.recovered, describe_streams(info.streams)] if info else []
    return {
        "name": entry.path.name,
        "seconds": entry.seconds,
        "sentences": info.sentences if info else [],
        "outcome": info.outcome.value if info and not entry.damage else "damaged",
        "remark": "; ".join(filter(None, [entry.damage, *remarks])),
    }
