"""Runs a trained model, one frame at a time."""

from collections import deque

import torch
from torch import Tensor

from lcil_ros.core import Array, Frame, Instruction, Prediction
from lcil_ros.language.tasks import TaughtTasks
from lcil_ros.language.word_vectors import word_vectors
from lcil_ros.policies.inputs import Window
from lcil_ros.policies.model import Model

DRAWS = 32
# A run may take this many times as long as the task's longest demonstration.
PATIENCE = 3.0
_DONE_TICKS = 2


class ImitationPolicy:
    """The action is the mean over draws of the weights; the doubt is their deviation."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._manifest, self._network = model.manifest, model.network.eval()
        self._drawn = self._network.head.draw(DRAWS)
        self._device = self._drawn[0].device
        self._tasks = TaughtTasks([task.sentences for task in self._manifest.tasks])
        # This also loads the text encoder, so that the first command does not wait for it.
        self.start(self.instruction(self._manifest.tasks[0].sentences[0], 0))

    def understand(self, text: str) -> Instruction | str:
        task = self._tasks.match(text)
        if isinstance(task, str):
            return task
        heard, taught = self.instruction(text, task), self._manifest.tasks[task].sentences
        if text in taught or self._tasks.match(heard.read_back) == task:
            return heard
        # Nothing shows that the encoder got this wording right, so a taught one stands in.
        return self.instruction(taught[0], task)

    @torch.inference_mode()
    def instruction(self, text: str, task: int) -> Instruction:
        """Encodes `text`, taken to be a wording of the task at index `task`."""
        network = self._network
        vectors = word_vectors(self._manifest.text_encoder, [text]) if network.encoder else []
        context = network.contexts(
            torch.tensor([task], device=self._device), [one.to(self._device) for one in vectors]
        )
        read_back = network.decoder.read(context) if network.decoder else ""
        time_limit_s = PATIENCE * self._manifest.tasks[task].longest_s
        return Instruction(text, context.cpu().numpy(), time_limit_s, read_back)

    def start(self, instruction: Instruction) -> None:
        length = self._manifest.preset.window
        self._context = self._tensor(instruction.condition)
        self._window = Window(self._manifest.preprocessor, length)
        self._keypoints: list[deque[Tensor]] = [deque(maxlen=length) for _ in self._network.eyes]
        self._done_for = 0

    @torch.inference_mode()
    def predict(self, frame: Frame, held: Array) -> Prediction:
        self.inputs = inputs = self._window.push(frame, held)
        for eye, images, seen in zip(
            self._network.eyes, inputs.images, self._keypoints, strict=True
        ):
            # The older images of the window were encoded on earlier ticks.
            newest = eye(eye.scene(self._tensor(images[-1:])), self._context)
            seen.extend([newest] * (1 if seen else len(images)))
        keypoints = [torch.stack(list(seen), dim=1) for seen in self._keypoints]
        vector = self._tensor(inputs.vector[None])
        outputs = self._network(keypoints, vector, self._context, self._drawn)
        actions = outputs.action[:, 0].cpu().numpy()
        self._done_for = self._done_for + 1 if outputs.done.sigmoid().mean() > 0.5 else 0
        doubts = {"deviation": float(actions.std(axis=0).mean())} if len(actions) > 1 else {}
        action = self._manifest.preprocessor.action.undo(actions.mean(axis=0))
        return Prediction(action, doubts, self._done_for >= _DONE_TICKS)

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self._device)
