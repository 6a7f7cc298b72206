"""One policy for a whole model. Each step of a command goes to the part that knows it."""

from collections.abc import Mapping, Sequence

from lcil_ros.core import (
    PLACES,
    SEARCH,
    SKILLS,
    Array,
    Frame,
    Goal,
    Instruction,
    Policy,
    PoseGoal,
    Prediction,
    Refusal,
    Understood,
)
from lcil_ros.errors import InputError
from lcil_ros.language.meaning import Meaning, Order
from lcil_ros.language.places import GIVEN_PICTURE, GIVEN_POSE
from lcil_ros.language.tasks import TaughtTasks
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.policies.parts import Parts
from lcil_ros.policies.places.goals import node_of
from lcil_ros.policies.places.navigator import Navigator
from lcil_ros.policies.search.pilot import Pilot
from lcil_ros.robot.spec import Robot

_NO_PLACES = 'no place is known; drive around during lcil record "free driving", and name some'


class Repertoire:
    """`given` holds the latest goal for each of GIVEN_PICTURE and GIVEN_POSE, and may change.

    Only a search needs the `robot`.
    """

    def __init__(
        self,
        parts: Parts,
        wordings: Mapping[str, str],
        given: Mapping[str, Goal],
        robot: Robot | None = None,
    ) -> None:
        self.parts, self._given = parts, given
        self._skills = ImitationPolicy(parts.skills) if parts.skills else None
        self._navigator = Navigator(parts.places) if parts.places else None
        self._pilot = Pilot(parts.search, robot) if parts.search and robot else None
        self._taught = TaughtTasks([one.sentences for one in parts.contents.commands({})])
        self.keep_wordings(wordings)

    def warm_up(self) -> None:
        if self._skills:
            self._skills.warm_up()

    def knows(self, text: str) -> bool:
        """Whether the text names a command, without asking any model."""
        return self._taught.match(text) is not None

    def keep_wordings(self, wordings: Mapping[str, str]) -> None:
        """Takes each key to mean the taught sentence that is its value."""
        self._commands = self.parts.contents.commands(wordings)
        self._meaning = (
            Meaning([one.sentences for one in self._commands]) if self._commands else None
        )

    def understand(self, text: str) -> Understood:
        if text in (GIVEN_PICTURE, GIVEN_POSE):
            return self._given_goal(text)
        if not (self._meaning or self._navigator):
            return Refusal("this model only goes to poses; give one with lcil say --pose X Y 0")
        if not self._meaning:
            return Refusal("no place has a name yet; where one is, say 'this is the kitchen'")
        decision = self._meaning.decide(text)
        return decision if isinstance(decision, Refusal) else list(map(self._encode, decision))

    def start(self, instruction: Instruction, progress: Sequence[float] = ()) -> None:
        parts: dict[str, Policy | None] = {
            SKILLS: self._skills,
            PLACES: self._navigator,
            SEARCH: self._pilot,
        }
        running = parts[instruction.part]
        assert running is not None
        self._running = running
        running.start(instruction, progress)

    def predict(self, frame: Frame, held: Array) -> Prediction:
        return self._running.predict(frame, held)

    def _encode(self, order: Order) -> Instruction:
        command = self._commands[order.task]
        if self._navigator and command.part == PLACES:
            return self._navigator.to_node(order.text, command.sentences[0], command.index)
        assert self._skills is not None
        return self._skills.encode(Order(command.index, order.text))

    def _given_goal(self, text: str) -> Understood:
        if (goal := self._given.get(text)) is None:
            return Refusal("no such goal was given")
        if self._pilot and isinstance(goal, PoseGoal):
            return [self._pilot.to_pose(goal)]
        if not self._navigator:
            return Refusal(_NO_PLACES)
        try:
            node = node_of(goal, self._navigator.model)
        except InputError as error:
            return Refusal(str(error))
        return [self._navigator.to_node(text, text, node)]
