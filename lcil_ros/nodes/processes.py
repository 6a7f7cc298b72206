"""Starts the nodes as processes where there is no `ros2 launch`. This needs no ROS itself."""

import hashlib
import json
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from lcil_ros.errors import InputError, LcilError
from lcil_ros.nodes.lineup import ALL, OPTIONAL, RESPAWN_DELAY_S, RESPAWNED, dds_profile, nodes_for

# A node ends by itself when the process named here does, even by kill -9.
PARENT_VARIABLE = "LCIL_PARENT_PID"
# A folder in which the nodes of one group note what they have complained of.
_COMPLAINTS_VARIABLE = "LCIL_COMPLAINTS"
_EXIT_WAIT_S = 15.0


def require_ros() -> None:
    if find_spec("rclpy") is None:
        raise LcilError(
            "this needs ROS 2: source a workspace that has lcil_ros or, on Linux x86-64 without "
            'ROS, run pip install ".[ros]" in a clone'
        )
    if find_spec("lcil_ros.msg") is None:
        raise LcilError(
            "the messages of lcil_ros were not built: with ROS, run colcon build and source the "
            "workspace; without it, install a C++ compiler and run pip install again"
        )


def is_news(complaint: str) -> bool:
    """False if another node of this group has made it. Several read the same files."""
    if folder := os.environ.get(_COMPLAINTS_VARIABLE):
        name = hashlib.sha256(complaint.encode(errors="replace")).hexdigest()
        try:
            Path(folder, name).touch(exist_ok=False)
        except OSError as error:
            return not isinstance(error, FileExistsError)
    return True


def ros_arguments(parameters: Mapping[str, Any], namespace: str = "") -> list[str]:
    """JSON is YAML too, and its quotes keep a path such as `007` or `a: b` a string."""
    arguments = ["--ros-args"]
    for name, value in parameters.items():
        arguments += ["-p", f"{name}:={json.dumps(value, default=str, ensure_ascii=False)}"]
    return arguments + (["-r", f"__ns:={checked_namespace(namespace)}"] if namespace else [])


def checked_namespace(namespace: str) -> str:
    if not re.fullmatch(r"/?([A-Za-z_]\w*(/|$))*", namespace, re.ASCII):
        raise InputError(f"'{namespace}' is not a ROS namespace; write one like /robot_1")
    return "/" + namespace.strip("/")


class NodeProcesses:
    """A group of nodes that end together, in the order in which they were started."""

    def __init__(
        self, namespace: str = "", extra: Sequence[str] = (), log: IO[Any] | None = None
    ) -> None:
        require_ros()
        self._namespace, self._extra, self._log = namespace, extra, log
        self._parameters: dict[str, dict[str, Any]] = {}
        self._down_since: dict[str, float] = {}
        self._complaints = TemporaryDirectory(prefix="lcil-nodes-")
        self.running: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> "NodeProcesses":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(*self.running)
        self._complaints.cleanup()

    def start(self, node: str, **parameters: Any) -> None:
        self._parameters[node] = parameters
        arguments = [*self._extra, *ros_arguments(parameters, self._namespace)]
        group = {PARENT_VARIABLE: str(os.getpid()), _COMPLAINTS_VARIABLE: self._complaints.name}
        self.running[node] = subprocess.Popen(
            [sys.executable, "-m", f"lcil_ros.nodes.{node}", *arguments],
            env=os.environ | dds_profile(os.environ) | group,
            stdin=subprocess.DEVNULL,
            stdout=self._log or sys.__stderr__,
            stderr=self._log,
        )

    def start_robot(self, console: bool = False, speech: bool = False, **arguments: object) -> None:
        """Starts what bringup.launch.py does, from the same arguments."""
        for node, (names, own) in nodes_for(
            console, speech, str(arguments.get("role", ALL))
        ).items():
            given = {name: arguments[name] for name in names if arguments.get(name) is not None}
            self.start(node, **given, **own)

    def stop(self, *nodes: str) -> None:
        ending = [self.running.pop(node) for node in nodes]
        for process in ending:
            process.send_signal(signal.SIGTERM)
        for process in ending:
            try:
                process.wait(_EXIT_WAIT_S)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def ended(self) -> tuple[str, int] | None:
        """A node that has ended for good, with its exit status. Starts the others again."""
        for node, process in list(self.running.items()):
            if (status := process.poll()) is None or node in OPTIONAL:
                continue
            if node not in RESPAWNED:
                return node, status
            if (
                time.monotonic() - self._down_since.setdefault(node, time.monotonic())
                > RESPAWN_DELAY_S
            ):
                del self._down_since[node]
                self.start(node, **self._parameters[node])
        return None

    def check(self) -> None:
        if ended := self.ended():
            raise LcilError("the {} node ended with status {}".format(*ended))
