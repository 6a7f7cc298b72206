"""Tables of sentences, with tabs between the columns."""

import csv
import io
from pathlib import Path

from lcil_ros.errors import InputError
from lcil_ros.language.answers import checked_sentences, is_stop
from lcil_ros.language.words import words

MAX_TABLE_BYTES = 1024 * 1024


def read_table(path: Path, *columns: str) -> list[list[str]]:
    """The named columns of each row that is not blank."""
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(f"{path}: a table may have {MAX_TABLE_BYTES // 1024} KiB at most")
    try:
        lines = io.StringIO(path.read_text(encoding="utf-8-sig"))
        rows = [
            [cell.strip() for cell in row] for row in csv.reader(lines, "excel-tab", strict=True)
        ]
    except (UnicodeError, csv.Error) as error:
        raise InputError(f"{path} is not a table in UTF-8 with tabs: {error}") from None
    header, *body = [row for row in rows if any(row)] or [[]]
    names = [name.casefold() for name in header]
    if any(names.count(column) != 1 for column in columns):
        raise InputError(
            f"{path}: the first row must name {' and '.join(columns)}, with a tab between"
        )
    places = [names.index(column) for column in columns]
    for row in body:
        if len(row) <= max(places) or any(row[len(names) :]) or not all(row[at] for at in places):
            raise InputError(f"{path}: the row {row!r:.100} needs one cell for each of {columns}")
    return [[row[at] for at in places] for row in body]


def read_phrases(path: Path) -> dict[str, list[str]]:
    """Each task's sentences."""
    rows = read_table(path, "task", "sentence")
    try:
        return by_task(rows)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def by_task(rows: list[list[str]]) -> dict[str, list[str]]:
    """Groups (task, sentence) rows. A task keeps the spelling that it first had."""
    tasks: dict[str, list[str]] = {}
    spellings: dict[str, str] = {}
    owners: dict[tuple[str, ...], str] = {}
    for task, cell in rows:
        task = spellings.setdefault(task.casefold(), task)
        if task.casefold() == "stop":
            if is_stop(cell):
                continue
            raise InputError(f"the task name 'stop' is for stopping; give '{cell}' another")
        for sentence in checked_sentences(cell):
            if (owner := owners.setdefault(tuple(words(sentence)), task)) != task:
                raise InputError(f"'{sentence}' is given for both {owner} and {task}")
            tasks.setdefault(task, []).append(sentence)
    if not tasks:
        raise InputError("it holds no task")
    return tasks
