"""Publishes a human's commands for the robot that is running."""

import numpy as np
from std_msgs.msg import String

from lcil_ros.core import Array
from lcil_ros.nodes import graph
from lcil_ros.nodes.client import CONNECT_S, Operator
from lcil_ros.nodes.runtime import seconds
from lcil_ros.robot.commands import CommandCodec
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.robot_file import parse_spec

_FINAL_STOPS = 3


class Teleop:
    """Drives the first action group of the robot file that the recorder publishes."""

    def __init__(self, operator: Operator) -> None:
        described = operator.listen(String, graph.ROBOT, graph.LATCHED)
        operator.wait(lambda: described, "the recorder; is lcil run going?", CONNECT_S)
        self.action = next(iter(parse_spec(described[-1].data, graph.ROBOT).actions.values()))
        self._operator, self._moved = operator, False
        self._codec = CommandCodec(self.action, self.action.input_type, MessageTypes())
        kind = graph.message_class(self.action.input_type)
        self._publisher = operator.node.create_publisher(kind, self.action.input_topic, 10)

    def send(self, command: Array) -> None:
        """`command` is (fields,), in the robot's units."""
        self._publisher.publish(self._codec.encode(command, seconds(self._operator.node)))
        self._moved = True

    def release(self) -> None:
        """Stops the robot, if it was driven from here."""
        for _ in range(_FINAL_STOPS if self._moved else 0):
            self.send(np.zeros(len(self.action.fields)))
            self._operator.pause(0.05)
        self._moved = False
