"""The control node: the only one that moves the robot."""

import gc
from typing import Any

import cv2
from pydantic import ValidationError
from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from std_msgs.msg import String
from std_srvs.srv import Trigger

from lcil_ros.control.asking import Alarm, AskingSettings
from lcil_ros.control.controller import Controller
from lcil_ros.control.loop import ControlLoop
from lcil_ros.core import Mode, Outcome, Step
from lcil_ros.errors import InputError, LcilError
from lcil_ros.language.words import checked_sentence, is_stop
from lcil_ros.nodes import graph
from lcil_ros.nodes.goals import Goals
from lcil_ros.nodes.reports import Reports
from lcil_ros.nodes.robot_link import RobotLink
from lcil_ros.nodes.runtime import declare, run_node, seconds
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.robot_file import explain, load_robot

SUCCESS, FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE


class ControlNode(LifecycleNode):
    """Configuring reads the robot file and the model. Only an active node listens and sends."""

    def __init__(self) -> None:
        super().__init__("lcil_control")
        declare(self, "robot", "", "A robot file, or the name of one in config/")
        declare(self, "model", "", "A model folder; without one the robot can only be driven")
        declare(self, "device", "auto", "auto, cpu or cuda")
        autostart = declare(self, "autostart", True, "Configure and activate at once")
        for name, field in AskingSettings.model_fields.items():
            declare(self, name, field.default, field.description or "", dynamic_typing=True)
        self._asking = self._asking_settings({})
        self.add_on_set_parameters_callback(self._on_parameters)
        self._link: RobotLink | None = None
        self._problem: LcilError | None = None
        self._stopped = False
        self._reports = Reports(self)
        self._goals = Goals(self, self._order, lambda: self._cancel("cancelled"))
        self.create_service(Trigger, graph.STOP, self._on_stop)
        self.create_service(Trigger, graph.RESUME, self._on_resume)
        self.create_timer(1.0, self._diagnose)
        if autostart and (
            self.trigger_configure() != SUCCESS or self.trigger_activate() != SUCCESS
        ):
            raise self._problem or LcilError("the control node did not start")

    def on_configure(self, state: Any) -> Any:
        try:
            types = MessageTypes()
            self._controller = Controller(load_robot(self.get_parameter("robot").value, types))
            self._loop = ControlLoop(self._controller, types)
            self._reports.model, self._reports.taught = "", []
            if model := self.get_parameter("model").value:
                self._load(model)
            for seen in self._controller.robot.observations.values():
                graph.message_class(seen.type)
            self._link = RobotLink(self, self._loop, types, self._report)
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
        self._commands = self.create_subscription(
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
            self._link.destroy()
        self._link = None
        return SUCCESS

    on_shutdown = on_error = on_cleanup

    def close(self, reason: str = "the control node was shut down") -> None:
        if link := self._active_link():
            link.close(reason)
            self.destroy_subscription(self._commands)
            self._reports.status(Mode.STOPPED, reason)

    def _load(self, path_or_name: str) -> None:
        import torch

        from lcil_ros.policies.device import pick_device
        from lcil_ros.policies.imitation import ImitationPolicy
        from lcil_ros.policies.model import find_model, load_model

        # One small frame at a time gains nothing from threads, and they would wait on each other.
        torch.set_num_threads(1)
        model = load_model(path_or_name, pick_device(self.get_parameter("device").value))
        model.check_fits(self._controller.robot)
        self._controller.policy = ImitationPolicy(model)
        self._controller.alarm = Alarm(model.calibration, self._asking)
        self._reports.model = str(find_model(path_or_name))
        self._reports.taught = [task.sentences[0] for task in model.manifest.tasks]

    def _active_link(self) -> RobotLink | None:
        return self._link if self._link and self._link.is_open else None

    def _order(self, text: str) -> Step:
        """Whatever comes of the new command, the one before it ends."""
        if not (link := self._active_link()):
            return Step(Mode.STOPPED, outcome=Outcome.REFUSED, detail="the node is not active")
        if is_stop(text):
            self._cancel("told to stop")
            return Step(self._controller.mode, outcome=Outcome.DONE, detail="stopped")
        if self._controller.mode is Mode.RUNNING:
            self._cancel("a newer command came")
        try:
            step = self._controller.order(checked_sentence(text), seconds(self))
        except InputError as error:
            step = Step(self._controller.mode, outcome=Outcome.REFUSED, detail=str(error))
        link.act(step)
        return step

    def _cancel(self, detail: str) -> None:
        if link := self._active_link():
            link.act(self._controller.cancel(detail))

    def _report(self, step: Step) -> None:
        self._goals.follow(step)
        self._reports.step(step, self._controller)

    def _diagnose(self) -> None:
        if link := self._active_link():
            self._reports.diagnose(self._loop, link.counts)

    def _on_stop(self, _: Any, reply: Any) -> Any:
        self._stopped = True
        if link := self._active_link():
            link.act(self._controller.stop())
        reply.success, reply.message = True, "stopped until lcil/resume is called"
        return reply

    def _on_resume(self, _: Any, reply: Any) -> Any:
        self._stopped = False
        if self._link:
            step = self._controller.resume()
            if self._link.is_open:
                self._link.act(step)
        reply.success, reply.message = True, "resumed; nothing moves until the next command"
        return reply

    def _asking_settings(self, changes: dict[str, Any]) -> AskingSettings:
        values = {name: self.get_parameter(name).value for name in AskingSettings.model_fields}
        try:
            return AskingSettings(**values | {k: v for k, v in changes.items() if k in values})
        except ValidationError as error:
            raise InputError(f"parameter {explain(error)}") from None

    def _on_parameters(self, parameters: list[Any]) -> Any:
        changes = {parameter.name: parameter.value for parameter in parameters}
        if self._link and (fixed := changes.keys() & {"robot", "model", "device"}):
            reason = f"{', '.join(fixed)} can change only while the node is unconfigured"
            return SetParametersResult(successful=False, reason=reason)
        try:
            self._asking = self._asking_settings(changes)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if self._link and self._controller.alarm:
            self._controller.alarm.configure(self._asking)
        return SetParametersResult(successful=True)


def main() -> None:
    cv2.setNumThreads(0)
    run_node(ControlNode)


if __name__ == "__main__":
    main()
