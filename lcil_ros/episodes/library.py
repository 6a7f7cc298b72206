"""Looks after a data folder's episodes without replaying them: list, choose, relabel, delete."""

from dataclasses import dataclass
from pathlib import Path

import yaml
from mcap.writer import MCAP0_MAGIC

from lcil_ros.episodes.folder import KEPT, ROBOT_FILE, EpisodeInfo, read_info, write_info
from lcil_ros.errors import InputError
from lcil_ros.files import flush

DELETED = "deleted"
_LISTED = 8


@dataclass(frozen=True)
class Entry:
    """`damage` is empty if the files are all there and look whole."""

    path: Path
    info: EpisodeInfo | None
    seconds: float | None
    damage: str


def episodes_in(data: Path, deleted: bool = False) -> list[Path]:
    if not data.is_dir():
        raise InputError(f"there is no data folder at {data}; give the one that was recorded to")
    if data.name == KEPT and not (data / KEPT).is_dir():
        raise InputError(f"{data} is inside a data folder; give {data.parent} instead")
    folder = data / (DELETED if deleted else KEPT)
    return sorted(path for path in folder.glob("[!.]*") if path.is_dir())


def describe(path: Path) -> Entry:
    info = None
    try:
        info = read_info(path)
        return Entry(path, info, _checked_length(path), "")
    except InputError as error:
        return Entry(path, info, None, " ".join(str(error).replace(f"{path}/", "").split()))
    except OSError as error:
        return Entry(path, info, None, f"{Path(error.filename or path).name}: {error.strerror}")


def _checked_length(path: Path) -> float:
    (path / ROBOT_FILE).stat()
    try:
        # The C parser makes this ten times as quick, which shows in a long list.
        loaded = yaml.load((path / "metadata.yaml").read_bytes(), yaml.CSafeLoader)
        described = loaded["rosbag2_bagfile_information"]
        files = [path / Path(name).name for name in described["relative_file_paths"]]
        seconds = float(described["duration"]["nanoseconds"]) / 1e9
    except (yaml.YAMLError, KeyError, TypeError, ValueError):
        raise InputError("metadata.yaml does not describe a recording") from None
    for one in files:
        with one.open("rb") as file:
            file.seek(max(0, file.seek(0, 2) - len(MCAP0_MAGIC)))
            if one.suffix == ".mcap" and file.read() != MCAP0_MAGIC:
                raise InputError(f"{one.name} is cut short")
    return seconds


def choose(data: Path, wanted: list[str], deleted: bool = False) -> list[Path]:
    """For each text, the episode of that name, or the only one with it in its name.

    Texts are only compared with the folder's own entries, so none can lead outside it.
    """
    paths, chosen = episodes_in(data, deleted), []
    kind, listing = ("deleted episode", "list --deleted") if deleted else ("episode", "list")
    for text in wanted:
        given = Path(text)
        # A shell completes a name to its path.
        is_path = "/" in text and paths and given.parent.resolve() == paths[0].parent.resolve()
        name = given.name if is_path else text.strip().rstrip("/")
        found = [path for path in paths if path.name == name]
        found = found or [path for path in paths if name and name.lower() in path.name.lower()]
        if not found:
            raise InputError(
                f"no {kind} in {data} has '{text}' in its name; see lcil episodes {listing}"
            )
        if len(found) > 1:
            names = "".join(f"\n  {path.name}" for path in found[:_LISTED])
            more = "\n  ..." if len(found) > _LISTED else ""
            raise InputError(
                f"'{text}' fits {len(found)} {kind}s; give more of a name:{names}{more}"
            )
        chosen += found
    return list(dict.fromkeys(chosen))


def relabel(infos: dict[Path, EpisodeInfo]) -> None:
    for path in filter(Path.is_symlink, infos):
        raise InputError(f"{path} is a link to {path.resolve()}; relabel the episode there")
    for path, info in infos.items():
        write_info(path, info)


def move(paths: list[Path], folder: Path) -> None:
    """Between the kept and the deleted episodes. Nothing is ever replaced."""
    for target in (folder / path.name for path in paths):
        if target.exists() or target.is_symlink():
            raise InputError(f"{target} exists already; rename or remove it first")
    folder.mkdir(exist_ok=True)
    for path in paths:
        path.rename(folder / path.name)
        flush(path.parent)
    flush(folder)
