"""Recorded command words, noise and bystanders, heard with no wake word."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from lcil_ros.benchmarks.commands import outcome
from lcil_ros.benchmarks.report import outside_data
from lcil_ros.core import Array
from lcil_ros.language.audio import RATE_HZ, read_clip
from lcil_ros.language.hearing import Hearing
from lcil_ros.language.meaning import Meaning
from lcil_ros.language.pretrained import WHISPER, load
from lcil_ros.progress import tell

WORDS = ["left", "right", "front", "back"]
TINY = "openai/whisper-tiny"
UNMEANT = ["none", "bystander"]


def measure(seed: int) -> dict[str, float]:
    return _measure(WHISPER) | {f"tiny_{key}": value for key, value in _measure(TINY).items()}


def _measure(whisper: str) -> dict[str, float]:
    folder = outside_data("speech")
    paths = [
        path for kind in [*WORDS, "stop", *UNMEANT] for path in sorted(folder.glob(f"{kind}/*.wav"))
    ]
    clips, kinds = list(map(read_clip, paths)), np.array([path.parent.name for path in paths])
    meaning, hearing = Meaning([[word] for word in WORDS]), Hearing(whisper)
    hearing.transcriber.expect(WORDS)
    meant, figures, seconds = ~np.isin(kinds, UNMEANT), dict[str, float](), {}
    # The settings were chosen on the even-numbered clips, with the tiny model.
    untuned = meant & (np.arange(len(paths)) % 2 == 1)
    hearers: dict[str, Callable[[Array], str]] = {
        "": hearing.clip,
        "stock_": partial(_stock, whisper),
    }
    for name, hear in hearers.items():
        hear(clips[0])
        texts, seconds[name] = [], np.zeros(len(clips))
        for at, clip in enumerate(clips):
            started = time.perf_counter()
            texts.append(hear(clip))
            seconds[name][at] = time.perf_counter() - started
        found = np.array([outcome(meaning, WORDS, text) for text in texts])
        moves = np.array([one not in ("refuse", "stop") for one in found])
        for at in np.flatnonzero(meant & (found != kinds)).tolist():
            tell(f"{name}{kinds[at]}/{paths[at].name}: '{texts[at]}'")
        figures |= {
            f"{name}accuracy": np.mean((found == kinds)[meant]),
            f"{name}untuned_accuracy": np.mean((found == kinds)[untuned]),
            f"{name}wrong_motions": float(np.sum(moves & meant & (found != kinds))),
            f"{name}false_starts": float(np.sum(moves & ~meant)),
            f"{name}command_p50_ms": 1000 * np.median(seconds[name][meant]),
        }
    # Clips without speech cost us nothing, so they are kept out of the comparison.
    spoken = kinds != "none"
    return figures | {"speedup": seconds["stock_"][spoken].sum() / seconds[""][spoken].sum()}


def _stock(whisper: str, clip: Array) -> str:
    model = load(whisper, "WhisperForConditionalGeneration")
    processor = load(whisper, "WhisperProcessor")
    features = processor(clip, sampling_rate=RATE_HZ, return_tensors="pt").input_features
    tokens = model.generate(features, language="en", task="transcribe")
    return str(processor.batch_decode(tokens, skip_special_tokens=True)[0])
