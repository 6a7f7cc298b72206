"""lcil understand and lcil download."""

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from lcil_ros.core import Refusal
from lcil_ros.errors import InputError
from lcil_ros.language import pretrained
from lcil_ros.language.tables import read_phrases
from lcil_ros.language.words import MAX_SENTENCE_CHARACTERS
from lcil_ros.progress import tell

_SILENT = Refusal("no speech was heard")


def understand(
    model: str, phrases: Path | None, data: Path | None, clips: list[Path] | None, as_json: bool
) -> None:
    if bool(model) == bool(phrases):
        raise InputError("give either --model or --phrases")
    if clips == []:
        raise InputError("--audio needs one WAV file or more")
    tasks = read_phrases(phrases) if phrases else _tasks_of_model(model, data)
    from lcil_ros.language.meaning import Meaning

    names, meaning = list(tasks), Meaning(list(tasks.values()))
    for text in transcripts(clips, [own[0] for own in tasks.values()]) if clips else _lines():
        decision = _SILENT if clips and not text else meaning.decide(text)
        if isinstance(decision, Refusal):
            steps, refusal = [], decision.reason
        else:
            steps, refusal = [names[order.task] for order in decision] or ["stop"], None
        plain = f"{text:.{MAX_SENTENCE_CHARACTERS}} -> {' > '.join(steps) or f'refused: {refusal}'}"
        answer = {"text": text, "steps": steps, "refusal": refusal}
        print(json.dumps(answer) if as_json else plain, flush=True)


def transcripts(clips: Iterable[Path], taught: list[str]) -> Iterator[str]:
    """What each clip says, or "" if it holds no speech."""
    from lcil_ros.language.addressing import WAKE_WORD, Addressing
    from lcil_ros.language.audio import read_clip
    from lcil_ros.language.hearing import Hearing

    hearing = Hearing()
    hearing.transcriber.expect(taught)
    for clip in clips:
        text = hearing.clip(read_clip(clip))
        yield Addressing(WAKE_WORD).called(text) or text


def download(folder: Path, others: list[str]) -> None:
    for name in [pretrained.TEXT_ENCODER, pretrained.JUDGE, pretrained.WHISPER, *others]:
        tell(f"Wrote {pretrained.download(name, folder.expanduser())}")
    tell(f"Copy {folder} to the robot, and set {pretrained.FOLDER_VARIABLE} to its place there")


def _tasks_of_model(model: str, data: Path | None) -> dict[str, list[str]]:
    from lcil_ros.language.wordings import read_wordings
    from lcil_ros.policies.folder import find_model
    from lcil_ros.policies.parts import data_folders, read_contents
    from lcil_ros.policies.store import ModelStore

    folder = ModelStore(data, model).current if data else find_model(model)
    wordings = read_wordings(data.expanduser() if data else data_folders(model)[0])
    if not (commands := read_contents(folder).commands(wordings)):
        raise InputError("this model takes no sentence yet: it has no skill and no named place")
    return {one.sentences[0]: one.sentences for one in commands}


def _lines() -> Iterator[str]:
    return (line.decode("utf-8-sig", "replace").rstrip("\r\n") for line in sys.stdin.buffer)
