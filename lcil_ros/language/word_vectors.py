"""Word vectors from a pretrained `transformers` encoder."""

from collections.abc import Sequence
from functools import cache
from threading import Lock
from typing import Any

import torch

from lcil_ros.errors import LcilError
from lcil_ros.language.words import words

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_BATCH = 64
# A tokenizer must not be used by two threads at once.
_tokenizing = Lock()


def word_vectors(encoder: str, sentences: Sequence[str]) -> list[torch.Tensor]:
    """One (tokens, width) tensor for each sentence. `encoder` is a hub name or a folder."""
    tokenizer, model = _load(encoder)
    vectors = []
    for start in range(0, len(sentences), _BATCH):
        plain = [" ".join(words(sentence)) for sentence in sentences[start : start + _BATCH]]
        with _tokenizing:
            tokens = tokenizer(plain, padding=True, truncation=True, return_tensors="pt")
        with torch.no_grad():
            states = model(**tokens).last_hidden_state
        vectors += [
            row[mask.bool()] for row, mask in zip(states, tokens.attention_mask, strict=True)
        ]
    return vectors


@cache
def _load(encoder: str) -> tuple[Any, Any]:
    from transformers import AutoModel, AutoTokenizer, logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    problem = None
    # The cache comes first, so that a robot without internet does not wait for a time-out.
    for cached in (True, False):
        try:
            return (
                AutoTokenizer.from_pretrained(encoder, local_files_only=cached),
                AutoModel.from_pretrained(encoder, local_files_only=cached, use_safetensors=True),
            )
        except (OSError, ValueError) as error:
            problem = str(error).strip().splitlines()[0]
    raise LcilError(
        f"the text encoder '{encoder}' could not be loaded ({problem}); "
        "it is downloaded from huggingface.co on first use"
    )
