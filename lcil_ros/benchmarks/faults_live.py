"""Times a real control node's stops: joints are being driven when their state falls silent."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from lcil_ros.nodes.client import Operator
from lcil_ros.nodes.isolation import isolate
from lcil_ros.nodes.processes import NodeProcesses

_RATE_HZ, _MAX_AGE_S = 20, 0.25
_GIVE_UP_S = 2.0
_ROBOT = f"""\
name: turntable
rate_hz: {_RATE_HZ}
observations:
  joints:
    topic: joint_states
    type: sensor_msgs/msg/JointState
    joints: [table]
    max_age_s: {_MAX_AGE_S}
actions:
  table:
    topic: commands
    type: std_msgs/msg/Float64MultiArray
    command: velocity
    teleop_topic: teleop
    limits: {{table: [-1.0, 1.0]}}
"""


def time_stops(seed: int, count: int) -> tuple[list[float], float]:
    """Seconds from the last joint state to the stop, and how many are allowed.

    For half of them, it is the joint state that brings the ticks.
    """
    isolate()
    rng, waits_s = np.random.default_rng(seed), []
    for namespace, pacing in {"/timed": "", "/paced": "paced_by: joints\n"}.items():
        with (
            TemporaryDirectory() as folder,
            Path(folder, "log").open("w") as log,
            NodeProcesses(namespace, log=log) as nodes,
            Operator(namespace, nodes.check) as operator,
        ):
            Path(folder, "robot.yaml").write_text(_ROBOT + pacing)
            nodes.start("control", robot=Path(folder, "robot.yaml"))
            table = _Turntable(operator)
            waits_s += [table.time_stop(rng.uniform(0.1, 0.3)) for _ in range(count // 2)]
    return waits_s, _MAX_AGE_S + 2 / _RATE_HZ


class _Turntable:
    def __init__(self, operator: Operator) -> None:
        self._operator, node = operator, operator.node
        self._states = node.create_publisher(JointState, "joint_states", 10)
        self._teleop = node.create_publisher(Float64MultiArray, "teleop", 10)
        node.create_subscription(Float64MultiArray, "commands", self._on_command, 10)
        node.create_timer(1 / _RATE_HZ, self._publish)
        self._reports, self._moves = True, False
        self._reported = self._stopped = 0.0

    def time_stop(self, after_s: float) -> float:
        self._reports = True
        self._operator.pause(after_s)
        self._operator.wait(lambda: self._moves, "the turntable to be driven", 60)
        self._reports, until = False, time.monotonic() + _GIVE_UP_S
        self._operator.wait(lambda: not self._moves or time.monotonic() > until, "its stop")
        return _GIVE_UP_S if self._moves else self._stopped - self._reported

    def _publish(self) -> None:
        self._teleop.publish(Float64MultiArray(data=[0.5]))
        if self._reports:
            self._reported = time.monotonic()
            self._states.publish(JointState(name=["table"], position=[0.0]))

    def _on_command(self, command: Any) -> None:
        if self._moves and not command.data[0]:
            self._stopped = time.monotonic()
        self._moves = bool(command.data[0])
