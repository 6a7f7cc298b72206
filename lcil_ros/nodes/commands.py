"""Takes the control node's commands. Models read them in a thread, so a stop never waits."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from lcil_ros.control.controller import Controller
from lcil_ros.core import TOLD_TO_STOP, Mode, Outcome, Policy, Refusal, Step, Understood
from lcil_ros.errors import InputError, LcilError
from lcil_ros.language.answers import explanation, is_carry_on, is_stop
from lcil_ros.language.places import named_place
from lcil_ros.language.words import checked_sentence
from lcil_ros.nodes import graph
from lcil_ros.nodes.runtime import seconds
from lcil_ros.srv import NamePlace

if TYPE_CHECKING:
    from lcil_ros.nodes.models import Models

# Is called once, with the command's first step.
Answer = Callable[[Step], None]


@dataclass(frozen=True)
class _Reading:
    text: str
    answer: Answer
    policy: Policy | None
    result: "Future[Understood]"


class Commands:
    """`act` sends a step to the robot and reports it."""

    def __init__(
        self,
        node: Any,
        controller: Controller,
        models: "Models | None",
        act: Callable[[Step], None],
    ) -> None:
        self._node, self._controller, self._models, self._act = node, controller, models, act
        self._thread = ThreadPoolExecutor(1)
        self._wake = node.create_guard_condition(self._on_read)
        self._naming = node.create_client(NamePlace, graph.NAME_PLACE)
        self._reading: _Reading | None = None
        # The command that was last refused, and the part of it that "that means X" would explain.
        self._unknown: tuple[str, str] | None = None

    def give(self, text: str, answer: Answer = lambda _: None) -> None:
        """Whatever comes of the new command, the one before it ends first."""
        controller = self._controller
        if is_stop(text):
            self._act(controller.cancel(TOLD_TO_STOP))
            return answer(Step(controller.mode, outcome=Outcome.DONE, detail="stopped"))
        if controller.mode is Mode.RUNNING or self._reading:
            self._act(controller.cancel("a newer command came"))
        try:
            if is_carry_on(text) and (controller.lessons.pending or not self._knows(text)):
                return self._conclude(controller.carry_on(seconds(self._node)), answer)
            text = checked_sentence(text)
            if (name := named_place(text)) and not self._knows(text):
                return self._name_place(name, answer)
            if controller.hindrance:
                raise InputError(controller.hindrance)
            if (meant := explanation(text)) is not None and not self._knows(text):
                return self._explain(meant, answer)
        except InputError as error:
            return self._conclude(self._refusal(str(error)), answer)
        self._read(text, answer, lambda: controller.understand(text))

    def follow(self, step: Step) -> None:
        """A stop, a cancel or a human's input also ends a command that is still being read."""
        if step.outcome in (None, Outcome.REFUSED) and step.mode is not Mode.TELEOP:
            return
        reading, self._reading, self._unknown = self._reading, None, None
        if reading:
            reading.result.cancel()
            reading.answer(Step(step.mode, outcome=Outcome.INTERRUPTED, detail=step.detail))

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._node.destroy_guard_condition(self._wake)
        self._node.destroy_client(self._naming)

    def _name_place(self, name: str, answer: Answer) -> None:
        """It may come while a human drives, and leaves that and any request as they are."""
        if not self._naming.service_is_ready():
            raise InputError("the recorder is not running, so the name cannot be kept")

        def conclude(done: Any) -> None:
            reply = done.result()
            step = Step(self._controller.mode, detail=reply.message)
            self._act(step)
            answer(replace(step, outcome=Outcome.DONE if reply.success else Outcome.REFUSED))

        self._naming.call_async(NamePlace.Request(name=name)).add_done_callback(conclude)

    def _explain(self, meant: str, answer: Answer) -> None:
        if not ((models := self._models) and self._unknown):
            raise InputError("there is no refused command for that to explain")
        text, wording = self._unknown

        def explained() -> Understood:
            models.explain(wording, meant)
            return self._controller.understand(text)

        self._read(text, answer, explained)

    def _read(self, text: str, answer: Answer, work: Callable[[], Understood]) -> None:
        self._reading = _Reading(text, answer, self._controller.policy, self._thread.submit(work))
        self._reading.result.add_done_callback(lambda _: self._wake.trigger())

    def _on_read(self) -> None:
        if not ((reading := self._reading) and reading.result.done()):
            return
        self._reading, text = None, reading.text
        if error := reading.result.exception():
            reason = str(error) if isinstance(error, LcilError | OSError) else repr(error)
            return self._conclude(self._refusal(reason), reading.answer)
        if reading.policy is not self._controller.policy:
            return self.give(text, reading.answer)
        understood = reading.result.result()
        self._conclude(
            self._controller.order(text, seconds(self._node), understood), reading.answer
        )
        refused = isinstance(understood, Refusal) and (text, understood.untaught or text)
        self._unknown = refused or None

    def _conclude(self, step: Step, answer: Answer) -> None:
        self._act(step)
        answer(step)

    def _refusal(self, reason: str) -> Step:
        return Step(self._controller.mode, outcome=Outcome.REFUSED, detail=reason)

    def _knows(self, text: str) -> bool:
        return bool(self._models and self._models.in_use.policy.knows(text))
