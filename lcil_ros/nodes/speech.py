"""The speech node: sound from a microphone, a topic, a file or a call becomes commands."""

import os
import time
from collections import deque
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import Bool, String
from std_srvs.srv import SetBool

from lcil_ros.core import Array
from lcil_ros.errors import LcilError
from lcil_ros.language.addressing import WAKE_WORD, Addressing, Wish
from lcil_ros.language.audio import MAX_CLIP_S, RATE_HZ, Pcm, read_clip
from lcil_ros.language.pretrained import WHISPER
from lcil_ros.msg import Status
from lcil_ros.nodes import graph
from lcil_ros.nodes.microphone import Microphone
from lcil_ros.nodes.runtime import declare, run_node, steady_clock
from lcil_ros.srv import Hear, StartDemonstration

if TYPE_CHECKING:
    from lcil_ros.language.hearing import Heard, Hearing

_POLL_S = 0.02
# A source that sends nothing for this long has fallen silent.
_GAP_S = 0.5
# A command that took longer than this to hear is no longer wanted.
MAX_DELAY_S = 5.0
_MAX_PIECES = 3000
_NICENESS = 5


class SpeechNode(Node):
    def __init__(self) -> None:
        super().__init__("lcil_speech")
        declared = partial(declare, self, read_only=True)
        self._wake_word = declared("wake_word", WAKE_WORD, "Empty leaves only push-to-talk")
        self._addressing = Addressing(self._wake_word)
        device = declared("microphone", "", "Part of its name; the default one if empty")
        topic = declared("audio_topic", "", "Listen to this topic instead")
        audio_type = declared("audio_type", "std_msgs/msg/UInt8MultiArray", "With PCM in data")
        self._pcm = Pcm(
            declared("sample_rate", RATE_HZ, "Of the topic, in Hz"),
            declared("channels", 1, "Of the topic"),
            declared("sample_format", "S16LE", "Of the topic: U8, S16LE, S24LE, S32LE or F32LE"),
        )
        clip = declared("audio_file", "", "Listen to this file instead, once")
        self._clip = read_clip(Path(clip).expanduser()) if clip else None
        self._whisper = declared("whisper", WHISPER, "A hub name or a folder")
        listens = declared("listen", True, "If false, it hears only what lcil/hear is given")
        # Each piece with when it came, and whether push-to-talk was held.
        self._pieces: deque[tuple[bytes, float, bool]] = deque(maxlen=_MAX_PIECES)
        self._pressed, self._last_piece = False, float("inf")
        self._status: Any = None
        # When the latest unbroken run of calls began and ended.
        self._busy = (0.0, -float("inf"))
        self._commands = self.create_publisher(String, graph.COMMAND, 10)
        self._heard = self.create_publisher(String, graph.HEARD, 10)
        self._start = self.create_client(StartDemonstration, graph.START_DEMONSTRATION)
        self._finish = self.create_client(SetBool, graph.FINISH_DEMONSTRATION)
        self.create_subscription(Bool, graph.PUSH_TO_TALK, self._on_button, 10)
        self.create_subscription(Status, graph.STATUS, self._on_status, graph.LATCHED)
        self.create_service(Hear, graph.HEAR, self._on_clip)
        self._microphone: Microphone | None = None
        self._expected: list[str] | None = None
        if not listens:
            return
        self._ready_hearing()
        self._microphone = None if topic or clip else self._open(device)
        if topic and not clip:
            kind = graph.message_class(audio_type)
            if "data" not in kind.get_fields_and_field_types():
                raise LcilError(f"{audio_type} has no field 'data' for the samples")
            anyone = QoSProfile(depth=_MAX_PIECES, reliability=ReliabilityPolicy.BEST_EFFORT)
            self.create_subscription(kind, topic, lambda got: self._take(bytes(got.data)), anyone)
        self.create_timer(_POLL_S, self._listen, clock=steady_clock())

    def close(self) -> None:
        if self._microphone:
            self._microphone.close()
        self._microphone = None

    @cached_property
    def _hearing(self) -> "Hearing":
        """The models take seconds and half a gigabyte, so they wait until they are needed."""
        import torch

        from lcil_ros.language.hearing import Hearing

        # One core is left to the robot.
        cores = len(os.sched_getaffinity(0))
        torch.set_num_threads(max(1, min(torch.get_num_threads(), cores - 1)))
        return Hearing(self._whisper)

    def _ready_hearing(self) -> "Hearing":
        expected = [self._wake_word, *(self._status.taught if self._status else ())]
        if expected != self._expected:
            self._hearing.transcriber.expect(expected)
            self._expected = expected
        return self._hearing

    def _on_clip(self, request: Any, reply: Any) -> Any:
        try:
            reply.message, reply.success = self._hear_clip(request), True
        except LcilError as error:
            reply.message = str(error)
        return reply

    def _hear_clip(self, request: Any) -> str:
        if len(request.sound) > 2 * RATE_HZ * MAX_CLIP_S:
            raise LcilError(f"a clip may last {MAX_CLIP_S} s")
        # A clip that waited while the models were loaded is as old as that wait.
        now = time.monotonic()
        came = self._busy[0] if now - self._busy[1] < _GAP_S else now
        try:
            return self._understand(bytes(request.sound), came)
        finally:
            self._busy = (came, time.monotonic())

    def _understand(self, sound: bytes, came: float) -> str:
        hearing = self._ready_hearing()
        if not sound:
            return "ready"
        text = hearing.clip(Pcm(RATE_HZ, 1, "S16LE").decode(sound))
        if not (wish := Addressing(self._wake_word).wish(text, 0.0, 0.0, pressed=True)):
            raise LcilError("no speech was heard")
        if not self._grant(wish, text, time.monotonic() - came > MAX_DELAY_S):
            raise LcilError(f"'{text}' was heard too late, so say it again")
        return wish.text or text

    def _open(self, device: str) -> Microphone | None:
        try:
            microphone = Microphone(device, self._take)
        except LcilError as error:
            self.get_logger().error(f"{error}. Typed commands still work")
            return None
        self._pcm = microphone.pcm
        self.get_logger().info(f"listening to {microphone.name}")
        return microphone

    def _take(self, piece: bytes) -> None:
        self._pieces.append((piece, time.monotonic(), self._pressed))

    def _on_button(self, message: Any) -> None:
        self._pressed = message.data

    def _on_status(self, status: Any) -> None:
        self._status = status

    def _listen(self) -> None:
        silence = np.zeros(RATE_HZ, np.float32)
        if self._clip is not None and self._status and self._commands.get_subscription_count():
            clip, self._clip = self._clip, None
            self._hear(np.concatenate([clip, silence]), float("inf"), False)
        for _ in range(len(self._pieces)):
            piece, self._last_piece, pressed = self._pieces.popleft()
            self._hear(self._pcm.decode(piece), self._last_piece, pressed)
        if not self._pieces and time.monotonic() - self._last_piece > _GAP_S:
            came, self._last_piece = self._last_piece, float("inf")
            self._hear(silence, came, False)
        if self._microphone and not self._microphone.active:
            self.get_logger().error("the microphone has gone. Typed commands still work")
            self.close()

    def _hear(self, samples: Array, came: float, pressed: bool) -> None:
        for heard in self._ready_hearing().stream(samples, pressed):
            if heard.ended:
                self._follow(heard, time.monotonic() - came > MAX_DELAY_S)
            elif self._addressing.stops(heard.text):
                self._stop()

    def _follow(self, heard: "Heard", late: bool) -> None:
        if wish := self._addressing.wish(heard.text, heard.began_s, heard.ended_s, heard.pressed):
            self._grant(wish, heard.text, late)

    def _grant(self, wish: Wish, text: str, late: bool) -> bool:
        # What was not meant for the robot is never published or logged.
        self._heard.publish(String(data=wish.text or text))
        if wish == Wish("command", "stop"):
            self._stop()
        elif late:
            self.get_logger().warning(f"dropped '{text}': it was heard too late")
            return False
        elif wish.kind == "command":
            self._commands.publish(String(data=wish.text))
        elif wish.kind == "demonstrate":
            self._call(self._start, StartDemonstration.Request(command=wish.text))
        else:
            self._call(self._finish, SetBool.Request(data=wish.kind == "keep"))
        return True

    def _stop(self) -> None:
        self._commands.publish(String(data="stop"))

    def _call(self, client: Any, request: Any) -> None:
        if not client.service_is_ready():
            self.get_logger().warning("the recorder is not running")
            return
        reply = client.call_async(request)
        reply.add_done_callback(lambda done: self.get_logger().info(done.result().message))


def main() -> None:
    os.nice(_NICENESS)
    run_node(SpeechNode)


if __name__ == "__main__":
    main()
