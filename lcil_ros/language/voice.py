"""Cuts a stream of sound into utterances, with the Silero voice detector."""

from collections import deque
from dataclasses import dataclass
from importlib.metadata import distribution

import numpy as np
import onnxruntime

from lcil_ros.core import Array
from lcil_ros.language.audio import RATE_HZ

# The detector reads blocks of 32 ms, each with the end of the one before.
BLOCK, _OVERLAP = 512, 64
# A voice begins above the first chance, and lasts while above the second.
_BEGINS, _LASTS = 0.5, 0.3
_MIN_VOICE_BLOCKS, _LEAD_BLOCKS = 3, 10
PAUSE_S = 0.7
MAX_UTTERANCE_S = 20.0
# After this much silence, what was said so far is offered, so that a stop need not wait.
_BREATH_BLOCKS = 6


@dataclass(frozen=True)
class Utterance:
    """`pressed` says that push-to-talk was held for most of the voice in it."""

    sound: Array
    began_s: float
    ended: bool
    pressed: bool


class Utterances:
    def __init__(self) -> None:
        # The package's own loader would set PyTorch to one thread, or unpickle.
        path = distribution("silero-vad").locate_file("silero_vad/data/silero_vad.onnx")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
        self.reset()

    def reset(self) -> None:
        self._state = np.zeros((2, 1, 128), np.float32)
        self._unread = np.zeros(_OVERLAP, np.float32)
        self._lead: deque[Array] = deque(maxlen=_LEAD_BLOCKS)
        self._blocks: list[Array] = []
        self._voiced = self._pressed = self._silent = self._read = 0

    def feed(self, samples: Array, pressed: bool = False) -> list[Utterance]:
        """Each utterance at each breath in it, and again when a pause has ended it."""
        self._unread, found = np.concatenate([self._unread, samples]), []
        while len(self._unread) >= _OVERLAP + BLOCK:
            window, self._unread = self._unread[: _OVERLAP + BLOCK], self._unread[BLOCK:]
            self._read += 1
            given = {"input": window[None], "state": self._state, "sr": np.array(RATE_HZ)}
            chance, self._state = self._session.run(None, given)
            voice = chance.item() > (_LASTS if self._blocks else _BEGINS)
            if not (voice or self._blocks):
                self._lead.append(window[_OVERLAP:])
                continue
            self._blocks.append(window[_OVERLAP:])
            self._voiced, self._silent = self._voiced + voice, 0 if voice else self._silent + 1
            self._pressed += voice and pressed
            too_long = len(self._blocks) * BLOCK > MAX_UTTERANCE_S * RATE_HZ
            ended = self._silent * BLOCK > PAUSE_S * RATE_HZ or too_long
            if self._voiced >= _MIN_VOICE_BLOCKS and (ended or self._silent == _BREATH_BLOCKS):
                spoken = len(self._blocks) - max(0, self._silent - _BREATH_BLOCKS)
                sound = np.concatenate([*self._lead, *self._blocks[:spoken]])
                began_s = (self._read - len(self._blocks)) * BLOCK / RATE_HZ
                found.append(Utterance(sound, began_s, ended, 2 * self._pressed > self._voiced))
            if ended:
                self._lead.clear()
                self._blocks, self._voiced, self._pressed, self._silent = [], 0, 0, 0
        return found
