"""Drives to a goal: by the planner's waypoints, with the actor."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np
import torch

from lcil_ros.core import PLACES, Array, Frame, Instruction, Prediction, Refusal, Route, Understood
from lcil_ros.policies.places.graph import AHEAD_S, LONGEST_EDGE_S, SPACING_S
from lcil_ros.policies.places.model import PlacesModel, Sight
from lcil_ros.policies.places.planner import Planner, Way

NO_ROUTE = "no route: no drive that I know leads from here to there"
LOST = "I am lost: this is like no place that was driven"
NO_PROGRESS = "no progress: I cannot get on from here"
# All in seconds. The robot has arrived within the first, or when, within AHEAD_S, it has
# passed the goal or gets no nearer.
ARRIVED_S, _PASSED_S, _SETTLING_S = 0.25, 0.15, 1.0
_LOST_BEYOND_S, _LOST_FOR_S = LONGEST_EDGE_S, 1.0
# It is stuck if the time left has not fallen for this long, and asks after this many in a row.
STUCK_S, _MAX_DROPS = 5.0, 3
# A run may take this many times as long as its first route, and this much more.
_PATIENCE, _SLACK_S = 4.0, 60.0


class Navigator:
    """Without `planning` it makes straight for the goal, as a baseline."""

    def __init__(self, model: PlacesModel, planning: bool = True) -> None:
        self.model, self._planning = model, planning
        self._network, self._graph = model.network.eval(), model.graph
        self._period = 1 / model.manifest.rate_hz

    def understand(self, text: str) -> Understood:
        return Refusal("a navigator takes goals, and a `Repertoire` sentences")

    def locate(self, frame: Frame) -> Array:
        """The embedding of a whole observation, for use as a goal."""
        return np.asarray(self._look(frame).psi[0].cpu().numpy())

    def to_node(self, text: str, task: str, node: int) -> Instruction:
        return self.instruction(text, task, self._psi_of(node))

    def instruction(self, text: str, task: str, goal: Array) -> Instruction:
        """`goal` is an embedding. The navigator keeps its own time limit."""
        return Instruction(text, task, goal, math.inf, part=PLACES)

    def start(self, instruction: Instruction, progress: Sequence[float] = ()) -> None:
        self._goal = instruction.condition
        self._planner = Planner(self._graph, self._goal)
        self._now, self._until, self._lost_s, self._drops = 0.0, math.inf, 0.0, 0
        self._recent: deque[float] = deque(maxlen=1 + round(AHEAD_S / 2 / self._period))
        # The least of each so far, and when that was.
        self._least_left = self._least_away = (math.inf, 0.0)

    @torch.inference_mode()
    def predict(self, frame: Frame, held: Array) -> Prediction:
        self._now += self._period
        sight = self._look(frame)
        here, doubts = sight.psi[0].cpu().numpy(), self.model.doubts(sight)[0]
        rest = np.zeros_like(held)
        if self._has_arrived(here):
            return Prediction(rest, doubts, True)
        aim, route = None, None
        if self._planning:
            if isinstance(way := self._way(here), str):
                return Prediction(rest, doubts, False, plea=way)
            nodes = self._planner.nodes(way)
            route = Route(nodes, nodes[-1] if way.aim is None else way.aim)
            aim = way.aim
        towards = sight.psi.new_tensor(self._psi_of(aim)[None])
        scaled = self._network.act(sight.known, sight.psi, towards)
        action = self.model.manifest.preprocessor.action.undo(scaled[0].cpu().numpy())
        return Prediction(action, doubts, False, route=route)

    def _look(self, frame: Frame) -> Sight:
        return self.model.look({name: one[None] for name, one in frame.arrays.items()})

    def _has_arrived(self, here: Array) -> bool:
        away_s = float(self._graph.seconds(np.linalg.norm(here - self._goal)))
        least_s, since = self._least_away = min(self._least_away, (away_s, self._now))
        has_passed = away_s > least_s + _PASSED_S or self._now - since > _SETTLING_S
        return away_s < ARRIVED_S or (has_passed and max(least_s, away_s - _PASSED_S * 2) < AHEAD_S)

    def _psi_of(self, node: int | None) -> Array:
        return self._goal if node is None else np.asarray(self.model.graph.embeddings[node])

    def _way(self, here: Array) -> Way | str:
        """Or why there is none."""
        away_s = self._graph.seconds_from(here)
        is_lost = away_s.min() > _LOST_BEYOND_S
        self._lost_s = self._lost_s + self._period if is_lost else 0.0
        if self._lost_s > _LOST_FOR_S or away_s.min() > 2 * _LOST_BEYOND_S:
            return LOST
        if (way := self._planner.way(away_s)) is None:
            return NO_ROUTE
        self._until = min(self._until, self._now + _PATIENCE * way.left_s + _SLACK_S)
        # One tick that is taken for a place further on is no progress.
        self._recent.append(way.left_s)
        if max(self._recent) < self._least_left[0] - SPACING_S:
            self._least_left = (max(self._recent), self._now)
        elif self._now - self._least_left[1] > STUCK_S:
            self._planner.drop(way, self._drops * SPACING_S)
            self._drops, self._least_left = self._drops + 1, (math.inf, self._now)
            way = self._planner.way(away_s)
        if self._drops > _MAX_DROPS or self._now > self._until:
            return NO_PROGRESS
        return way or NO_ROUTE
