"""The control node: the only one that moves the robot."""

import gc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
from pydantic import ValidationError
from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from std_msgs.msg import String
from std_srvs.srv import Trigger

from lcil_ros.control.asking import AskingSettings
from lcil_ros.control.controller import Controller
from lcil_ros.control.loop import ControlLoop
from lcil_ros.core import CANCELLED, Mode, Outcome, Step
from lcil_ros.documents import explain
from lcil_ros.errors import InputError, LcilError
from lcil_ros.nodes import graph
from lcil_ros.nodes.commands import Answer, Commands
from lcil_ros.nodes.goals import Goals
from lcil_ros.nodes.places import GoalTopics, PlanReports
from lcil_ros.nodes.reports import Reports
from lcil_ros.nodes.robot_link import RobotLink
from lcil_ros.nodes.runtime import declare, run_node, seconds, steady_clock
from lcil_ros.nodes.working import WorkingReports
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.robot_file import load_robot

if TYPE_CHECKING:
    from lcil_ros.nodes.models import Models

_MODEL_POLL_S = 0.1
SUCCESS, FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE


class ControlNode(LifecycleNode):
    """Configuring reads the robot file and the model. Only an active node listens and sends."""

    def __init__(self) -> None:
        super().__init__("lcil_control")
        declare(self, "robot", "", "A robot file, or the name of one in config/")
        declare(self, "model", "", "A model folder; without one the robot can only be driven")
        declare(self, "data", "lcil_data", "Where the learner keeps its models")
        declare(self, "device", "auto", "auto, cpu or cuda")
        autostart = declare(self, "autostart", True, "Configure and activate at once")
        for name, field in AskingSettings.model_fields.items():
            declare(self, name, field.default, field.description or "", dynamic_typing=True)
        self._asking = self._asking_settings({})
        self.add_on_set_parameters_callback(self._on_parameters)
        self._link: RobotLink | None = None
        self._models: Models | None = None
        self._problem: LcilError | None = None
        self._stopped = False
        self._reports = Reports(self)
        self._plans, self._goal_topics = PlanReports(self), GoalTopics(self, self._order)
        self._working = WorkingReports(self)
        self._goals = Goals(self, self._order, lambda: self._cancel(CANCELLED))
        for name, answer in {
            graph.STOP: self._stop,
            graph.RESUME: self._resume,
            graph.CARRY_ON: self._carry_on,
            graph.CANCEL: lambda: self._cancel(CANCELLED),
            graph.CONFIRM: self._confirm,
        }.items():
            self.create_service(Trigger, name, partial(_reply, answer))
        self.create_timer(_MODEL_POLL_S, self._refresh_model, clock=steady_clock())
        self.create_timer(1.0, self._diagnose, clock=steady_clock())
        if autostart and (
            self.trigger_configure() != SUCCESS or self.trigger_activate() != SUCCESS
        ):
            raise self._problem or LcilError("the control node did not start")

    def _LifecycleNodeMixin__change_state(self, transition_id: int) -> Any:
        """On Jazzy a request for an impossible transition would end the node. Kilted refuses it."""
        try:
            return super()._LifecycleNodeMixin__change_state(transition_id)
        except RuntimeError as error:
            self.get_logger().error(str(error))
            return TransitionCallbackReturn.ERROR

    def on_configure(self, state: Any) -> Any:
        try:
            types = MessageTypes()
            self._controller = Controller(load_robot(self.get_parameter("robot").value, types))
            self._loop = ControlLoop(self._controller, types)
            self._models, self._reports.model, self._reports.taught = None, "", []
            if model := self.get_parameter("model").value:
                self._load(model)
            for seen in self._controller.robot.observations.values():
                graph.message_class(seen.type)
            self._link = RobotLink(self, self._loop, types, self._report)
            self._commands = Commands(self, self._controller, self._models, self._link.act)
        except Exception as error:
            # rclpy would swallow it without a word.
            self._problem = error if isinstance(error, LcilError) else LcilError(repr(error))
            if not self.get_parameter("autostart").value or self.executor:
                self.get_logger().error(str(self._problem))
            return FAILURE
        # A full collection would otherwise walk all of PyTorch's objects in mid-run.
        gc.freeze()
        return SUCCESS

    def on_activate(self, state: Any) -> Any:
        assert self._link is not None
        self._link.open()
        self._sentences = self.create_subscription(
            String, graph.COMMAND, lambda message: self._order(message.data), 10
        )
        if self._stopped:
            self._controller.stop()
        self._reports.status(self._controller.mode, "ready")
        return SUCCESS

    def on_deactivate(self, state: Any) -> Any:
        self.close("the control node was deactivated")
        return SUCCESS

    def on_cleanup(self, state: Any) -> Any:
        self.close()
        if self._link:
            self._commands.close()
            self._link.destroy()
        self._link = None
        return SUCCESS

    on_shutdown = on_error = on_cleanup

    def close(self, reason: str = "the control node was shut down") -> None:
        if link := self._active_link():
            link.close(reason)
            self.destroy_subscription(self._sentences)
            self._reports.status(Mode.STOPPED, reason)

    def _load(self, path_or_name: str) -> None:
        # Without a model, PyTorch is never imported.
        from lcil_ros.nodes.models import Models

        data, device = (self.get_parameter(name).value for name in ("data", "device"))
        self._models = Models(
            self._controller,
            Path(data),
            path_or_name,
            device,
            self._asking,
            self._goal_topics.given,
        )
        self._describe_model(self._models)

    def _describe_model(self, models: "Models") -> None:
        self._reports.model = str(models.in_use.folder)
        parts = models.in_use.policy.parts
        self._reports.taught = parts.contents.taught
        self._plans.describe(parts.places)

    def _refresh_model(self) -> None:
        if not (self._models and self._active_link()):
            return
        try:
            if self._models.refresh(self._asking):
                self._describe_model(self._models)
                detail = f"now using the model {self._models.in_use.folder.name}"
                self._report(Step(self._controller.mode, detail=detail))
        except Exception as error:
            self.get_logger().error(f"the model stays as it is: {error}", throttle_duration_sec=10)

    def _active_link(self) -> RobotLink | None:
        return self._link if self._link and self._link.is_open else None

    def _order(self, text: str, answer: Answer = lambda _: None) -> None:
        if self._active_link():
            self._commands.give(text, answer)
        else:
            answer(Step(Mode.STOPPED, outcome=Outcome.REFUSED, detail="the node is not active"))

    def _cancel(self, detail: str) -> str:
        if link := self._active_link():
            link.act(self._controller.cancel(detail))
        return detail

    def _report(self, step: Step) -> None:
        self._goals.follow(step)
        self._commands.follow(step)
        self._plans.follow(step)
        self._working.follow(step)
        self._reports.step(step, self._controller)

    def _diagnose(self) -> None:
        if link := self._active_link():
            self._reports.diagnose(self._loop, link.counts)

    def _stop(self) -> str:
        self._stopped = True
        if link := self._active_link():
            link.act(self._controller.stop())
        return "stopped until lcil/resume is called"

    def _resume(self) -> str:
        self._stopped = False
        if self._link:
            step = self._controller.resume()
            if self._link.is_open:
                self._link.act(step)
        return "resumed; nothing moves until the next command"

    def _carry_on(self) -> str:
        if not (link := self._active_link()):
            raise LcilError("the node is not active")
        link.act(step := self._controller.carry_on(seconds(self)))
        if step.outcome is not None:
            raise LcilError(step.detail)
        return "carrying on"

    def _confirm(self) -> str:
        if not self._models:
            raise LcilError("no model is loaded")
        return f"confirmed; the threshold is now {self._models.confirm():.3f}"

    def _asking_settings(self, changes: dict[str, Any]) -> AskingSettings:
        values = {name: self.get_parameter(name).value for name in AskingSettings.model_fields}
        try:
            return AskingSettings(**values | {k: v for k, v in changes.items() if k in values})
        except ValidationError as error:
            raise InputError(f"parameter {explain(error)}") from None

    def _on_parameters(self, parameters: list[Any]) -> Any:
        changes = {parameter.name: parameter.value for parameter in parameters}
        if self._link and (fixed := changes.keys() & {"robot", "model", "data", "device"}):
            reason = f"{', '.join(fixed)} can change only while the node is unconfigured"
            return SetParametersResult(successful=False, reason=reason)
        try:
            self._asking = self._asking_settings(changes)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        for alarm in self._controller.alarms.values() if self._link else ():
            alarm.configure(self._asking)
        return SetParametersResult(successful=True)


def _reply(answer: Callable[[], str], _: Any, reply: Any) -> Any:
    try:
        reply.success, reply.message = True, answer()
    except (LcilError, OSError) as error:
        reply.success, reply.message = False, str(error)
    return reply


def main() -> None:
    cv2.setNumThreads(0)
    run_node(ControlNode)


if __name__ == "__main__":
    main()
