"""Raw messages in, a decision and its record out. The control node and the benchmarks run this."""

from lcil_ros.control.controller import Controller
from lcil_ros.core import Frame, Outcome, Step
from lcil_ros.errors import SensorError
from lcil_ros.robot.commands import CommandCodec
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

    def tick(self, now: float) -> Step:
        held, held_by = self.controller.held, self.controller.held_by
        frame = self.streams.frame(now)
        step = self.controller.tick(frame, now)
        self._latest = (now, step.mode, held, held_by)
        self._fault = "" if isinstance(frame, Frame) else str(frame)
        return step

    def record(self) -> Tick:
        """Of the tick just made. It reads every byte of each message, so send the step first."""
        checksums = {} if self._fault else self.streams.checksums()
        return Tick(*self._latest, checksums, self._fault, self.controller.lessons.showing)

    def steer(self, group: str, raw: bytes, now: float) -> Step:
        """Takes a serialised teleop message."""
        try:
            return self.controller.steer(group, self._inputs[group].decode(raw), now)
        except SensorError as error:
            return self.controller.cancel(f"teleop for {group}: {error}", Outcome.FAULT)
