"""The control step: frame -> policy -> ask? -> who drives? -> limits."""

from dataclasses import dataclass, replace

import numpy as np

from lcil_ros.control.asking import REASONS, Alarm
from lcil_ros.control.modes import TRANSITIONS, Event
from lcil_ros.control.output import Output
from lcil_ros.core import Array, Driver, Frame, Instruction, Mode, Outcome, Policy, Request, Step
from lcil_ros.errors import SensorError
from lcil_ros.robot.spec import Robot

# A command given just after the start waits this long for the sensors' first messages.
CONNECTING_S = 3.0
_BUSY = {
    Mode.TELEOP: "a human is driving",
    Mode.STOPPED: "the robot is stopped; call lcil/resume first",
}


@dataclass(frozen=True)
class _Input:
    wanted: Array
    time: float


class Controller:
    """Decides every command that the robot is sent. Times are seconds on any one clock."""

    def __init__(
        self, robot: Robot, policy: Policy | None = None, alarm: Alarm | None = None
    ) -> None:
        self.robot, self.policy, self.alarm = robot, policy, alarm
        self.mode = Mode.IDLE
        self.command = ""
        self.instruction: Instruction | None = None
        self.held_by = Driver.NOBODY
        self._output = Output(robot)
        self._slices = robot.action_slices
        self._driving: dict[str, _Input] = {}
        self._last_input: dict[str, _Input] = {}
        self._started = 0.0
        self._last_tick = -np.inf
        self._connecting_until = np.inf

    @property
    def held(self) -> Array:
        """The command in force, (fields,)."""
        return self._output.held.copy()

    def order(self, text: str, now: float) -> Step:
        """Takes a command. The step's outcome is that command's, and None if it runs."""
        if self.mode in _BUSY:
            return Step(self.mode, outcome=Outcome.REFUSED, detail=_BUSY[self.mode])
        understood = self.policy.understand(text) if self.policy else "no model is loaded"
        self.command = text
        if isinstance(understood, str):
            self.instruction = None
            return self._ask(Request(text, understood))
        assert self.policy is not None
        send = self._output.stop() if self.mode is Mode.RUNNING else {}
        self.policy.start(understood)
        if self.alarm:
            self.alarm.reset()
        self.instruction, self._started = understood, now
        self._apply(Event.COMMAND)
        return Step(self.mode, send, detail="started")

    def cancel(self, detail: str, outcome: Outcome = Outcome.INTERRUPTED) -> Step:
        """Stops the robot, and drops the command."""
        return self._halt(Event.END, outcome, detail)

    def stop(self) -> Step:
        """Stops the robot and keeps it stopped, against teleop too, until `resume`."""
        return self._halt(Event.STOP, Outcome.INTERRUPTED, "stopped until resumed")

    def resume(self) -> Step:
        return Step(self.mode, detail="resumed") if self._apply(Event.RESUME) else Step(self.mode)

    def steer(self, group: str, wanted: Array, now: float) -> Step:
        """Takes a human's command for one action group, (its fields,)."""
        if not np.isfinite(wanted).all():
            return self.cancel(f"the teleop input for {group} is not finite", Outcome.FAULT)
        forwarded = self.robot.actions[group].teleop_topic is not None
        took_over = self.mode is Mode.RUNNING
        last, self._last_input[group] = self._last_input.get(group), _Input(wanted, now)
        # A joystick at rest streams zeros. Only the first is a wish, unless they reach the robot.
        resting = not wanted.any() and last and not last.wanted.any()
        if resting and last and self._is_fresh(group, last, now) and (forwarded or not took_over):
            return Step(self.mode)
        entered = self.mode is not Mode.TELEOP
        if not self._apply(Event.HUMAN):
            return Step(self.mode)
        self._driving[group], self.held_by = self._last_input[group], Driver.HUMAN
        others = [name for name in self._slices if name != group]
        send = self._output.stop(others) if took_over else {}
        if took_over or not wanted.any():
            self._output.yield_to(group, wanted)
        # Input on the robot's own topic has reached it already, but on a takeover the policy's
        # last command may have come after it.
        if forwarded or took_over:
            send[group] = self._output.drive(group, wanted)
        if not forwarded:
            self._output.observe(group, wanted)
        outcome = Outcome.INTERRUPTED if took_over else None
        return Step(self.mode, send, outcome, "a human took over" if entered else "")

    def tick(self, frame: Frame | SensorError, now: float) -> Step:
        self._output.begin_tick(now - self._last_tick)
        self._last_tick = now
        patience = CONNECTING_S if isinstance(frame, SensorError) else -np.inf
        self._connecting_until = min(self._connecting_until, now + patience)
        if self.mode is Mode.TELEOP:
            return self._follow_human(now)
        if self.mode is not Mode.RUNNING:
            return Step(self.mode, self._output.repeat_stops(list(self._slices)))
        if isinstance(frame, SensorError):
            if now < self._connecting_until:
                return Step(self.mode)
            return self.cancel(str(frame), Outcome.FAULT)
        try:
            return self._follow_policy(frame, now)
        except SensorError as error:
            return self.cancel(str(error), Outcome.FAULT)
        except Exception as error:
            return self.cancel(f"the policy failed: {error!r}", Outcome.FAULT)

    def _follow_policy(self, frame: Frame, now: float) -> Step:
        assert self.policy is not None and self.instruction is not None
        prediction = self.policy.predict(frame, self.held)
        if not np.isfinite([*prediction.action, *prediction.doubts.values()]).all():
            return self.cancel("the policy gave a value that is not finite", Outcome.FAULT)
        doubt = self.alarm.update(prediction.doubts) if self.alarm else None
        levels = (doubt.score, doubt.threshold) if doubt else ()
        if doubt and doubt.score > doubt.threshold:
            reason = REASONS[max(doubt.parts, key=doubt.parts.__getitem__)]
            step = self._ask(Request(self.command, reason, *levels))
        elif prediction.done:
            step = self.cancel("done", Outcome.DONE)
        elif now - self._started > self.instruction.time_limit_s:
            reason = "no progress: this is taking far longer than it was ever shown to"
            step = self._ask(Request(self.command, reason, *levels))
        else:
            self.held_by = Driver.POLICY
            send = {
                group: self._output.drive(group, prediction.action[part])
                for group, part in self._slices.items()
            }
            step = Step(self.mode, send)
        return replace(step, uncertainty=doubt)

    def _follow_human(self, now: float) -> Step:
        send = self._output.repeat_stops(list(self._slices))
        for group, last in list(self._driving.items()):
            forwarded = self.robot.actions[group].teleop_topic is not None
            if not self._is_fresh(group, last, now):
                del self._driving[group]
                self._output.observe(group, np.zeros_like(last.wanted))
                send |= self._output.stop([group] if forwarded else [])
            elif forwarded:
                send[group] = self._output.drive(group, last.wanted)
        if self._driving:
            return Step(self.mode, send)
        self._apply(Event.RELEASE)
        self.held_by = Driver.NOBODY
        return Step(self.mode, send, detail="the human let go")

    def _is_fresh(self, group: str, given: _Input, now: float) -> bool:
        return 0 <= now - given.time <= self.robot.actions[group].teleop_timeout_s

    def _ask(self, request: Request) -> Step:
        return replace(self._halt(Event.DOUBT, Outcome.ASKED, request.reason), request=request)

    def _halt(self, event: Event, outcome: Outcome, detail: str) -> Step:
        self._apply(event)
        self._driving.clear()
        self.held_by = Driver.NOBODY
        return Step(self.mode, self._output.stop(), outcome, detail)

    def _apply(self, event: Event) -> bool:
        """Follows the transition table, and says whether the event was allowed."""
        allowed = event in TRANSITIONS[self.mode]
        self.mode = TRANSITIONS[self.mode].get(event, self.mode)
        if self.mode in (Mode.IDLE, Mode.STOPPED):
            self.command, self.instruction = "", None
        return allowed
