"""The wordings that an operator has explained. They are kept with the episodes, for every model."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from lcil_ros.documents import read_document
from lcil_ros.files import write_atomically

FILE = "wordings.json"


class _Wordings(BaseModel):
    """`means` gives the taught sentence for each wording."""

    version: Literal[1] = 1
    means: dict[str, str] = {}


def read_wordings(data: Path) -> dict[str, str]:
    return read_document(_Wordings, data / FILE).means if (data / FILE).exists() else {}


def keep_wording(data: Path, wording: str, taught: str) -> None:
    kept = _Wordings(means=read_wordings(data) | {wording: taught})
    data.mkdir(parents=True, exist_ok=True)
    write_atomically(data / FILE, kept.model_dump_json(indent=2) + "\n")
