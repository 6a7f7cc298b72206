"""The control step: frame -> policy -> ask? -> who drives? -> limits."""

from dataclasses import dataclass, replace

import numpy as np

from lcil_ros.control.asking import REASONS, Alarm
from lcil_ros.control.lessons import Lessons, Pending
from lcil_ros.control.modes import TRANSITIONS, Event
from lcil_ros.control.output import Output
from lcil_ros.core import (
    Array,
    Driver,
    Ending,
    Frame,
    Instruction,
    Mode,
    Outcome,
    Policy,
    Refusal,
    Request,
    Step,
    Understood,
    progress_steps,
)
from lcil_ros.errors import LcilError, SensorError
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
        self._later: list[Instruction] = []
        self.held_by = Driver.NOBODY
        self.lessons = Lessons()
        self._output = Output(robot)
        self._slices = robot.action_slices
        self._driving: dict[str, _Input] = {}
        self._last_input: dict[str, _Input] = {}
        self._started = 0.0
        self._progress = 0 * progress_steps(self.held)
        self._confirmable = False
        self._last_tick = -np.inf
        self._connecting_until = np.inf

    @property
    def held(self) -> Array:
        """The command in force, (fields,)."""
        return self._output.held.copy()

    @property
    def hindrance(self) -> str:
        """Why no command can be taken now, or "" if one can."""
        return _BUSY.get(self.mode, "")

    def understand(self, text: str) -> Understood:
        """Changes nothing, so another thread may call it."""
        return self.policy.understand(text) if self.policy else Refusal("no model is loaded", text)

    def order(self, text: str, now: float, understood: Understood | None = None) -> Step:
        """Takes a command. The step's outcome is that command's, and None if it runs.

        `understood` is what the policy makes of `text`, if the caller has asked it already.
        """
        if self.hindrance:
            return self._refuse(self.hindrance)
        understood = self.understand(text) if understood is None else understood
        # A remark leaves a pending request as it is.
        remark = isinstance(understood, Refusal) and not understood.untaught and understood.reason
        if remark and self.mode is not Mode.RUNNING:
            return self._refuse(remark)
        self._afresh()
        return self._begin(understood, now)

    def carry_on(self, now: float) -> Step:
        """Goes on with the command that a request or a takeover broke off, and those after it."""
        pending = self.lessons.pending
        if self.hindrance or pending is None:
            return self._refuse(self.hindrance or "there is no command to carry on with")
        if self.alarm:
            self.alarm.excuse()
        steps: list[Instruction] = []
        # Another model may have come since, so each step is encoded again.
        for text in [pending.task, *(later.task for later in self._later)]:
            if isinstance(understood := self.understand(text), Refusal):
                return self._begin(understood, now)
            steps += understood
        return self._begin(steps, now)

    def cancel(self, detail: str, outcome: Outcome = Outcome.INTERRUPTED) -> Step:
        """Stops the robot, and drops the command."""
        return self._halt(Event.END, outcome, detail)

    def confirm(self) -> float:
        """Takes the operator's word that the last run went well. Returns the new threshold."""
        if not (self.alarm and self._confirmable):
            raise LcilError("there is no finished run to confirm")
        self._confirmable = False
        self.alarm.confirm()
        return self.alarm.threshold

    def swap(self, policy: Policy, alarm: Alarm) -> bool:
        """Takes another model, unless a command is running."""
        if self.mode is Mode.RUNNING:
            return False
        self.policy, self.alarm, self._confirmable = policy, alarm, False
        return True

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
        detail = "" if self.mode is Mode.TELEOP else "a human took over"
        if not self._apply(Event.HUMAN):
            return Step(self.mode)
        if took_over:
            self._break_off(now, asked=False)
        if wanted.any() and self.lessons.human_moves(now):
            detail = "a human shows the command"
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
        return Step(self.mode, send, Outcome.INTERRUPTED if took_over else None, detail)

    def tick(self, frame: Frame | SensorError, now: float) -> Step:
        self._output.begin_tick(now - self._last_tick)
        self._last_tick = now
        patience = CONNECTING_S if isinstance(frame, SensorError) else -np.inf
        self._connecting_until = min(self._connecting_until, now + patience)
        if self.mode is not Mode.RUNNING:
            return self._follow_human(now)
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

    def _afresh(self) -> None:
        self._progress = 0 * self._progress
        if self.alarm:
            self.alarm.reset()

    def _begin(self, understood: Understood, now: float) -> Step:
        self.lessons.close(Ending.PARTIAL)
        self._confirmable, self._later = False, []
        if isinstance(understood, Refusal):
            if not understood.untaught:
                return self.cancel(understood.reason, Outcome.REFUSED)
            self.command, self.instruction = understood.untaught, None
            return self._ask(Request(self.command, understood.reason), now)
        if not understood:
            return self.cancel("stopped", Outcome.DONE)
        assert self.policy is not None
        send = self._output.stop() if self.mode is Mode.RUNNING else {}
        self.instruction, *self._later = understood
        self.command, self._started = self.instruction.text, now
        self.policy.start(self.instruction, self._progress.tolist())
        self._apply(Event.COMMAND)
        steps = ", then ".join(f"'{step.task}'" for step in understood)
        return Step(self.mode, send, detail=f"started {steps}")

    def _follow_policy(self, frame: Frame, now: float) -> Step:
        assert self.policy is not None and self.instruction is not None
        self._progress += progress_steps(self.held)
        prediction = self.policy.predict(frame, self.held)
        if not np.isfinite([*prediction.action, *prediction.doubts.values()]).all():
            return self.cancel("the policy gave a value that is not finite", Outcome.FAULT)
        doubt = self.alarm.update(prediction.doubts, prediction.done) if self.alarm else None
        levels = (doubt.score, doubt.threshold) if doubt else ()
        if doubt and doubt.score > doubt.threshold:
            reason = REASONS[max(doubt.parts, key=doubt.parts.__getitem__)]
            step = self._ask(Request(self.command, reason, *levels), now)
        elif prediction.done and self._later:
            self._afresh()
            step = self._begin(self._later, now)
        elif prediction.done:
            step, self._confirmable = self.cancel("done", Outcome.DONE), True
        elif now - self._started > self.instruction.time_limit_s:
            reason = "no progress: this is taking far longer than it was ever shown to"
            step = self._ask(Request(self.command, reason, *levels), now)
        else:
            self.held_by = Driver.POLICY
            send = {
                group: self._output.drive(group, prediction.action[part])
                for group, part in self._slices.items()
            }
            step = Step(self.mode, send)
        return replace(step, uncertainty=doubt)

    def _follow_human(self, now: float) -> Step:
        send, detail = self._output.repeat_stops(list(self._slices)), ""
        if self.held.any():
            self.lessons.human_moves(now)
            self._progress = self._progress + progress_steps(self.held)
        for group, last in list(self._driving.items()):
            forwarded = self.robot.actions[group].teleop_topic is not None
            if not self._is_fresh(group, last, now):
                del self._driving[group]
                self._output.observe(group, np.zeros_like(last.wanted))
                send |= self._output.stop([group] if forwarded else [])
            elif forwarded:
                send[group] = self._output.drive(group, last.wanted)
        if self.mode is Mode.TELEOP and not self._driving:
            self._apply(Event.RELEASE)
            if self.lessons.waiting:
                self._apply(Event.DOUBT)
            self.held_by, detail = Driver.NOBODY, "the human let go"
        if self.lessons.expire(now):
            detail = "the demonstration is over"
        if not self.lessons.pending:
            self.command, self.instruction = "", None
        return Step(self.mode, send, detail=detail)

    def _is_fresh(self, group: str, given: _Input, now: float) -> bool:
        return 0 <= now - given.time <= self.robot.actions[group].teleop_timeout_s

    def _refuse(self, detail: str) -> Step:
        return Step(self.mode, outcome=Outcome.REFUSED, detail=detail)

    def _ask(self, request: Request, now: float) -> Step:
        step = self._halt(Event.DOUBT, Outcome.ASKED, request.reason)
        self._break_off(now, asked=True)
        return replace(step, request=request)

    def _break_off(self, now: float, asked: bool) -> None:
        task = self.instruction.task if self.instruction else self.command
        self.lessons.expect(Pending(self.command, task, tuple(self._progress), asked, now))

    def _halt(self, event: Event, outcome: Outcome, detail: str) -> Step:
        self._apply(event)
        self._driving.clear()
        self.lessons.close(Ending.INTERRUPTED)
        self.held_by = Driver.NOBODY
        if event is not Event.DOUBT:
            self.command, self.instruction = "", None
        return Step(self.mode, self._output.stop(), outcome, detail)

    def _apply(self, event: Event) -> bool:
        """Follows the transition table, and says whether the event was allowed."""
        allowed = event in TRANSITIONS[self.mode]
        self.mode = TRANSITIONS[self.mode].get(event, self.mode)
        return allowed
