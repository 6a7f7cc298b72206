"""A model's folder, whatever parts it holds: finding one, and writing one whole."""

import os
from pathlib import Path

from lcil_ros.errors import InputError, choices
from lcil_ros.files import draft_folder, replace_folder, share_folder

# Of the skills, the places and the search. A model has one or more.
MANIFEST, PLACES_MANIFEST, SEARCH_MANIFEST = "manifest.json", "places.json", "search.json"


def is_model(folder: Path) -> bool:
    return any((folder / name).is_file() for name in (MANIFEST, PLACES_MANIFEST, SEARCH_MANIFEST))


def find_model(path_or_name: str | Path) -> Path:
    """A model's folder, or the one of that name in models/."""
    path = Path(path_or_name).expanduser()
    if is_model(path):
        return path.resolve()
    shipped = {one.name: one for one in sorted(share_folder().glob("models/*")) if is_model(one)}
    if str(path_or_name) in shipped:
        return shipped[str(path_or_name)]
    raise InputError(
        f"'{path_or_name}' is not a model folder: it has no {MANIFEST}. Give the folder that "
        f"lcil train wrote, or a built-in name ({choices(shipped)})"
    )


def damaged_model(folder: Path, error: Exception) -> InputError:
    cause = " ".join(str(error).split())[:200]
    return InputError(f"the model in {folder} is damaged ({cause}); train it again")


def check_writable(folder: Path) -> None:
    """Refuses a place where saving a model would cost something else."""
    taken = folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
    if taken and not is_model(folder):
        raise InputError(f"{folder} exists and is not a model; name a new folder")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with draft_folder(folder.parent):
        pass


def way_to(data: Path | None, folder: Path) -> str:
    """From a model's folder to its data folder."""
    return os.path.relpath(data.resolve(), folder.resolve()) if data else ""


def write_model(folder: Path, files: dict[str, bytes]) -> Path | None:
    """The folder appears whole or not at all. Returns where a model that was there went."""
    check_writable(folder)
    with draft_folder(folder.parent) as scratch:
        draft = scratch / "model"
        draft.mkdir()
        for name, content in files.items():
            (draft / name).write_bytes(content)
        return replace_folder(draft, folder)
