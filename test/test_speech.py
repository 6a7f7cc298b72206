from itertools import pairwise

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from helpers import outside
from lcil_ros.errors import InputError
from lcil_ros.language.addressing import Addressing, Wish
from lcil_ros.language.audio import RATE_HZ, Pcm, read_clip
from lcil_ros.language.hearing import Hearing
from lcil_ros.language.words import words


@pytest.fixture(scope="module")
def hearing():
    made = Hearing()
    made.transcriber.expect(["left", "right"])
    return made


@pytest.mark.parametrize(
    ("rate", "channels", "subtype"),
    [(8000, 1, "PCM_16"), (22050, 2, "PCM_U8"), (44100, 2, "PCM_24"), (48000, 6, "FLOAT")],
)
def test_any_ordinary_wav_is_heard(hearing, tmp_path, rate, channels, subtype):
    sound = soxr.resample(read_clip(outside("speech/right/01.wav")), RATE_HZ, rate)
    soundfile.write(tmp_path / "a.wav", np.tile(sound[:, None], channels), rate, subtype)
    assert words(hearing.clip(read_clip(tmp_path / "a.wav"))) == ["right"]


def test_silence_noise_and_a_tone_are_not_speech(hearing):
    noise = np.random.default_rng(0).normal(0, 0.2, 3 * RATE_HZ)
    for sound in (0 * noise, noise, np.sin(np.arange(RATE_HZ) * 0.17), noise[:0]):
        assert hearing.clip(sound.astype(np.float32)) == ""


def test_a_file_that_is_no_sound_is_refused_by_name(tmp_path):
    (tmp_path / "notes.wav").write_text("hello")
    with pytest.raises(InputError, match=r"notes\.wav"):
        read_clip(tmp_path / "notes.wav")


@given(st.lists(st.integers(0, 4000), max_size=6))
def test_a_stream_may_be_cut_anywhere(cuts):
    samples = (np.arange(2000) % 200 * 100).astype("<i2")
    raw, edges, pcm = samples.tobytes(), [0, *sorted(cuts), 4000], Pcm(RATE_HZ, 2, "s16le")
    pieces = [pcm.decode(raw[start:end]) for start, end in pairwise(edges)]
    np.testing.assert_allclose(np.concatenate(pieces), samples.reshape(-1, 2).mean(1) / 32768)


@pytest.mark.parametrize(
    ("text", "pressed", "wish"),
    [
        ("Turn left.", False, None),
        ("The robot should turn left.", False, None),
        ("Robotics is fun.", False, None),
        ("Turn left.", True, Wish("command", "Turn left.")),
        ("Hey Robot, turn left.", False, Wish("command", "turn left.")),
        ("Stop!", False, Wish("command", "stop")),
        ("Oh no stop the thing", False, Wish("command", "stop")),
        ("Robot, stop at the door.", False, Wish("command", "stop at the door.")),
        ("Robot, watch me: go to the door.", False, Wish("demonstrate", "go to the door")),
        ("Robot, that's it.", False, Wish("keep")),
        ("Discard that.", True, Wish("discard")),
    ],
)
def test_only_a_stop_needs_no_addressing(text, pressed, wish):
    assert Addressing("robot").wish(text, 0.0, 1.0, pressed) == wish


def test_the_wake_word_alone_opens_one_short_turn():
    addressing = Addressing("robot")
    turns = [("Robot?", 0), ("left", 2), ("left", 4), ("Robot.", 10), ("left", 20)]
    wishes = [addressing.wish(text, at, at + 1, False) for text, at in turns]
    assert wishes == [None, Wish("command", "left"), None, None, None]
