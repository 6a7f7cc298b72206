"""The few things that an operator says to the robot itself. No model is needed to know them."""

import re

from lcil_ros.errors import InputError
from lcil_ros.language import phrasing
from lcil_ros.language.words import MAX_SENTENCE_CHARACTERS, STOP_WORDS, checked_sentence, phrase_of

_CALL = (
    rf"{'|'.join(STOP_WORDS)}|s+t+o+p+|e stop|estop|wait|pause|brake|enough|hold (?:on|it|up|still)"
    r"|hang on|(?:stand|stay|keep) (?:still|put)|stay|(?:cut it out|knock it off|quit it)"
    r"|(?:don't|dont|do not) move|never mind|(?:watch|look) out"
)
_PADDING = (
    r"no|it|that|that's|this|robot|hey|right|t?here|away|all|everything|emergency|full|i said|a|the"
    r"|come to|second|sec|moment|minute|where you are|what you(?:'re| are) doing|command|task|god"
)
_STOP = re.compile(rf"(?:(?:{_PADDING}) )*(?:(?:{_CALL}) (?:(?:{_PADDING}) )*)+(?:\w+ing .*)?")
_MEANS = re.compile(
    r"\W*(?:(?:that|this|it) (?:means|meant)|by that i meant?)\b\W*(.*)", re.I | re.S
)


def is_stop(text: str) -> bool:
    """Whether any part of the text is a call to stop, unlike the task "stop at the door"."""
    parts = re.split(r" ?, ?", phrase_of(text[: 10 * MAX_SENTENCE_CHARACTERS]))
    calls = [bool(_STOP.fullmatch(phrasing.tidy(part) + " ")) for part in parts]
    # "No wait, turn left" is a correction, and "go there, and stop" a command.
    return any(
        called and not part.startswith(("and ", "then ")) and not (_corrects(part) and any(rest))
        for at, (part, called) in enumerate(zip(parts, calls, strict=True))
        for rest in [map(phrasing.tidy, parts[at + 1 :])]
    )


def begs_to_stop(phrase: str) -> bool:
    """Whether a phrase that is no taught command has a call to stop among its other words."""
    return bool(
        re.search(r"(?<!n't )(?<!not )\b(?:stop|halt|quit)\b(?! (?:the|at|by|in|near)\b)", phrase)
    )


def is_carry_on(text: str) -> bool:
    """Whether the text is the answer to a request that lets the robot go on."""
    said = phrasing.tidy(phrase_of(text[:MAX_SENTENCE_CHARACTERS]))
    return said in ("carry on", "continue", "go on")


def explanation(text: str) -> str | None:
    """The X of "that means X"."""
    return found[1] if (found := _MEANS.fullmatch(text)) else None


def checked_sentences(text: str) -> list[str]:
    """The wordings of one demonstration, given one to a line."""
    lines = [line for line in text.splitlines() if line.strip()] or [""]
    sentences = list(dict.fromkeys(map(checked_sentence, lines)))
    for sentence in filter(is_stop, sentences):
        raise InputError(f"'{sentence}' always stops the robot, so it cannot be taught")
    return sentences


def _corrects(part: str) -> bool:
    return bool(re.fullmatch(r"(?:no )?(?:wait|never mind|cancel that)(?: no)?", part))
