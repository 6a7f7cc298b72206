"""Sentences as words."""

import re
import unicodedata

from lcil_ros.errors import InputError

MAX_SENTENCE_CHARACTERS = 300
STOP_WORDS = frozenset({"stop", "halt", "freeze", "whoa", "abort", "cancel"})
# A number keeps its sign and decimals, and a contraction stays whole.
_WORD = re.compile(r"(?<!\w)-?\d*\.?\d+(?!\w)|\w+(?:'\w+)*")


def words(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
    return _WORD.findall(plain)


def checked_sentence(text: str) -> str:
    """`text` with its white space tidied, if it can be a command at all."""
    if len(text) > MAX_SENTENCE_CHARACTERS:
        raise InputError(
            f"the sentence has {len(text)} characters; keep it to {MAX_SENTENCE_CHARACTERS}"
        )
    if not words(text):
        raise InputError("the sentence has no words; say what the robot should do")
    return " ".join(text.split())


def is_stop(text: str) -> bool:
    """Whether the text is a bare call to stop, as opposed to a task such as "stop at the door"."""
    said = set(words(text[:MAX_SENTENCE_CHARACTERS]))
    padding = {"please", "now", "no", "it", "that", "robot", "right", "there", "moving"}
    return bool(said & STOP_WORDS) and said <= STOP_WORDS | padding


def is_carry_on(text: str) -> bool:
    """Whether the text is the answer to a request that lets the robot go on."""
    said = [word for word in words(text[:MAX_SENTENCE_CHARACTERS]) if word not in ("please", "ok")]
    return " ".join(said) in ("carry on", "continue", "go on")


def checked_sentences(text: str) -> list[str]:
    """The wordings of one demonstration, given one to a line."""
    lines = [line for line in text.splitlines() if line.strip()] or [""]
    sentences = list(dict.fromkeys(map(checked_sentence, lines)))
    for sentence in filter(is_stop, sentences):
        raise InputError(f"'{sentence}' always stops the robot, so it cannot be taught")
    return sentences
