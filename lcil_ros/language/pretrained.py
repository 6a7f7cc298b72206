"""Loads pretrained `transformers` models: from a copied folder, the cache or the hub."""

import os
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

from lcil_ros.errors import LcilError

TEXT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
JUDGE = "cross-encoder/nli-deberta-v3-small"
WHISPER = "openai/whisper-tiny"
FOLDER_VARIABLE = "LCIL_MODELS"
_FILES = ["*.json", "*.txt", "model.safetensors"]
# A tokenizer must not be used by two threads at once.
tokenizing = Lock()


@cache
def load(name: str, model_class: str, reader_class: str = "AutoTokenizer") -> tuple[Any, Any]:
    """The tokenizer or processor, and the model. `name` is a hub name or a folder."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    reader, model = (getattr(transformers, kind) for kind in (reader_class, model_class))
    source, problem = _source(name), None
    # The cache comes first, so that a robot without internet does not wait for a time-out.
    for cached in (True, False):
        try:
            return (
                reader.from_pretrained(source, local_files_only=cached),
                model.from_pretrained(source, local_files_only=cached, use_safetensors=True),
            )
        except (OSError, ValueError) as error:
            problem = str(error).strip().splitlines()[0]
    raise LcilError(
        f"the pretrained model '{source}' could not be loaded ({problem}). Without internet, copy "
        f"the folder that lcil download makes, and set {FOLDER_VARIABLE} to it"
    )


def download(name: str, folder: Path) -> Path:
    """Puts a model's files, and no links, where `load` finds them."""
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, local_dir=folder / name, allow_patterns=_FILES))
    except Exception as error:
        raise LcilError(f"'{name}' could not be downloaded: {error}".splitlines()[0]) from None


def _source(name: str) -> str:
    if Path(name).is_dir() or not (folder := os.environ.get(FOLDER_VARIABLE)):
        return name
    if not (copy := Path(folder).expanduser() / name).is_dir():
        raise LcilError(f"{FOLDER_VARIABLE} is set, but there is no {copy}; see lcil download")
    return str(copy)
