"""A microphone, through `sounddevice`."""

from collections.abc import Callable
from typing import Any

from lcil_ros.errors import LcilError
from lcil_ros.language.audio import Pcm

_BLOCK_S = 0.05


class Microphone:
    """`device` is part of its name, or "" for the default. `pcm` decodes what `hear` gets."""

    def __init__(self, device: str, hear: Callable[[bytes], None]) -> None:
        try:
            import sounddevice
        except OSError:
            raise LcilError(
                "there is no microphone: PortAudio is missing; install libportaudio2"
            ) from None
        try:
            found = sounddevice.query_devices(device or None, "input")
            rate_hz, channels = (
                round(found["default_samplerate"]),
                min(found["max_input_channels"], 2),
            )
            self.name, self.pcm = found["name"], Pcm(rate_hz, channels, "S16LE")
            self._stream: Any = sounddevice.RawInputStream(
                rate_hz,
                round(_BLOCK_S * rate_hz),
                found["index"],
                channels,
                "int16",
                callback=lambda samples, *_: hear(bytes(samples)),
            )
            self._stream.start()
        except (ValueError, sounddevice.PortAudioError) as error:
            cause = " ".join(str(error).split())
            raise LcilError(
                f"there is no microphone ({cause}); python -m sounddevice lists them"
            ) from None

    @property
    def active(self) -> bool:
        return bool(self._stream.active)

    def close(self) -> None:
        self._stream.close()
