"""Which of the things said near the robot are meant for it."""

import re
from dataclasses import dataclass
from typing import Literal

from lcil_ros.errors import InputError
from lcil_ros.language.answers import is_stop
from lcil_ros.language.words import STOP_WORDS, words

WAKE_WORD = "robot"
# After the wake word alone, the robot listens for this long.
AWAKE_S = 5.0
_DEMONSTRATE = re.compile(
    r"(?:watch me|let me show you(?: how to)?|i'll show you(?: how to)?)\b\W*(.+)", re.I | re.S
)
_ENDINGS = {
    "keep": ("that's it", "that is it", "done", "i'm done", "finished", "keep it", "keep that"),
    "discard": ("discard it", "discard that", "forget it", "forget that"),
}


@dataclass(frozen=True)
class Wish:
    kind: Literal["command", "demonstrate", "keep", "discard"]
    text: str = ""


class Addressing:
    """An empty `wake_word` leaves push-to-talk as the only way to be heard."""

    def __init__(self, wake_word: str) -> None:
        if wake_word and (not words(wake_word) or is_stop(wake_word)):
            raise InputError(f"'{wake_word}' cannot be the wake word")
        name = r"\W*".join(map(re.escape, words(wake_word))) or "(?!)"
        self._call = re.compile(
            rf"\W*(?:(?:hey|hi|ok|okay)\W+)?{name}(?![\w'])\W*(.*)", re.I | re.S
        )
        self._awake_until = float("-inf")

    def called(self, text: str) -> str | None:
        """What follows the wake word, if the text begins with it."""
        return found[1] if (found := self._call.fullmatch(text)) else None

    def stops(self, text: str) -> bool:
        """A stop needs no wake word. Nor need it be heard well: one such word is enough."""
        called = self.called(text)
        return is_stop(called or text) or (called is None and bool(STOP_WORDS & {*words(text)}))

    def wish(self, text: str, began: float, ended: float, pressed: bool) -> Wish | None:
        """`pressed` says that push-to-talk was held. The times are the utterance's, in seconds."""
        called, awake = self.called(text), began <= self._awake_until
        self._awake_until = ended + AWAKE_S if called == "" else float("-inf")
        addressed = called is not None or awake or pressed
        if is_stop(called or text) or (not addressed and self.stops(text)):
            return Wish("command", "stop")
        if not (addressed and words(text := text if called is None else called)):
            return None
        if shown := _DEMONSTRATE.fullmatch(text.strip()):
            return Wish("demonstrate", shown[1].rstrip(".!"))
        if (said := " ".join(words(text))) in _ENDINGS["keep"]:
            return Wish("keep")
        return Wish("discard") if said in _ENDINGS["discard"] else Wish("command", text)
