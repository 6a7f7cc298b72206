"""The control step: frame -> policy -> ask? -> who drives? -> limits."""

from dataclasses import replace

import numpy as np

from lcil_ros.control.asking import REASONS, Alarm
from lcil_ros.control.hands import Hands, Source, Wish
from lcil_ros.control.lessons import Lessons, Pending
from lcil_ros.control.modes import TRANSITIONS, Event
from lcil_ros.control.output import Output
from lcil_ros.core import (
    DONE,
    PLACES,
    SKILLS,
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
from lcil_ros.robot.commands import Course
from lcil_ros.robot.spec import Robot

# A command given just after the start waits this long for the sensors' first messages.
CONNECTING_S = 3.0
# One alarm, or one for each part of a model.
Alarms = Alarm | dict[str, Alarm]
_BUSY = {
    Mode.TELEOP: "a human is driving",
    Mode.STOPPED: "the robot is stopped; call lcil/resume first",
}


class Controller:
    """Decides every command that the robot is sent. Times are seconds on any one clock."""

    def __init__(
        self, robot: Robot, policy: Policy | None = None, alarm: Alarms | None = None
    ) -> None:
        self.robot, self.policy = robot, policy
        self._take_alarms(alarm)
        self.mode = Mode.IDLE
        self.command = ""
        self.instruction: Instruction | None = None
        self._later: list[Instruction] = []
        self.held_by = Driver.NOBODY
        self.lessons = Lessons()
        self.output = Output(robot)
        self._slices = robot.action_slices
        self.hands = Hands(robot, self.output)
        # The command in force when the latest tick came, and who gave it.
        self.followed = (self.held, self.held_by)
        self._started = 0.0
        self._progress = 0 * progress_steps(self.held)
        self._confirmable = False
        self.last_tick = -np.inf
        self._connecting_until = np.inf
        self._obstacles: dict[str, str] = {}

    @property
    def held(self) -> Array:
        """The command in force, (fields,). Where no position is commanded, the measured one."""
        return self.output.held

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

    def swap(self, policy: Policy, alarm: Alarms) -> bool:
        """Takes another model, unless a command is running."""
        if self.mode is Mode.RUNNING:
            return False
        self.policy, self._confirmable = policy, False
        self._take_alarms(alarm)
        return True

    def stop(self) -> Step:
        """Stops the robot and keeps it stopped, against teleop too, until `resume`."""
        return self._halt(Event.STOP, Outcome.INTERRUPTED, "stopped until resumed")

    def resume(self) -> Step:
        return Step(self.mode, detail="resumed") if self._apply(Event.RESUME) else Step(self.mode)

    def steer(self, group: str, wanted: Array | Course, now: float) -> Step:
        """Takes a human's command for one action group, (its fields,)."""
        course = wanted if isinstance(wanted, Course) else Course(np.zeros(1), wanted[None])
        if not np.isfinite(course.points).all():
            return self.cancel(f"the teleop input for {group} is not finite", Outcome.FAULT)
        action = self.robot.actions[group]
        how = (
            Source.TELEOP if action.teleop_topic else Source.DIRECT,
            now,
            self.mode is Mode.RUNNING,
        )
        if action.is_position:
            return self._obey(group, self.hands.hear_positions(group, course, *how))
        return self._obey(group, self.hands.hear_speeds(group, course.points[-1], *how))

    def jog(self, group: str, shares: Array | None, source: Source, now: float) -> Step:
        """Takes a human's shares of full speed, (the group's fields,), or None for letting go."""
        if shares is None:
            return Step(self.mode, self.hands.let_go(group, source))
        speeds = self.robot.actions[group].velocities(shares.clip(-1, 1))
        wish = self.hands.hear_speeds(group, speeds, source, now, self.mode is Mode.RUNNING)
        return self._obey(group, wish)

    def tick(
        self, frame: Frame | SensorError, now: float, measured: dict[str, Array] | None = None
    ) -> Step:
        """`measured` holds the positions of each group whose joint state is fresh."""
        elapsed_s, self.last_tick = now - self.last_tick, now
        self.output.begin_tick(now, elapsed_s, measured or {})
        self.followed = (self.held, self.held_by)
        patience = CONNECTING_S if isinstance(frame, SensorError) else -np.inf
        self._connecting_until = min(self._connecting_until, now + patience)
        if elapsed_s < 0 and self.mode in (Mode.RUNNING, Mode.TELEOP):
            return self.cancel("the clock jumped back", Outcome.FAULT)
        if self.mode is not Mode.RUNNING:
            return self._follow_human(now)
        if isinstance(frame, SensorError):
            if now < self._connecting_until:
                return Step(self.mode)
            return self.cancel(str(frame), Outcome.FAULT)
        if problem := self.output.problem(self._slices):
            return self.cancel(problem, Outcome.FAULT)
        try:
            return self._follow_policy(frame, now)
        except LcilError as error:
            return self.cancel(str(error), Outcome.FAULT)
        except Exception as error:
            return self.cancel(f"the policy failed: {error!r}", Outcome.FAULT)

    def _take_alarms(self, alarms: Alarms | None) -> None:
        """`alarm` is that of the latest run."""
        self.alarms = (
            dict.fromkeys([SKILLS, PLACES], alarms) if isinstance(alarms, Alarm) else alarms or {}
        )
        self.alarm = next(iter(self.alarms.values()), None)

    def _afresh(self) -> None:
        self._progress = 0 * self._progress
        for alarm in self.alarms.values():
            alarm.reset()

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
        send = self.output.stop() if self.mode is Mode.RUNNING else {}
        self.instruction, *self._later = understood
        self.command, self._started = self.instruction.text, now
        self.alarm = self.alarms.get(self.instruction.part)
        self.last_tick = min(self.last_tick, now)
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
        if prediction.plea:
            step = self._ask(Request(self.command, prediction.plea, *levels), now)
        elif doubt and doubt.score > doubt.threshold:
            reason = REASONS[max(doubt.parts, key=doubt.parts.__getitem__)]
            step = self._ask(Request(self.command, reason, *levels), now)
        elif prediction.done and self._later:
            self._afresh()
            step = self._begin(self._later, now)
        elif prediction.done:
            step, self._confirmable = self.cancel(DONE, Outcome.DONE), True
        elif now - self._started > self.instruction.time_limit_s:
            reason = "no progress: this is taking far longer than it was ever shown to"
            step = self._ask(Request(self.command, reason, *levels), now)
        else:
            self.held_by = Driver.POLICY
            send = {
                group: self.output.drives[group].drive(prediction.action[part])
                for group, part in self._slices.items()
            }
            step = Step(self.mode, send, route=prediction.route)
        return replace(step, uncertainty=doubt, procedure=prediction.procedure)

    def _obey(self, group: str, wish: Wish | None) -> Step:
        if wish is None:
            return Step(self.mode)
        problem = "" if wish.source is Source.DIRECT else self.output.problem([group])
        known, self._obstacles[group] = self._obstacles.get(group) == problem, problem
        took_over = self.mode is Mode.RUNNING
        detail = "" if self.mode is Mode.TELEOP else "a human took over"
        if problem and took_over:
            return self.cancel(problem, Outcome.FAULT)
        if problem or not self._apply(Event.HUMAN):
            return Step(self.mode, detail="" if known else problem)
        if took_over:
            self._break_off(wish.since, asked=False)
        if wish.is_motion and self.lessons.human_moves(wish.since):
            detail = "a human shows the command"
        self.held_by = Driver.HUMAN
        send = self.hands.take(group, wish, took_over)
        return Step(self.mode, send, Outcome.INTERRUPTED if took_over else None, detail)

    def _follow_human(self, now: float) -> Step:
        if problem := self.hands.problem():
            return self.cancel(problem, Outcome.FAULT)
        if self.hands.move_the_robot(now):
            self.lessons.human_moves(now)
            self._progress = self._progress + progress_steps(self.held)
        send, detail = self.hands.follow(now), ""
        if self.mode is Mode.TELEOP and not self.hands.driving:
            self._apply(Event.RELEASE)
            if self.lessons.waiting:
                self._apply(Event.DOUBT)
            self.held_by, detail = Driver.NOBODY, "the human let go"
        if self.lessons.expire(now):
            detail = "the demonstration is over"
        if not self.lessons.pending:
            self.command, self.instruction = "", None
        return Step(self.mode, send, detail=detail)

    def _refuse(self, detail: str) -> Step:
        return Step(self.mode, outcome=Outcome.REFUSED, detail=detail)

    def _ask(self, request: Request, now: float) -> Step:
        step = self._halt(Event.DOUBT, Outcome.ASKED, request.reason)
        self._break_off(now, asked=True)
        return replace(step, request=request)

    def _break_off(self, now: float, asked: bool) -> None:
        task = self.instruction.task if self.instruction else self.command
        is_trip = bool(self.instruction and self.instruction.part == PLACES)
        self.lessons.expect(Pending(self.command, task, tuple(self._progress), asked, now, is_trip))

    def _halt(self, event: Event, outcome: Outcome, detail: str) -> Step:
        self._apply(event)
        self.hands.driving.clear()
        self.lessons.close(Ending.INTERRUPTED)
        self.held_by = Driver.NOBODY
        if event is not Event.DOUBT:
            self.command, self.instruction = "", None
        return Step(self.mode, self.output.stop(), outcome, detail)

    def _apply(self, event: Event) -> bool:
        """Follows the transition table, and says whether the event was allowed."""
        allowed = event in TRANSITIONS[self.mode]
        self.mode = TRANSITIONS[self.mode].get(event, self.mode)
        return allowed
