"""Runs a trained model."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from lcil_ros.core import Array, Frame, Instruction, Prediction
from lcil_ros.language.tasks import TaughtTasks
from lcil_ros.language.word_vectors import word_vectors
from lcil_ros.policies.familiarity import Watch
from lcil_ros.policies.inputs import Window, track_of
from lcil_ros.policies.model import Model

DRAWS = 32
# A run may take this many times as long as the task's longest demonstration.
PATIENCE = 2.0
_DONE_TICKS = 2


class ImitationPolicy:
    """The action is the mean over draws of the weights; their deviation is one of the doubts."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._manifest, self._network = model.manifest, model.network.eval()
        self._drawn = self._network.head.draw(DRAWS)
        self._device = self._drawn[0].device
        self._tasks = TaughtTasks([task.sentences for task in self._manifest.tasks])
        # This also loads the text encoder, so that the first command does not wait for it.
        self.start(self.instruction(self._manifest.tasks[0].sentences[0], 0))

    def task_of(self, text: str) -> int | str:
        """The index of the task that `text` names, or the reason why it names none."""
        return self._tasks.match(text)

    def understand(self, text: str) -> Instruction | str:
        task = self.task_of(text)
        if isinstance(task, str):
            return task
        heard, taught = self.instruction(text, task), self._manifest.tasks[task].sentences
        if text in taught or self.task_of(heard.read_back) == task:
            return heard
        # Nothing shows that the encoder got this wording right, so a taught one stands in.
        return self.instruction(taught[0], task)

    @torch.inference_mode()
    def instruction(self, text: str, task: int) -> Instruction:
        """Encodes `text`, taken to be a wording of the task at index `task`."""
        network, known = self._network, self._manifest.tasks[task]
        vectors = word_vectors(self._manifest.text_encoder, [text]) if network.encoder else []
        context = network.contexts(
            torch.tensor([task], device=self._device), [one.to(self._device) for one in vectors]
        )
        read_back = network.decoder.read(context) if network.decoder else ""
        time_limit_s = PATIENCE * known.longest_s + 1
        return Instruction(text, known.sentences[0], context.cpu().numpy(), time_limit_s, read_back)

    def start(self, instruction: Instruction, progress: Sequence[float] = ()) -> None:
        manifest = self._manifest
        self._context = self._tensor(instruction.condition)
        self._window = Window(manifest.preprocessor, manifest.preset.window, progress)
        self._watch = Watch(self.model.familiarity, manifest.rate_hz)
        self._earlier: dict[int, Tensor] = {}
        self._done_for = 0

    def predict(self, frame: Frame, held: Array) -> Prediction:
        return self.predict_all([(frame, held)])[0]

    @torch.inference_mode()
    def predict_all(self, ticks: Sequence[tuple[Frame, Array]]) -> list[Prediction]:
        """The next ticks of the run at once, which a replay knows in advance."""
        inputs = [self._window.push(*tick) for tick in ticks]
        track, context = track_of(inputs), self._context.expand(len(ticks), -1)
        keypoints, summaries = [], []
        for at, eye in enumerate(self._network.eyes):
            scene = eye.scene(self._tensor(np.stack([one.images[at] for one in inputs])))
            keypoints.append(self._windows(at, eye(scene, context)))
            summaries.append(eye.summary(scene).cpu().numpy())
        vector = self._tensor(np.stack([one.vector for one in inputs]))
        outputs = self._network(keypoints, vector, context, self._drawn)
        draws = outputs.action.cpu().numpy()
        doubts = {"deviation": draws.std(axis=0).mean(axis=1)} if len(draws) > 1 else {}
        doubts |= self._watch.doubts(np.hstack([*summaries, track.states]), track)
        actions = self._manifest.preprocessor.action.undo(draws.mean(axis=0))
        predictions = []
        for at, chance in enumerate(outputs.done.sigmoid().mean(0).tolist()):
            self._done_for = self._done_for + 1 if chance > 0.5 else 0
            own = {name: float(values[at]) for name, values in doubts.items()}
            predictions.append(Prediction(actions[at], own, self._done_for >= _DONE_TICKS))
        return predictions

    def _windows(self, camera: int, newest: Tensor) -> Tensor:
        """(ticks, window, features). Each image is encoded once, on its own tick."""
        length = self._manifest.preset.window
        earlier = self._earlier.get(camera, newest[:1].expand(length - 1, -1))
        every = torch.cat([earlier, newest])
        self._earlier[camera] = every[len(newest) :]
        return every.unfold(0, length, 1).transpose(1, 2)

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self._device)
