"""Works the simulated yard and its teacher from outside, over ROS."""

import time
from collections.abc import Sequence
from typing import Any

from lcil_ros.core import Outcome
from lcil_ros.language.words import words
from lcil_ros.msg import WorldState
from lcil_ros.nodes import graph
from lcil_ros.nodes.client import Operator
from lcil_ros.srv import ResetWorld, StartDemonstration
from lcil_ros.worlds.yard.teacher import target_of

_SETTLE_S = 0.4


class YardClient:
    def __init__(self, operator: Operator) -> None:
        self._operator = operator
        self.last_take_ended = 0.0
        self._states = operator.listen(WorldState, graph.WORLD_STATE, graph.EVERY_LATCHED)

    @property
    def state(self) -> Any:
        self._operator.wait(lambda: self._states, "the simulator")
        return self._states[-1]

    @property
    def whereabouts(self) -> str:
        if self.state.collided:
            return "The robot has run into something."
        return (
            f"The robot is at the {self.state.at}." if self.state.at else "The robot is at nothing."
        )

    def reset(self, seed: int, change: str = "", change_seed: int = 0) -> None:
        self._operator.call(
            ResetWorld, graph.RESET_WORLD, seed=seed, change=change, change_seed=change_seed
        )
        self._operator.pause(_SETTLE_S)

    def is_at(self, text: str) -> bool:
        """Whether the robot has stopped, unharmed, at what the sentence names."""
        at, thing = self.state.at, target_of(text)
        return (at == thing if thing else at in words(text)) and not self.state.collided

    def execute(self, text: str) -> tuple[Outcome, str]:
        """Gives a command, and lets the robot come to rest after it."""
        ending = self._operator.execute(text)
        self._operator.pause(_SETTLE_S)
        return ending

    def drive(self, text: str) -> bool:
        """Has the teacher drive on the teleop topic, and says whether it arrived."""
        self._operator.call(StartDemonstration, graph.TEACH, command=text)
        self._operator.wait(lambda: self.state.teaching, "the teacher to start")
        self._operator.wait(lambda: not self.state.teaching, "the teacher to finish")
        return self.is_at(text)

    def demonstrate(self, sentences: Sequence[str]) -> bool:
        """Records the teacher. The take is kept only if it went well, which is returned."""
        self._operator.start_demonstration(sentences)
        return self.answer_request(sentences[0])

    def answer_request(self, text: str) -> bool:
        """Drives, which a request has the recorder record, and keeps the take if it went well."""
        arrived = False
        try:
            arrived = self.drive(text)
        finally:
            self._operator.finish_demonstration(keep=arrived)
            self.last_take_ended = time.monotonic()
        self._operator.wait(lambda: self._operator.status.mode != "teleop", "teleop to end")
        return arrived
