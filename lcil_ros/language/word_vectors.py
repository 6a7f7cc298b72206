"""Vectors for words and sentences, from a pretrained `transformers` encoder."""

from collections.abc import Sequence
from functools import cache

import torch

from lcil_ros.language.pretrained import load, tokenizing
from lcil_ros.language.words import words

_BATCH = 64


def word_vectors(encoder: str, sentences: Sequence[str]) -> list[torch.Tensor]:
    """One (words, width) tensor for each sentence. `encoder` is a hub name or a folder.

    Each word is encoded alone. In context it would also carry the rest of its sentence, and a
    policy would learn whole sentences instead of their parts.
    """
    said = list(map(words, sentences))
    distinct = sorted({word for sentence in said for word in sentence})
    vectors = {
        w: one[1:-1].mean(0) for w, one in zip(distinct, _states(encoder, distinct), strict=True)
    }
    return [torch.stack([vectors[word] for word in sentence]).nan_to_num() for sentence in said]


def encoder_mark(encoder: str) -> list[float]:
    """A few numbers that tell this encoder from any other, whatever its name."""
    return list(_probe(encoder)[:8].tolist())


def word_width(encoder: str) -> int:
    return len(_probe(encoder))


@cache
def _probe(encoder: str) -> torch.Tensor:
    return word_vectors(encoder, ["go"])[0][0]


def sentence_vectors(encoder: str, sentences: Sequence[str]) -> torch.Tensor:
    """(sentences, width), each of length 1."""
    means = torch.stack([one.mean(0) for one in _states(encoder, sentences)])
    return torch.nn.functional.normalize(means)


def _states(encoder: str, texts: Sequence[str]) -> list[torch.Tensor]:
    """(tokens, width) for each text, with the marks of its start and its end."""
    model, tokenizer = load(encoder, "AutoModel"), load(encoder, "AutoTokenizer")
    found = []
    for start in range(0, len(texts), _BATCH):
        batch = list(texts[start : start + _BATCH])
        with tokenizing:
            tokens = tokenizer(batch, padding=True, truncation=True, return_tensors="pt")
        with torch.no_grad():
            states = model(**tokens).last_hidden_state
        found += [row[mask.bool()] for row, mask in zip(states, tokens.attention_mask, strict=True)]
    return found
