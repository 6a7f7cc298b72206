"""The lcil/execute action: a command with feedback, cancel and a result."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.task import Future

from lcil_ros.action import Execute
from lcil_ros.core import CANCELLED, Outcome, Step
from lcil_ros.nodes import graph
from lcil_ros.nodes.commands import Answer


class Goals:
    """`order` gives a command; `cancel` ends the one that runs."""

    def __init__(
        self, node: Any, order: Callable[[str, Answer], None], cancel: Callable[[], object]
    ) -> None:
        self._node, self._order, self._cancel = node, order, cancel
        self._goal: Any = None
        self._ending: Any = None
        # It may still be being read.
        self._newest: Any = None
        self._started = 0.0
        self._server = ActionServer(
            node, Execute, graph.EXECUTE, self._execute, cancel_callback=self._on_cancel
        )

    def follow(self, step: Step) -> None:
        """Passes a step on to the goal that is running, if there is one."""
        if self._goal is None:
            return
        # A refusal is the answer to some other command.
        if step.outcome not in (None, Outcome.REFUSED):
            self._goal = None
            self._ending.set_result(step)
        elif doubt := step.uncertainty:
            elapsed = time.monotonic() - self._started
            self._goal.publish_feedback(
                Execute.Feedback(elapsed_s=elapsed, score=doubt.score, threshold=doubt.threshold)
            )

    async def _execute(self, goal: Any) -> Any:
        if goal.is_cancel_requested:
            goal.canceled()
            return Execute.Result(outcome=Outcome.INTERRUPTED.value, message=CANCELLED)
        ending = Future(executor=self._node.executor)

        def answer(first: Step) -> None:
            if first.outcome is None:
                self._goal, self._ending, self._started = goal, ending, time.monotonic()
            else:
                ending.set_result(first)

        self._newest = goal
        self._order(goal.request.command, answer)
        step = await ending
        if self._newest is goal:
            self._newest = None
        assert step.outcome is not None
        if goal.is_cancel_requested:
            goal.canceled()
        elif step.outcome is Outcome.DONE:
            goal.succeed()
        else:
            goal.abort()
        return Execute.Result(outcome=step.outcome.value, message=step.detail)

    def _on_cancel(self, goal: Any) -> Any:
        if goal is self._goal or goal is self._newest:
            self._cancel()
        return CancelResponse.ACCEPT
