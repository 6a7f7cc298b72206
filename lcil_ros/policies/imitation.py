"""Runs a trained model."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch

from lcil_ros.core import Array, Frame, Instruction, Prediction, Refusal, Understood
from lcil_ros.language.meaning import Meaning, Order
from lcil_ros.language.tasks import TaughtTasks
from lcil_ros.policies.engine import Engine
from lcil_ros.policies.familiarity import Watch
from lcil_ros.policies.inputs import track_of
from lcil_ros.policies.model import Model
from lcil_ros.policies.plan import FOLLOWED_KNOTS, Plan
from lcil_ros.policies.vision import FEATURES

# A run may take this many times as long as the task's longest demonstration.
PATIENCE = 2.0
_DONE_TICKS = 2


class ImitationPolicy:
    """The action is a chunk's, or else the mean over draws of the weights."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._manifest, self._network = model.manifest, model.network.eval()
        self._engine = Engine(self._network, self._manifest.preset.window)
        self._device = self._engine.device
        self._tasks = TaughtTasks([task.sentences for task in self._manifest.tasks])
        self._meaning: Meaning | None = None
        # This also loads the text encoder, so that the first command does not wait for it.
        self.start(self.instruction(self._manifest.tasks[0].sentences[0], 0))

    def warm_up(self) -> None:
        """Does now what would otherwise delay the first tick."""
        scales, sizes = self._manifest.preprocessor, self._manifest.preprocessor.cameras.items()
        arrays: dict[str, Array] = {name: np.zeros((*size, 3), np.uint8) for name, size in sizes}
        arrays |= {name: np.zeros(width) for name, width in scales.vectors.items()}
        self.predict(Frame(arrays), np.zeros(len(scales.action.mean)))

    def task_of(self, text: str) -> int | None:
        """The index of the task that `text` is known to name, without asking any model."""
        return self._tasks.match(text)

    def understand(self, text: str) -> Understood:
        self._meaning = self._meaning or Meaning(self._manifest.commands({}))
        decision = self._meaning.decide(text)
        return decision if isinstance(decision, Refusal) else list(map(self.encode, decision))

    def encode(self, order: Order) -> Instruction:
        tasks = self._manifest.tasks
        if order.task >= len(tasks):
            sentence = self._manifest.combinations[order.task - len(tasks)]
            slowest = max(range(len(tasks)), key=lambda at: tasks[at].longest_s)
            return replace(self.instruction(sentence, slowest), text=order.text, task=sentence)
        heard, taught = self.instruction(order.text, order.task), tasks[order.task].sentences
        if order.text in taught or self.task_of(heard.read_back) == order.task:
            return heard
        # Nothing shows that the encoder got this wording right, so a taught one stands in.
        return replace(self.instruction(taught[0], order.task), text=order.text)

    @torch.inference_mode()
    def instruction(self, text: str, task: int) -> Instruction:
        """Encodes `text`, taken to be a wording of the task at index `task`."""
        network, known = self._network, self._manifest.tasks[task]
        vectors = self._manifest.word_vectors([text]) if network.encoder else []
        context = network.contexts(
            torch.tensor([task], device=self._device), [one.to(self._device) for one in vectors]
        )
        read_back = network.decoder.read(context) if network.decoder else ""
        time_limit_s = PATIENCE * known.longest_s + 1
        return Instruction(text, known.sentences[0], context.cpu().numpy(), time_limit_s, read_back)

    def start(self, instruction: Instruction, progress: Sequence[float] = ()) -> None:
        manifest = self._manifest
        self._context, self._first = instruction.condition, np.ones(1, np.float32)
        self._window = manifest.window(instruction.task, progress)
        self._watch = Watch(self.model.familiarity, manifest.rate_hz)
        empty = np.zeros((manifest.preset.window, FEATURES), np.float32)
        self._memories = [empty for _ in self._network.eyes]
        self._done_for = 0
        flow, task = self._network.flow, manifest.task_with(instruction.task)
        self._extent, self._step_names = (task.extent, task.steps) if task else (None, [])
        self._task = np.array([manifest.tasks.index(task) if task else 0])
        self._plan = Plan(flow, manifest.chunks) if flow and manifest.chunks else None

    def predict(self, frame: Frame, held: Array) -> Prediction:
        return self._predict([(frame, held)], self._engine.one_tick)[0]

    def predict_all(self, ticks: Sequence[tuple[Frame, Array]]) -> list[Prediction]:
        """The next ticks of the run at once, which a replay knows in advance."""
        return self._predict(ticks, self._engine.many_ticks)

    def _predict(
        self, ticks: Sequence[tuple[Frame, Array]], run: Callable[[list[Array]], list[Array]]
    ) -> list[Prediction]:
        inputs = [self._window.push(*tick) for tick in ticks]
        track, vector = track_of(inputs), np.array([one.vector for one in inputs])
        images = map(np.array, zip(*(one.images for one in inputs), strict=True))
        actions, deviation, chances, summary, given, *self._memories = run(
            [vector, self._context, self._task, self._first, *images, *self._memories]
        )
        self._first = 0 * self._first
        doubts = {"deviation": deviation} if self._manifest.preset.bayesian else {}
        doubts |= self._watch.doubts(np.concatenate([summary, track.states], 1), track)
        if self._plan:
            rows = zip(given, vector, track.commands, strict=True)
            actions = np.array([self._plan.next_command(*row) for row in rows])
        actions = self._manifest.preprocessor.action.undo(actions)
        predictions, chunks = [], self._manifest.chunks
        # A gripper must be let finish closing.
        patience = FOLLOWED_KNOTS * chunks.spacing if chunks else _DONE_TICKS
        for at, chance in enumerate(chances.tolist()):
            self._done_for = self._done_for + 1 if chance > 0.5 else 0
            own = {name: float(values[at]) for name, values in doubts.items()}
            own |= self.model.looks.doubts(inputs[at].images)
            action, held = actions[at], ticks[at][1]
            if self._manifest.has_positions:
                own["pose"] = (
                    self._extent.strangeness(held, chunks) if chunks and self._extent else 1
                )
            if chunks and self._extent:
                action = self._extent.confine(action, held, chunks)
            shape = self._manifest.steps if self._step_names else None
            steps = shape.unpack(given[at], self._step_names) if shape else None
            predictions.append(Prediction(action, own, self._done_for >= patience, procedure=steps))
        return predictions
