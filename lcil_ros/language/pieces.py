"""The judge's tokenizer, in a fifth of the memory.

The library's own builds a tree of all 128,000 pieces, which takes 110 MB. Only the pieces that
occur in a word can decide how it is split, so a tiny tokenizer is made of those for each word.
"""

import json
from functools import lru_cache
from pathlib import Path

from tokenizers.models import Unigram

_WORD_START = "\u2581"
_MAX_PIECE = 16


class Pieces:
    """For phrases, which are normalised already."""

    def __init__(self, tokenizer_file: Path) -> None:
        vocabulary = json.loads(tokenizer_file.read_bytes())["model"]["vocab"]
        self._ids = {piece: at for at, (piece, _) in enumerate(vocabulary)}
        self._scores = [score for _, score in vocabulary]
        self._split = lru_cache(4096)(self._split_word)

    def pair(self, first: str, second: str) -> list[int]:
        one, other = (
            [at for w in text.split() for at in self._split(w)] for text in (first, second)
        )
        return [self._ids["[CLS]"], *one, self._ids["[SEP]"], *other, self._ids["[SEP]"]]

    def _split_word(self, word: str) -> list[int]:
        word = _WORD_START + word
        parts = {word[at : at + n + 1] for at in range(len(word)) for n in range(_MAX_PIECE)}
        known = ["[UNK]", *sorted(parts & self._ids.keys())]
        small = Unigram([(piece, self._scores[self._ids[piece]]) for piece in known], 0)
        return [self._ids[known[token.id]] for token in small.tokenize(word)]
