"""Sentences as words."""

import re
import unicodedata

from lcil_ros.errors import InputError

MAX_SENTENCE_CHARACTERS = 300
STOP_WORDS = frozenset({"stop", "halt", "freeze", "whoa", "abort", "cancel"})
# A number keeps its sign and decimals, and a contraction stays whole.
_WORD = re.compile(r"(?<!\w)-?\d*\.?\d+(?!\w)|\w+(?:'\w+)*")


def words(text: str) -> list[str]:
    return _WORD.findall(_plain(text))


def phrase_of(text: str) -> str:
    """The words with a space between each, and a comma for each pause between two of them."""
    found = re.finditer(rf"({_WORD.pattern})|[,.;:!?\u2013\u2014]| - ", _plain(text))
    spaced = " ".join(match[1] or "," for match in found)
    return re.sub(r"(?:, )+,", ",", spaced).strip(", ")


def _plain(text: str) -> str:
    return re.sub("[\u2018\u2019\u02bc`]", "'", unicodedata.normalize("NFKC", text).casefold())


def checked_sentence(text: str) -> str:
    """`text` with its white space tidied, if it can be a command at all."""
    if len(text) > MAX_SENTENCE_CHARACTERS:
        raise InputError(
            f"the sentence has {len(text)} characters; keep it to {MAX_SENTENCE_CHARACTERS}"
        )
    if not words(text):
        raise InputError("the sentence has no words; say what the robot should do")
    return " ".join(text.split())
