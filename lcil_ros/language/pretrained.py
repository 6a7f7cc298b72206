"""Loads pretrained `transformers` models: from a copied folder, the cache or the hub."""

import os
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from threading import Lock
from typing import Any

from lcil_ros.errors import LcilError

TEXT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
JUDGE = "cross-encoder/nli-deberta-v3-small"
WHISPER = "openai/whisper-base"
FOLDER_VARIABLE = "LCIL_MODELS"
WEIGHTS = "model.safetensors"
_FILES = ["*.json", "*.txt", WEIGHTS]
# A tokenizer must not be used by two threads at once.
tokenizing = Lock()


@cache
def load(name: str, kind: str) -> Any:
    """`name` is a hub name or a folder. `kind` is a class of `transformers`, such as AutoModel."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    get = getattr(transformers, kind).from_pretrained
    if not kind.endswith(("Tokenizer", "Processor")):
        return _fetch(name, partial(get, use_safetensors=True))
    # Without its files, `transformers` silently makes a tokenizer that knows no word.
    for file in ("tokenizer.json", "tokenizer_config.json"):
        file_of(name, file)
    return _fetch(name, get)


def file_of(name: str, file: str) -> Path:
    def get(source: str, local_files_only: bool) -> Path:
        if Path(source).is_dir():
            return Path(source, file).resolve(strict=True)
        from huggingface_hub import hf_hub_download

        return Path(hf_hub_download(source, file, local_files_only=local_files_only))

    return Path(_fetch(name, get))


def download(name: str, folder: Path) -> Path:
    """Puts a model's files, and no links, where `load` finds them."""
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, local_dir=folder / name, allow_patterns=_FILES))
    except Exception as error:
        raise LcilError(f"'{name}' could not be downloaded: {error}".splitlines()[0]) from None


def _fetch(name: str, get: Callable[..., Any]) -> Any:
    source, problem = _source(name), None
    # The cache comes first, so that a robot without internet does not wait for a time-out.
    for cached in (True, False):
        try:
            return get(source, local_files_only=cached)
        except Exception as error:
            problem = f"{error}\n".lstrip().partition("\n")[0]
    raise LcilError(
        f"the pretrained model '{source}' could not be loaded ({problem}). Without internet, copy "
        f"the folder that lcil download makes, and set {FOLDER_VARIABLE} to it"
    )


def _source(name: str) -> str:
    if Path(name).is_dir() or not (folder := os.environ.get(FOLDER_VARIABLE)):
        return name
    if not (copy := Path(folder).expanduser() / name).is_dir():
        raise LcilError(f"{FOLDER_VARIABLE} is set, but there is no {copy}; see lcil download")
    return str(copy)
