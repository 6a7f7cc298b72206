"""The speech node, from each of its sources."""

import os
from ctypes.util import find_library
from itertools import cycle

import numpy as np
import pytest
import soxr
from std_msgs.msg import Bool, String, UInt8MultiArray

from helpers import lcil, outside
from lcil_ros.language.audio import RATE_HZ, read_clip
from lcil_ros.language.words import words
from lcil_ros.nodes import graph
from lcil_ros.nodes.client import Operator
from lcil_ros.nodes.processes import NodeProcesses

# A capture device that plays what is written to a pipe.
ALSA = """
pcm.source {{ type file; slave.pcm null; file "/dev/null"; infile "{path}"; format raw }}
pcm.virtual {{ type plug; slave {{ pcm source; rate 16000; channels 1; format S16_LE }} }}
"""


def spoken(*names):
    """The clips, each followed by a pause."""
    clips = [read_clip(outside(f"speech/{name}.wav")) for name in names]
    return np.concatenate([np.pad(clip, (RATE_HZ // 2, RATE_HZ)) for clip in clips])


def pcm(sound):
    return (sound.clip(-1, 1) * 32767).astype("<i2").tobytes()


def test_a_topic_needs_the_button_or_the_wake_word_but_not_for_a_stop(new_namespace):
    namespace = new_namespace()
    with NodeProcesses(namespace) as nodes, Operator(namespace, nodes.check) as operator:
        nodes.start("speech", audio_topic="audio", sample_rate=44100, channels=2, wake_word="front")
        commands = operator.listen(String, graph.COMMAND)
        audio = operator.node.create_publisher(UInt8MultiArray, "audio", 100)
        button = operator.node.create_publisher(Bool, graph.PUSH_TO_TALK, 10)
        operator.wait(audio.get_subscription_count, "the speech node", 120)
        operator.pause(1.0)

        def play(*names):
            commands.clear()
            raw = pcm(soxr.resample(spoken(*names), RATE_HZ, 44100).repeat(2))
            for at in range(0, len(raw), 17001):
                audio.publish(UInt8MultiArray(data=raw[at : at + 17001]))
                operator.pause(0.04)
            operator.wait(lambda: commands, "a command")
            operator.pause(1.0)
            return {" ".join(words(command.data)) for command in commands}

        assert play("right/01", "none/00", "stop/01") == {"stop"}
        assert play("front/02", "right/01") == {"right"}
        button.publish(Bool(data=True))
        operator.pause(0.3)
        assert play("none/01", "right/03") == {"right"}


@pytest.mark.skipif(not find_library("portaudio"), reason="needs libportaudio2")
def test_a_microphone(new_namespace, tmp_path, monkeypatch):
    sound, pipe = pcm(spoken("none/00", "stop/01")), tmp_path / "sound"
    os.mkfifo(pipe)
    (tmp_path / ".asoundrc").write_text(ALSA.format(path=pipe))
    monkeypatch.setenv("ALSA_CONFIG_PATH", f"/usr/share/alsa/alsa.conf:{tmp_path / '.asoundrc'}")
    blocks = cycle(sound[at : at + 3200] for at in range(0, len(sound) - 3200, 3200))
    namespace = new_namespace()
    with NodeProcesses(namespace) as nodes, Operator(namespace, nodes.check) as operator:
        commands = operator.listen(String, graph.COMMAND)
        with os.fdopen(os.open(pipe, os.O_RDWR | os.O_NONBLOCK), "wb", buffering=0) as device:
            operator.node.create_timer(0.1, lambda: device.write(next(blocks)))
            nodes.start("speech", microphone="virtual")
            operator.wait(lambda: commands, "a command", 60)
        assert commands[0].data == "stop"


def test_a_missing_microphone_is_one_message_and_the_node_runs_on(new_namespace, tmp_path):
    log = tmp_path / "log"
    with log.open("w") as file, NodeProcesses(namespace := new_namespace(), log=file) as nodes:
        nodes.start("speech", microphone="no such thing")
        with Operator(namespace) as operator:
            operator.wait(lambda: "no microphone" in log.read_text(), "the message", 120)
            operator.pause(1.0)
        assert nodes.running["speech"].poll() is None
    assert log.read_text().count("no microphone") == 1 and "Traceback" not in log.read_text()


def test_a_file_reaches_the_control_node(new_namespace):
    namespace, clip = new_namespace(), outside("speech/stop/01.wav")
    with NodeProcesses(namespace) as nodes, Operator(namespace, nodes.check) as operator:
        nodes.start("control", robot="yard")
        nodes.start("speech", audio_file=clip)
        operator.wait(lambda: any("told to stop" in s.detail for s in operator.statuses), "it", 120)
        ended = lcil("say", "--audio", outside("speech/right/01.wav"), "--namespace", namespace)
        assert "heard: right" in ended.stdout.lower() and "no model" in ended.stderr
