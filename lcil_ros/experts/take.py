"""Turns an expert's decisions into the messages that a human's teleop would send."""

import traceback

import numpy as np

from lcil_ros.core import Array, Frame
from lcil_ros.errors import InputError, LcilError, choices
from lcil_ros.experts.protocol import Decision, Expert
from lcil_ros.procedures import Procedure
from lcil_ros.robot.commands import CommandCodec
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.procedures import encode_procedure, type_of
from lcil_ros.robot.spec import Robot

# Standing still at the end shows that the task is done.
_FINAL_REST_S = 0.8


class ExpertTake:
    """One take, a tick at a time. Messages are given by their topics in the robot file."""

    def __init__(self, robot: Robot, expert: Expert, command: str, types: MessageTypes) -> None:
        self._robot, self._expert, self._command, self._types = robot, expert, command, types
        for group in (group for group, action in robot.actions.items() if action.joy):
            raise InputError(f"an expert cannot drive {group}, whose teleop is a gamepad's")
        self._codecs = {
            group: CommandCodec(action, action.input_type, types, 1 / robot.rate_hz, teleop=True)
            for group, action in robot.actions.items()
        }
        self._has_begun, self._rests_left = False, -1

    @property
    def finished(self) -> bool:
        return self._rests_left == 0

    def rest(self, held: Array, now: float) -> dict[str, bytes]:
        return self._commands(self._robot.resting(held), now)

    def answer(self, frame: Frame, held: Array, now: float) -> dict[str, bytes]:
        """`held` is the command in force."""
        # A leader's first message only says where it rests.
        if not self._has_begun or self._rests_left > 0:
            self._has_begun, self._rests_left = True, max(self._rests_left - 1, -1)
            return self.rest(held, now)
        decision = self._decide(frame)
        if decision.done:
            self._rests_left = max(3, round(_FINAL_REST_S * self._robot.rate_hz))
            return self.rest(held, now)
        command = self._allowed(decision, held)
        return self._working(decision.procedure) | self._commands(command, now)

    def _decide(self, frame: Frame) -> Decision:
        try:
            decision = self._expert.decide(self._command, frame)
        except Exception as error:
            # The deepest line that is not ours or a library's is where to mend it.
            lines = traceback.extract_tb(error.__traceback__)[1:]
            own = [line for line in lines if line.filename == lines[0].filename][-1:]
            where = "".join(f" in {line.filename}, line {line.lineno}" for line in own)
            cause = error if isinstance(error, LcilError) else repr(error)
            raise InputError(f"the expert failed{where}: {cause}") from None
        if not isinstance(decision, Decision):
            raise InputError(f"the expert gave a {type(decision).__name__}, and not a Decision")
        return decision

    def _allowed(self, decision: Decision, held: Array) -> Array:
        """Within the limits, since without a teleop_topic it does not pass the control node."""
        robot, command = self._robot, self._robot.resting(held)
        for group, given in decision.commands.items():
            if not (action := robot.actions.get(group)):
                raise InputError(f"the expert drives '{group}'; {choices(robot.actions)}")
            part = robot.action_slices[group]
            try:
                command[part] = np.asarray_chkfinite(given, float).reshape(len(action.fields))
            except (TypeError, ValueError):
                raise InputError(
                    f"the expert has to give {group} a finite number for each of "
                    f"{', '.join(action.fields)}, and not {given!r:.80}"
                ) from None
            if not action.teleop_topic:
                rate = action.speeds.__getitem__ if action.is_position else action.acceleration
                reach = np.array(list(map(rate, action.fields))) / robot.rate_hz
                command[part] = command[part].clip(held[part] - reach, held[part] + reach)
        return np.asarray(command.clip(*robot.action_limits))

    def _commands(self, command: Array, now: float) -> dict[str, bytes]:
        return {
            self._robot.actions[group].input_topic: self._codecs[group].encode(command[part], now)
            for group, part in self._robot.action_slices.items()
        }

    def _working(self, procedure: Procedure | None) -> dict[str, bytes]:
        if procedure is None:
            return {}
        if not isinstance(procedure, Procedure):
            raise InputError("a Decision's procedure is a Steps or a Search")
        if not (named := self._robot.procedure) or named.type != type_of(procedure):
            kind = type(procedure).__name__.lower()
            raise InputError(
                "the robot file has no topic for the expert's working; give it "
                f"procedure: {{topic: expert/{kind}, type: {type_of(procedure)}}}"
            )
        return {named.topic: encode_procedure(procedure, self._types)}
