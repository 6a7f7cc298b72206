"""Sound of any ordinary rate, width and channel count, as mono float32 at RATE_HZ."""

import io
from pathlib import Path

import numpy as np
import soundfile
import soxr

from lcil_ros.core import Array
from lcil_ros.errors import InputError, choices

RATE_HZ = 16_000
MAX_CLIP_S = 60
_RATES_HZ = range(4_000, 384_001)
# Little-endian, named as ALSA and audio_common do. Each has its bytes and its libsndfile name.
FORMATS = {
    "U8": (1, "PCM_U8"),
    "S16LE": (2, "PCM_16"),
    "S24LE": (3, "PCM_24"),
    "S32LE": (4, "PCM_32"),
    "F32LE": (4, "FLOAT"),
}


def read_clip(path: Path) -> Array:
    try:
        with path.open("rb") as file, soundfile.SoundFile(file) as sound:
            if sound.samplerate not in _RATES_HZ or sound.frames > MAX_CLIP_S * sound.samplerate:
                raise InputError(f"{path}: a clip may last {MAX_CLIP_S} s, at 4 to 384 kHz")
            samples = _mono(sound.read(dtype="float32", always_2d=True))
            return np.asarray(soxr.resample(samples, sound.samplerate, RATE_HZ))
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path} is not a sound file such as WAV: {error.error_string}") from None


class Pcm:
    """A stream of interleaved samples, in pieces that may end anywhere."""

    def __init__(self, rate_hz: int, channels: int, sample_format: str) -> None:
        if sample_format.upper() not in FORMATS:
            raise InputError(f"there is no sample format '{sample_format}'; {choices(FORMATS)}")
        if rate_hz not in _RATES_HZ or not 1 <= channels <= 64:
            raise InputError("sound needs a rate from 4 to 384 kHz, and from 1 to 64 channels")
        width, subtype = FORMATS[sample_format.upper()]
        self._layout = {"samplerate": rate_hz, "channels": channels, "subtype": subtype}
        self._frame_bytes, self._rest = width * channels, b""
        self._resampler = soxr.ResampleStream(rate_hz, RATE_HZ, 1)

    def decode(self, piece: bytes) -> Array:
        data = self._rest + piece
        whole = len(data) - len(data) % self._frame_bytes
        self._rest = data[whole:]
        frames, _ = soundfile.read(
            io.BytesIO(data[:whole]),
            dtype="float32",
            always_2d=True,
            format="RAW",
            endian="LITTLE",
            **self._layout,
        )
        return np.asarray(self._resampler.resample_chunk(_mono(frames)))


def _mono(frames: Array) -> Array:
    return np.asarray(np.nan_to_num(frames, posinf=0, neginf=0).mean(axis=1, dtype=np.float32))
