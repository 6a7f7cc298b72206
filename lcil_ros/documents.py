"""Reads the JSON files of episodes and models, and says exactly where a wrong one is wrong."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from lcil_ros.errors import InputError

Document = TypeVar("Document", bound=BaseModel)
MAX_DOCUMENT_BYTES = 32 * 2**20


def read_document(kind: type[Document], path: Path) -> Document:
    try:
        if path.stat().st_size > MAX_DOCUMENT_BYTES:
            raise InputError(f"{path} may have {MAX_DOCUMENT_BYTES // 2**20} MiB at most")
        return kind.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}") from None
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def explain(error: ValidationError) -> str:
    """The first few problems, each with its place."""
    lines = []
    for problem in error.errors()[:5]:
        place = ".".join(map(str, problem["loc"]))
        text = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "missing":
            text = "is missing"
        elif problem["type"] != "value_error" and isinstance(problem["input"], str | int | float):
            text += f", not {str(problem['input'])[:60]!r}"
        if "limits" in problem["loc"]:
            text += " (a limit is [lowest, highest])"
        lines.append(f"{place}: {text}" if place else text)
    return "\n  ".join(lines)
