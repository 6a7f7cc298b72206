"""Word vectors from a pretrained `transformers` encoder."""

from collections.abc import Sequence

import torch

from lcil_ros.language.pretrained import load, tokenizing
from lcil_ros.language.words import words

_BATCH = 64


def word_vectors(encoder: str, sentences: Sequence[str]) -> list[torch.Tensor]:
    """One (tokens, width) tensor for each sentence. `encoder` is a hub name or a folder."""
    tokenizer, model = load(encoder, "AutoModel")
    vectors = []
    for start in range(0, len(sentences), _BATCH):
        plain = [" ".join(words(sentence)) for sentence in sentences[start : start + _BATCH]]
        with tokenizing:
            tokens = tokenizer(plain, padding=True, truncation=True, return_tensors="pt")
        with torch.no_grad():
            states = model(**tokens).last_hidden_state
        vectors += [
            row[mask.bool()] for row, mask in zip(states, tokens.attention_mask, strict=True)
        ]
    return vectors
