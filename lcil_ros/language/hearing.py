"""Sound to text: only what the voice detector takes for speech reaches Whisper."""

from dataclasses import dataclass

import numpy as np

from lcil_ros.core import Array
from lcil_ros.language.audio import RATE_HZ
from lcil_ros.language.pretrained import WHISPER
from lcil_ros.language.transcriber import Transcriber
from lcil_ros.language.voice import Utterance, Utterances


@dataclass(frozen=True)
class Heard:
    """An utterance so far. The times count from the stream's start."""

    text: str
    ended: bool
    pressed: bool
    began_s: float
    ended_s: float


class Hearing:
    def __init__(self, whisper: str = WHISPER) -> None:
        self.transcriber, self._utterances = Transcriber(whisper), Utterances()
        # A clip must not cut off what the stream is saying.
        self._of_clip = Utterances()
        self._latest = ((0.0, 0), "")

    def stream(self, samples: Array, pressed: bool = False) -> list[Heard]:
        """The text so far at each breath, and again when a pause has ended the utterance."""
        return list(map(self._heard, self._utterances.feed(samples, pressed)))

    def clip(self, samples: Array) -> str:
        """All that a whole recording says."""
        self._of_clip.reset()
        found = self._of_clip.feed(np.concatenate([samples, np.zeros(RATE_HZ, np.float32)]))
        return " ".join(self.transcriber.transcribe(one.sound) for one in found if one.ended)

    def _heard(self, one: Utterance) -> Heard:
        # If nothing followed the last breath, the sound is the same.
        if (key := (one.began_s, len(one.sound))) != self._latest[0]:
            self._latest = (key, self.transcriber.transcribe(one.sound))
        ended_s = one.began_s + len(one.sound) / RATE_HZ
        return Heard(self._latest[1], one.ended, one.pressed, one.began_s, ended_s)
