"""The record of one control tick: what a recording needs, beside raw messages, to be replayed."""

from dataclasses import dataclass

import numpy as np

from lcil_ros.core import Array, Driver, Ending, Mode, Showing
from lcil_ros.robot.messages import MessageTypes, stamp_fields, stamp_seconds

TICK_TOPIC = "lcil/tick"
TICK_TYPE = "lcil_ros/msg/Tick"


@dataclass(frozen=True)
class Tick:
    """See msg/Tick.msg. Recordings store the definition that they were written with."""

    time: float
    mode: Mode
    held: Array
    held_by: Driver
    checksums: dict[str, int]
    fault: str
    showing: Showing

    def encode(self, types: MessageTypes) -> bytes:
        values = {
            "mode": self.mode.value,
            "held": self.held.astype(np.float64),
            "held_by": self.held_by.value,
            "sources": list(self.checksums),
            "checksums": np.array(list(self.checksums.values()), np.uint32),
            "fault": self.fault,
            "lesson": self.showing.number,
            "lesson_sentences": list(self.showing.sentences),
            "lesson_progress": np.array(self.showing.progress, np.float64),
            "lesson_ending": self.showing.ending.value if self.showing.ending else "",
        }
        return types.encode(TICK_TYPE, values | stamp_fields("stamp", self.time))

    @staticmethod
    def decode(types: MessageTypes, raw: bytes) -> "Tick":
        message = types.decode(TICK_TYPE, raw)
        return Tick(
            stamp_seconds(message.stamp),
            Mode(message.mode),
            message.held,
            Driver(message.held_by),
            dict(zip(message.sources, message.checksums.tolist(), strict=True)),
            message.fault,
            Showing(
                message.lesson,
                tuple(message.lesson_sentences),
                tuple(message.lesson_progress.tolist()),
                Ending(message.lesson_ending) if message.lesson_ending else None,
            ),
        )
