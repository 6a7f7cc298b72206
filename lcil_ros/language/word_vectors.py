"""Vectors for words and sentences, from a pretrained `transformers` encoder."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from tokenizers import Tokenizer

from lcil_ros.core import Array
from lcil_ros.language.exports import Runner, padded, runner
from lcil_ros.language.pretrained import TEXT_ENCODER, WEIGHTS, file_of, load, tokenizing
from lcil_ros.language.words import words

_BATCH, _MAX_TOKENS = 64, 512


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
    found = []
    for start in range(0, len(texts), _BATCH):
        states, masks = _encoded(encoder, list(texts[start : start + _BATCH]))
        found += [row[mask.bool()] for row, mask in zip(states, masks, strict=True)]
    return found


def _encoded(encoder: str, texts: list[str]) -> tuple[torch.Tensor, torch.Tensor]:
    """(texts, tokens, width), and which tokens are no padding."""
    if encoder == TEXT_ENCODER:
        ids, mask = _tokens(texts)
        return torch.from_numpy(_usual_encoder()(ids, mask)), torch.from_numpy(mask)
    model, tokenizer = load(encoder, "AutoModel"), load(encoder, "AutoTokenizer")
    with tokenizing:
        tokens = tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
    with torch.no_grad():
        return model(**tokens).last_hidden_state, tokens.attention_mask


class _UsualEncoder(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.model = load(TEXT_ENCODER, "AutoModel")
        self.model.config._attn_implementation = "eager"

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.model(ids, mask, torch.zeros_like(ids)).last_hidden_state


@cache
def _usual_encoder() -> Runner:
    examples = list(map(_tokens, [["go", "stop at once"], ["go on " * 9, "a", "b c"]]))
    return runner(file_of(TEXT_ENCODER, WEIGHTS), 1, lambda: (_UsualEncoder().eval(), examples))


def _tokens(texts: list[str]) -> tuple[Array, Array]:
    rows = [_usual_tokenizer().encode(text).ids for text in texts]
    return padded([np.array(row) for row in rows])


@cache
def _usual_tokenizer() -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(file_of(TEXT_ENCODER, "tokenizer.json")))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)
    return tokenizer
