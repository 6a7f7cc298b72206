"""lcil episodes."""

import json
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from lcil_ros.core import Ending
from lcil_ros.episodes import library
from lcil_ros.episodes.folder import KEPT, read_info
from lcil_ros.episodes.health import describe_streams
from lcil_ros.episodes.recovery import recover_takes
from lcil_ros.errors import InputError, choices
from lcil_ros.files import write_atomically
from lcil_ros.progress import tell

_PLOT_FORMATS = (".png", ".svg", ".pdf")
_RETRAIN = "a model that has learned from an episode changes only with lcil train"


def printable(text: str) -> str:
    """Spells out what a terminal would obey, or a plot could not hold."""
    return "".join(one if one.isprintable() else ascii(one)[1:-1] for one in text)


def remark(text: str) -> None:
    tell(printable(text))


def checked_outcome(text: str, allowed: Iterable[Ending] = Ending) -> Ending:
    if text.lower() not in (names := [ending.value for ending in allowed]):
        raise InputError(f"--outcome: there is no '{text}'; {choices(names)}")
    return Ending(text.lower())


def list_episodes(data: Path, deleted: bool, as_json: bool) -> None:
    entries = list(map(library.describe, library.episodes_in(_opened(data), deleted)))
    if as_json:
        print(json.dumps(list(map(_fields, entries)), indent=2))
        return
    width = max((len(entry.path.name) for entry in entries), default=0)
    for entry in entries:
        print(printable(f"{entry.path.name:{width}}  {_line(entry)}"))
    minutes = sum(entry.seconds or 0 for entry in entries) / 60
    damaged = sum(bool(entry.damage) for entry in entries)
    count = f"{len(entries)} {'deleted ' * deleted}episode{'s' * (len(entries) != 1)}"
    tell(f"{count}, {minutes:.1f} minutes" + f", {damaged} damaged" * bool(damaged))


def show(data: Path, wanted: str, out: Path | None) -> None:
    from lcil_ros.episodes.plots import plot_episode
    from lcil_ros.episodes.rebuilding import rebuild
    from lcil_ros.episodes.replay import reading

    [path] = library.choose(_opened(data), [wanted])
    out = (out or Path(f"{path.name}.png")).expanduser()
    if out.suffix.lower() not in _PLOT_FORMATS:
        raise InputError(f"-o: {out} has no plot's ending; {choices(_PLOT_FORMATS)}")
    info = read_info(path)
    title = [" | ".join(info.sentences), f"{path.name}, {info.outcome.value}"]
    with reading(path):
        rebuilt = rebuild(path, info)
    plot = plot_episode(rebuilt, "\n".join(map(printable, title)), out.suffix[1:].lower())
    write_atomically(out, plot)
    print(printable(f"{path.name}  {_line(library.describe(path))}"))
    if working := rebuilt.working.summary:
        print(printable(working))
    print(printable(f"wrote {out}"))


def relabel(
    data: Path, wanted: list[str], command: str | None, also: list[str], outcome: str | None
) -> None:
    from lcil_ros.language.answers import checked_sentences

    if command is None and not also and outcome is None:
        raise InputError("say what to change, with --command TEXT, --also TEXT or --outcome")
    ending = None if outcome is None else checked_outcome(outcome)
    changed = []
    for path in library.choose(_opened(data), wanted):
        info = read_info(path)
        kept = info.sentences if command is None else checked_sentences(command)
        sentences = checked_sentences("\n".join([*kept, *also]))
        changes = {"sentences": sentences, "outcome": ending or info.outcome}
        changed.append((path, info, info.model_copy(update=changes)))
    library.relabel({path: new for path, _, new in changed})
    for path, *infos in changed:
        old, new = (f"{' | '.join(info.sentences)} ({info.outcome.value})" for info in infos)
        print(printable(f"{path.name}: {old} -> {new}"))
    tell(_RETRAIN)


def delete(data: Path, wanted: list[str]) -> None:
    data = _opened(data)
    paths = library.choose(data, wanted)
    library.move(paths, data / library.DELETED)
    for path in paths:
        print(printable(f"deleted {path.name}"))
    names = [path.name for path in paths]
    remark(
        "to undo it: " + shlex.join(["lcil", "episodes", "restore", *names, "--data", str(data)])
    )
    tell(_RETRAIN)


def restore(data: Path, wanted: list[str]) -> None:
    data = _opened(data)
    paths = library.choose(data, wanted, deleted=True)
    library.move(paths, data / KEPT)
    for path in paths:
        print(printable(f"restored {path.name}"))


def _opened(data: Path) -> Path:
    data = data.expanduser()
    recover_takes(data, remark)
    return data


def _line(entry: library.Entry) -> str:
    info, remarks = entry.info, [entry.damage]
    if info:
        remarks += ["recovered" * info.recovered, describe_streams(info.streams)]
    length = "" if entry.seconds is None else f"{entry.seconds:.1f} s"
    outcome = info.outcome.value if info and not entry.damage else "DAMAGED"
    noted = "; ".join(filter(None, remarks))
    sentences = " | ".join(info.sentences) if info else ""
    return f"{length:>8}  {outcome:11}  {sentences}" + f"  ({noted})" * bool(noted)


def _fields(entry: library.Entry) -> dict[str, Any]:
    keys = ("sentences", "outcome", "recovered", "source", "streams")
    said = entry.info.model_dump(mode="json") if entry.info else {}
    found = {"name": entry.path.name, "seconds": entry.seconds, "damage": entry.damage or None}
    return found | {key: said.get(key) for key in keys}
