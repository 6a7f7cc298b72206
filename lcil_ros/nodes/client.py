"""An operator's side of the ROS graph, for the command line, the demo and Python programs."""

import math
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import Any

import rclpy
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger

from lcil_ros.action import Execute
from lcil_ros.core import Outcome
from lcil_ros.errors import LcilError
from lcil_ros.msg import Learning, Status
from lcil_ros.nodes import graph
from lcil_ros.nodes.processes import checked_namespace
from lcil_ros.srv import StartDemonstration

CONNECT_S = 20.0
_REPLY_S = 30.0
_LOST_REPLY_S = 0.3
_LEARN_S = 600.0


class Operator:
    """Every call blocks. `check` is called while waiting, and may raise to end the wait."""

    def __init__(self, namespace: str = "", check: Callable[[], None] = lambda: None) -> None:
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node(
            f"lcil_operator_{os.getpid()}",
            namespace=checked_namespace(namespace),
            context=self._context,
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self.check = check
        self._clients: dict[str, Any] = {}
        self._execute = ActionClient(self.node, Execute, graph.EXECUTE)
        self.statuses = self.listen(Status, graph.STATUS, graph.EVERY_LATCHED)
        # Apart from `statuses`, which callers may clear.
        self._greetings = self.listen(Status, graph.STATUS, graph.LATCHED)
        self.learning = self.listen(Learning, graph.LEARNING, graph.LATCHED)

    def __enter__(self) -> "Operator":
        return self

    def __exit__(self, *_: object) -> None:
        self._execute.destroy()
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.try_shutdown()

    @property
    def status(self) -> Any:
        """The latest lcil_ros/msg/Status, once there is one."""
        self.wait(lambda: self.statuses, "the control node; is lcil run going?", CONNECT_S)
        return self.statuses[-1]

    @property
    def console_url(self) -> str:
        """Without its token."""
        heard = self.listen(String, graph.CONSOLE, graph.LATCHED)
        self.wait(lambda: heard, "the console node", CONNECT_S)
        return str(heard[-1].data)

    def listen(self, kind: Any, topic: str, qos: Any = 100) -> list[Any]:
        """A list that grows by each message on the topic, during any wait."""
        heard: list[Any] = []
        self.node.create_subscription(kind, topic, lambda message: heard.append(message), qos)
        return heard

    def pause(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=left)

    def wait(self, happened: Callable[[], object], what: str, timeout_s: float = _REPLY_S) -> None:
        until = time.monotonic() + timeout_s
        while not happened():
            self.check()
            if time.monotonic() > until:
                raise LcilError(f"waited {timeout_s:g} s in vain for {what}")
            self._executor.spin_once(timeout_sec=0.02)

    def request(self, kind: Any, service: str, **fields: Any) -> Any:
        """Calls a service, and returns its reply."""
        client = self._client(kind, service)
        self.wait(client.service_is_ready, f"{service}; is lcil run going?", CONNECT_S)
        return self._result(client.call_async(kind.Request(**fields)), f"a reply from {service}")

    def call(self, kind: Any, service: str, **fields: Any) -> str:
        """Calls a service that replies with success and a message. A refusal is raised."""
        reply = self.request(kind, service, **fields)
        if not reply.success:
            raise LcilError(reply.message)
        return str(reply.message)

    def execute(self, text: str) -> tuple[Outcome, str]:
        """Follows a command to its end. If the wait is broken off, the command is cancelled."""
        self.wait(self._execute.server_is_ready, "the control node; is lcil run going?", CONNECT_S)
        # A node that has not yet found us would run the command, but lose its reply.
        self.wait(lambda: self._greetings, "the control node; is lcil run going?", CONNECT_S)
        sent = self._execute.send_goal_async(Execute.Goal(command=text))
        try:
            ended = self._result(
                sent, "the command to be taken; is lcil run going?"
            ).get_result_async()
            self.wait(lambda: ended.done() or not self._execute.server_is_ready(), "", math.inf)
            result = self._result(ended, "the control node, which has gone away", 1.0).result
        except KeyboardInterrupt:
            if sent.done():
                self._result(sent.result().cancel_goal_async(), "the cancel")
            else:
                self._cancel_unanswered(sent)
            raise
        return Outcome(result.outcome), result.message

    def meet_recorder(
        self, start: str = graph.START_DEMONSTRATION, finish: str = graph.FINISH_DEMONSTRATION
    ) -> None:
        """Waits until the recorder has found our clients: until then DDS would drop its reply.

        It learns of our readers in order, so a message to one made after those shows that it has.
        """
        if start in self._clients:
            return
        self._client(StartDemonstration, start)
        self._client(SetBool, finish)
        heard: list[Any] = []
        latest = self.node.create_subscription(
            String, graph.ROBOT, lambda one: heard.append(one), graph.LATCHED
        )
        try:
            self.wait(lambda: heard, "the recorder; is lcil run going?", CONNECT_S)
        finally:
            self.node.destroy_subscription(latest)

    def start_demonstration(self, sentences: Sequence[str]) -> str:
        self.meet_recorder()
        return self.call(
            StartDemonstration, graph.START_DEMONSTRATION, command="\n".join(sentences)
        )

    @property
    def recorder_is_running(self) -> bool:
        """Known once a demonstration has been started."""
        return bool(self._clients[graph.START_DEMONSTRATION].service_is_ready())

    def finish_demonstration(self, keep: bool) -> str:
        return self.call(SetBool, graph.FINISH_DEMONSTRATION, data=keep)

    def wait_until_learned(self, earlier_model: str) -> str:
        """Waits until every episode kept so far is learned, in a model other than that one."""
        self.pause(0.3)
        heard = len(self.learning)

        def ended() -> bool:
            latest = self.learning[-1] if len(self.learning) > heard else None
            if latest and latest.state == "failed":
                raise LcilError(latest.detail)
            return bool(
                latest
                and latest.model not in ("", earlier_model)
                and latest.state == "idle"
                and _is_same_model(latest.model, self.status.model)
            )

        self.wait(ended, "the learner", _LEARN_S)
        return str(self.learning[-1].detail)

    def _client(self, kind: Any, service: str) -> Any:
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, service)
        return self._clients[service]

    def _cancel_unanswered(self, sent: Any) -> None:
        """The goal may be running although its reply was lost."""
        with suppress(LcilError):
            self.wait(sent.done, "the goal", _LOST_REPLY_S)
        self.call(Trigger, graph.CANCEL)

    def _result(self, future: Any, what: str, timeout_s: float = _REPLY_S) -> Any:
        self.wait(future.done, what, timeout_s)
        return future.result()


def _is_same_model(learned: str, in_use: str) -> bool:
    """The learner's data folder may be another one, on another machine."""
    return PurePath(learned).parts[-2:] == PurePath(in_use).parts[-2:]
