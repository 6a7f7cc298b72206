"""Mends small typos, and knows English words from others."""

from collections.abc import Iterable
from functools import cache

from spellchecker import SpellChecker

from lcil_ros.language.phrasing import DETERMINERS, NEGATIONS
from lcil_ros.language.words import STOP_WORDS

_GRAMMAR = {"to", "and", "then", "after", "before", "please", "don't"}
_MAX_LETTERS = 30


@cache
def _english() -> SpellChecker:
    return SpellChecker()


class Speller:
    def __init__(self, taught: Iterable[str]) -> None:
        self._taught = set(taught)

    def knows(self, word: str) -> bool:
        plain = word.partition("'")[0]
        return word in self._taught or not plain.isalpha() or plain in _english()

    def mended(self, word: str) -> str:
        """A real word is never changed: "cap" is no typo of "cup"."""
        if self.knows(word) or not 3 <= len(word) <= _MAX_LETTERS:
            return word
        near = _english().edit_distance_1(word)
        for likely in (NEGATIONS | STOP_WORDS, self._taught, DETERMINERS | _GRAMMAR):
            # Between "left" and "lift", nothing says which "lft" is.
            if found := near & likely:
                return found.pop() if len(found) == 1 or found <= NEGATIONS else word
        return word
