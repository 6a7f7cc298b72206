"""lcil import and lcil export."""

from functools import partial
from pathlib import Path

from lcil_ros.cli.episodes import checked_outcome, printable, remark
from lcil_ros.core import Ending
from lcil_ros.errors import InputError, choices
from lcil_ros.language.answers import checked_sentences
from lcil_ros.progress import track


def import_recording(
    path: Path,
    robot: str,
    wordings: list[str],
    data: Path,
    start_s: float,
    end_s: float | None,
    hold_s: float | None,
    outcome: str,
    namespace: str | None,
) -> None:
    from lcil_ros.episodes.bags import open_bag
    from lcil_ros.episodes.importing import ImportOptions, import_bag

    sentences = checked_sentences("\n".join(wordings))
    ending = checked_outcome(outcome, [Ending.FINISHED, Ending.PARTIAL])
    if hold_s is not None and not hold_s > 0:
        raise InputError("--hold is in seconds above 0, or inf if the robot keeps its last command")
    options = ImportOptions(start_s, end_s, hold_s, namespace, ending)
    with open_bag(path) as bag:
        imported = import_bag(bag, robot, sentences, data.expanduser(), options)
    for note in imported.notes:
        remark(note)
    if imported.new:
        print(printable(f"imported {imported.seconds:.1f} s as {imported.path}"))
    else:
        print(printable(f"nothing was added: this is already {imported.path}"))


def export(data: Path, out: Path, file_format: str) -> None:
    if file_format.lower() != "lerobot":
        raise InputError(f"--format: there is no '{file_format}'; {choices(['lerobot'])}")
    from lcil_ros.episodes.exporting import export_lerobot

    progress = partial(track, what="Exporting")
    episodes, frames = export_lerobot(data.expanduser(), out.expanduser(), remark, progress)
    print(printable(f"wrote {frames} frames in {episodes} episode{'s' * (episodes > 1)} to {out}"))
