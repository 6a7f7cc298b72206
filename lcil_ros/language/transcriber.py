"""Whisper, made quick for short commands, and helped by the taught vocabulary."""

import math
import warnings
from collections.abc import Sequence
from copy import deepcopy

import numpy as np
import torch

from lcil_ros.core import Array
from lcil_ros.language.audio import RATE_HZ
from lcil_ros.language.pretrained import WHISPER, load
from lcil_ros.language.words import words

# Whisper pads all sound to 30 s, and encoding that is most of its time. So only this much silence
# is encoded with the speech, and the rest is encoded once. Without the rest, it repeats itself.
_PADDING_S, _WINDOW_S = 5, 30
# Added to the log odds of each taught word. A larger bonus makes commands out of other words.
_BONUS = 2.0
_POSITIONS_PER_S = 50
_MAX_TOKENS_PER_S = 8

# Its new name does not exist in the releases for Python 3.10.
warnings.filterwarnings("ignore", "`past_key_values` is deprecated")


class Transcriber:
    def __init__(self, name: str = WHISPER) -> None:
        self._model = load(name, "WhisperForConditionalGeneration")
        processor = load(name, "WhisperProcessor")
        self._features, self._tokenizer = processor.feature_extractor, processor.tokenizer
        self._encoder = deepcopy(self._model.model.encoder)
        self._positions = self._encoder.embed_positions.weight
        settings = self._model.generation_config
        english = ["<|en|>", "<|transcribe|>"] if settings.is_multilingual else []
        self._start = self._tokenizer.convert_tokens_to_ids(
            ["<|startoftranscript|>", *english, "<|notimestamps|>"]
        )
        self._end, self._never = self._tokenizer.eos_token_id, settings.suppress_tokens
        self._silence = self._encode(np.zeros(RATE_HZ, np.float32), _WINDOW_S)
        self.expect([])

    def expect(self, sentences: Sequence[str]) -> None:
        """Favours the words of these sentences, where the sound leaves a doubt."""
        vocabulary = sorted({word for text in [*sentences, "stop"] for word in words(text)})
        self._bias = torch.zeros(self._model.config.vocab_size)
        for word in vocabulary:
            for form in (word, word.capitalize()):
                self._bias[self._tokenizer.encode(f" {form}", add_special_tokens=False)[0]] = _BONUS
        self._bias[self._never] = self._bias[self._end + 1 :] = -math.inf

    @torch.inference_mode()
    def transcribe(self, samples: Array) -> str:
        """`samples` is mono at RATE_HZ, for 30 s at most."""
        seconds = len(samples) / RATE_HZ
        speech = self._encode(samples, min(math.ceil(seconds) + _PADDING_S, _WINDOW_S))
        encoded = torch.cat([speech, self._silence[:, speech.shape[1] :]], dim=1)
        past, said = None, list[int]()
        tokens = self._start
        for _ in range(4 + round(_MAX_TOKENS_PER_S * seconds)):
            decoded = self._model.model.decoder(
                torch.tensor([tokens]),
                encoder_hidden_states=encoded,
                past_key_values=past,
                use_cache=True,
            )
            logits = self._model.proj_out(decoded.last_hidden_state[0, -1])
            # A word of the vocabulary never prolongs a sentence that the sound has ended.
            if int((logits + self._bias.clamp(max=0)).argmax()) == self._end:
                break
            past, tokens = decoded.past_key_values, [int((logits + self._bias).argmax())]
            said += tokens
        return str(self._tokenizer.decode(said)).strip()

    @torch.inference_mode()
    def _encode(self, samples: Array, seconds: int) -> torch.Tensor:
        features = self._features(
            samples, sampling_rate=RATE_HZ, max_length=seconds * RATE_HZ, return_tensors="pt"
        )
        positions = self._positions[: seconds * _POSITIONS_PER_S]
        self._encoder.embed_positions = torch.nn.Embedding.from_pretrained(positions)
        self._encoder.config.max_source_positions = len(positions)
        return self._encoder(features.input_features).last_hidden_state
