"""Publishes a policy's working, so that the operator sees what it means to do."""

from typing import Any

from lcil_ros.core import Mode, Step
from lcil_ros.nodes import graph
from lcil_ros.procedures import Steps
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.procedures import SEARCH_TYPE, STEPS_TYPE, encode_procedure, type_of


class WorkingReports:
    """The steps come with every tick, and are emptied when a run ends. The last search stays."""

    def __init__(self, node: Any) -> None:
        self._types, self._has_steps = MessageTypes(), False
        self._publishers = {
            kind: node.create_publisher(graph.message_class(kind), topic, graph.LATCHED)
            for kind, topic in ((STEPS_TYPE, graph.STEPS), (SEARCH_TYPE, graph.SEARCH))
        }

    def follow(self, step: Step) -> None:
        procedure, is_running = step.procedure, step.mode is Mode.RUNNING
        if self._has_steps and not is_running:
            procedure = Steps(())
        if procedure:
            self._has_steps = is_running and isinstance(procedure, Steps)
            self._publishers[type_of(procedure)].publish(encode_procedure(procedure, self._types))
