"""The console node: serves the operator's page. To the robot it is a client like any other."""

import asyncio
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import cv2
from rclpy.node import Node
from std_msgs.msg import Float64MultiArray, String

from lcil_ros.console.access import Access
from lcil_ros.console.board import Board
from lcil_ros.console.pictures import Feed
from lcil_ros.console.server import Server, listening_socket, tls_context
from lcil_ros.console.wheel import Wheel
from lcil_ros.errors import LcilError
from lcil_ros.nodes import graph
from lcil_ros.nodes.console_calls import ConsoleCalls
from lcil_ros.nodes.console_news import ConsoleNews
from lcil_ros.nodes.runtime import declare, run_node, steady_clock
from lcil_ros.nodes.subscriptions import RawSubscriptions
from lcil_ros.robot.commands import JOG_TOPIC
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.robot_file import load_robot
from lcil_ros.robot.spec import Robot

_LOOK_S = 0.25
_NODES = {"control": graph.STOP, "recorder": graph.START_DEMONSTRATION, "learner": graph.ROLL_BACK}


class ConsoleNode(Node):
    """ROS has the main thread and the web server another, to which `_later` hands all work."""

    def __init__(self) -> None:
        super().__init__("lcil_console")
        declared, types = partial(declare, self, read_only=True), MessageTypes()
        robot = load_robot(declared("robot", "", "A robot file, or a name in config/"), types)
        data = Path(declared("data", "lcil_data", "Where episodes are kept")).expanduser()
        access = Access.to(
            declared("console_address", "127.0.0.1", "Any other than loopback needs a token"),
            declared("host_names", "", "Further names of this machine, between spaces").split(),
        )
        certificate = declared("certificate", "", "A PEM file, to serve HTTPS")
        key = declared("key", "", "The certificate's key, if that is in another file")
        tls = tls_context(certificate, key) if certificate else None
        port = declared("console_port", 0, "0 is the first free one from 8642")
        listener = listening_socket(access.address, port)

        self._loop, self._board = asyncio.new_event_loop(), Board()
        self._board.post("robot", _described(robot))
        self._jog = self.create_publisher(Float64MultiArray, JOG_TOPIC, 10)
        wheel = Wheel(len(robot.action_fields), self._send_shares)
        cameras = {name: seen for name, seen in robot.observations.items() if seen.is_camera}
        feeds = {name: Feed(seen, types) for name, seen in cameras.items()}
        subscriptions = RawSubscriptions(self)
        for name, seen in cameras.items():
            subscriptions.add(seen.topic, seen.type, partial(self._later, feeds[name].push), 1)
        self._calls = ConsoleCalls(self, data.resolve(), lambda: news.episodes_changed())
        news = ConsoleNews(self, self._later, self._board, wheel, feeds)
        self.create_timer(_LOOK_S, self._look, clock=steady_clock())

        server = Server(access, self._board, wheel, feeds, self._calls.by_name)
        self._serving = self._loop.create_task(server.serve(listener, tls))
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()
        url = access.url(listener.getsockname()[1], tls is not None)
        self.create_publisher(String, graph.CONSOLE, graph.LATCHED).publish(String(data=url))
        # Not through the logger, which would publish the token on /rosout.
        print(f"The console is at {url}{access.fragment}", file=sys.stderr, flush=True)

    def close(self) -> None:
        self._later(self._serving.cancel)
        self._thread.join()
        self._calls.close()

    def _serve(self) -> None:
        with suppress(asyncio.CancelledError):
            self._loop.run_until_complete(self._serving)
        for task in (left := asyncio.all_tasks(self._loop)):
            task.cancel()
        if left:
            self._loop.run_until_complete(asyncio.wait(left))

    def _later(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._loop.call_soon_threadsafe(function, *arguments)

    def _send_shares(self, shares: Sequence[float]) -> None:
        self._jog.publish(Float64MultiArray(data=shares))

    def _look(self) -> None:
        if self._serving.done() and not self._serving.cancelled():
            raise LcilError(f"the console's server failed: {self._serving.exception()!r}")
        running = {name: self._calls.is_ready(service) for name, service in _NODES.items()}
        self._later(self._board.post, "running", running)


def _described(robot: Robot) -> dict[str, Any]:
    return {
        "name": robot.name,
        "cameras": [name for name, seen in robot.observations.items() if seen.is_camera],
        "fields": [
            {"group": group, "name": name, "joint": robot.actions[group].is_joints}
            for group, name in robot.action_fields
        ],
    }


def main() -> None:
    cv2.setNumThreads(0)
    run_node(ConsoleNode)


if __name__ == "__main__":
    main()
