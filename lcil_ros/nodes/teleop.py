"""Passes the operator's keys on to the robot that is running."""

import numpy as np
from std_msgs.msg import Float64MultiArray, String

from lcil_ros.core import Array
from lcil_ros.nodes import graph
from lcil_ros.nodes.client import CONNECT_S, Operator
from lcil_ros.robot.commands import JOG_TOPIC
from lcil_ros.robot.robot_file import parse_spec
from lcil_ros.robot.spec import Robot

_FINAL_STOPS = 3


def running_robot(operator: Operator) -> Robot:
    """The one whose file the recorder publishes."""
    described = operator.listen(String, graph.ROBOT, graph.LATCHED)
    operator.wait(lambda: described, "the recorder; is lcil run going?", CONNECT_S)
    return parse_spec(described[-1].data, graph.ROBOT)


class Teleop:
    """Drives the running robot. The control node applies the limits."""

    def __init__(self, operator: Operator) -> None:
        self.robot = running_robot(operator)
        self._operator, self._moved = operator, False
        self._publisher = operator.node.create_publisher(Float64MultiArray, JOG_TOPIC, 10)

    def send(self, shares: Array) -> None:
        """`shares` is (fields,): of each one's full speed, from -1 to 1."""
        self._publisher.publish(Float64MultiArray(data=shares.tolist()))
        self._moved = True

    def release(self) -> None:
        """Stops the robot, if it was driven from here."""
        for _ in range(_FINAL_STOPS if self._moved else 0):
            self.send(np.zeros(len(self.robot.action_fields)))
            self._operator.pause(0.05)
        self._moved = False
