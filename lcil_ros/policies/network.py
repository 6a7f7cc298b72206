"""The network that every preset is cut from."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from lcil_ros.policies.bayesian import Perceptron
from lcil_ros.policies.flow import MAX_AGE, Chunks, FlowHead
from lcil_ros.policies.inputs import Preprocessor
from lcil_ros.policies.layers import FEW_NUMBERS, sines_and_cosines
from lcil_ros.policies.presets import Preset
from lcil_ros.policies.sentence import SentenceDecoder, SentenceEncoder, SlotGate
from lcil_ros.policies.steps import StepShape, StepsHead
from lcil_ros.policies.vision import FEATURES, CameraEncoder

CONTEXT = 32
HIDDEN = 128
# A few numbers alone also come as waves, at these radians per standard deviation.
_FREQUENCIES = (2, 4, 8)


@dataclass(frozen=True)
class Outputs:
    """`action` is (..., fields), standardised. `done` is (...,), a logit."""

    action: Tensor
    done: Tensor


class Network(nn.Module):
    """Cameras and the command give keypoints; those, the vector and the command give the action.

    With `chunks`, the flow head gives the action. The other still gives the end and the deviation.
    With `steps`, their head gives the action and the end of each task that an expert has shown.
    """

    def __init__(
        self,
        preset: Preset,
        preprocessor: Preprocessor,
        tasks: int,
        vocabulary: list[str],
        word_width: int,
        clauses: bool,
        chunks: Chunks | None = None,
        backbone: str = "",
        steps: StepShape | None = None,
    ) -> None:
        super().__init__()
        self.one_hot = nn.Embedding(tasks, CONTEXT) if preset.condition == "one_hot" else None
        self.encoder = (
            SentenceEncoder(word_width, CONTEXT) if preset.condition == "sentence" else None
        )
        self.decoder = SentenceDecoder(vocabulary, CONTEXT) if preset.decoder else None
        self.eyes = [CameraEncoder(CONTEXT, backbone) for _ in preprocessor.cameras]
        self.cameras = nn.ModuleList(self.eyes)
        inputs = preset.window * FEATURES * len(self.eyes) + CONTEXT
        others = inputs
        width, state = preprocessor.vector_width(preset.window), len(preprocessor.state.mean)
        self._newest = slice((preset.window - 1) * state, preset.window * state)
        self._frequencies = _FREQUENCIES if not self.eyes and state <= FEW_NUMBERS else ()
        # The parts of a single clause all count at once, so those must not be heard in turn.
        told = clauses and preset.condition != "nothing"
        self.gate = SlotGate(state) if told and state and not self.eyes else None
        if self.gate and self.encoder:
            # A slot that is heard alone would widen to the whole sentence, and learn it by heart.
            self.encoder.narrowness.requires_grad = False
        self._ticks = width - len(preprocessor.progress.mean)
        past = torch.arange(width) < self._ticks
        # With a camera, the state is mostly the speed: the past command once more.
        past[self._newest] = bool(self.eyes)
        self.of_the_past: Tensor
        self.register_buffer("of_the_past", past, persistent=False)
        inputs += width + 2 * state * len(self._frequencies)
        outputs = len(preprocessor.action.mean) + 1
        self.head = Perceptron([inputs, HIDDEN, HIDDEN, outputs], preset.bayesian)
        sizes = state, preprocessor.waves, preset.window, others
        self.flow = FlowHead(chunks, *sizes) if chunks and not steps else None
        relative = chunks.relative if chunks else [False] * (outputs - 1)
        self.steps = StepsHead(steps, tasks, state, relative, others) if steps else None
        self.has_positions = bool(chunks and any(chunks.relative))
        # The sum of a run's positions means nothing, unlike that of its speeds.
        ceiling = torch.full((width,), torch.inf)
        if chunks:
            sums = [0.0 if position else torch.inf for position in chunks.relative]
            ceiling[self._ticks :] = torch.tensor([MAX_AGE, *sums])
        self.ceiling: Tensor
        self.register_buffer("ceiling", ceiling, persistent=False)

    def hidden_weights(self) -> list[Tensor]:
        """Those of the convolutions, and of all but the last layer of the head."""
        convolutions = [one.weight for one in self.modules() if isinstance(one, nn.Conv2d)]
        return [*convolutions, *(layer.mean for layer in self.head.stages[:-1])]

    def contexts(self, tasks: Tensor, word_vectors: list[Tensor]) -> Tensor:
        """(commands, CONTEXT), from each command's task index or its word vectors."""
        if self.encoder:
            return self.encoder(word_vectors)
        if self.one_hot:
            return self.one_hot(tasks)
        return torch.zeros(len(tasks), CONTEXT, device=tasks.device)

    def forward(
        self,
        keypoints: list[Tensor],
        vector: Tensor,
        context: Tensor,
        drawn: list[Tensor] | None = None,
    ) -> Outputs:
        """`keypoints` has (batch, window, FEATURES) for each camera."""
        if self.gate:
            context = self.gate(context, self.slot_logits(vector))
        return self.act(keypoints, vector, context, drawn)

    def slot_logits(self, vector: Tensor) -> Tensor:
        assert self.gate
        return self.gate.logits(vector[:, self._newest], vector[:, self._ticks, None])

    def act(
        self,
        keypoints: list[Tensor],
        vector: Tensor,
        heard: Tensor,
        drawn: list[Tensor] | None = None,
    ) -> Outputs:
        """`heard` is the context, or what the gate lets through of it."""
        if self.flow:
            vector = vector.minimum(self.ceiling).maximum(-self.ceiling)
        waves = sines_and_cosines(vector[:, self._newest], self._frequencies)
        joined = torch.cat([*(one.flatten(1) for one in keypoints), vector, *waves, heard], dim=1)
        outputs = self.head(joined, drawn)
        return Outputs(outputs[..., :-1], outputs[..., -1])
