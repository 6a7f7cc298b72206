"""Raw messages in, a decision and its record out. The control node and the benchmarks run this."""

from lcil_ros.control.controller import Controller
from lcil_ros.core import Frame, Outcome, Step
from lcil_ros.errors import SensorError
from lcil_ros.robot.codecs import CommandCodec
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.streams import Streams
from lcil_ros.robot.ticks import Tick


class ControlLoop:
    def __init__(self, controller: Controller, types: MessageTypes) -> None:
        actions = controller.robot.actions
        self.controller = controller
        self.streams = Streams(controller.robot, types)
        self.commands = {name: CommandCodec(a, a.type, types) for name, a in actions.items()}
        self._inputs = {name: CommandCodec(a, a.input_type, types) for name, a in actions.items()}

    def tick(self, now: float) -> tuple[Step, Tick]:
        held, held_by = self.controller.held, self.controller.held_by
        frame = self.streams.frame(now)
        step = self.controller.tick(frame, now)
        sources = (self.streams.checksums(), "") if isinstance(frame, Frame) else ({}, str(frame))
        return step, Tick(now, step.mode, held, held_by, *sources, self.controller.lessons.showing)

    def steer(self, group: str, raw: bytes, now: float) -> Step:
        """Takes a serialised teleop message."""
        try:
            return self.controller.steer(group, self._inputs[group].decode(raw), now)
        except SensorError as error:
            return self.controller.cancel(f"teleop for {group}: {error}", Outcome.FAULT)
