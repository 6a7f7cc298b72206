"""All of a network's work for a tick, from arrays to arrays."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lcil_ros.core import Array
from lcil_ros.onnx_sessions import onnx_session
from lcil_ros.policies.device import enough_memory
from lcil_ros.policies.network import Network
from lcil_ros.policies.replaying import Replayed

DRAWS = 25
_Run = Callable[[list[Array]], list[Array]]


class Pass(nn.Module):
    def __init__(self, network: Network, window: int) -> None:
        super().__init__()
        self.network, self._window = network, window
        self.drawn = network.head.draw(DRAWS)

    def forward(
        self, vector: Tensor, context: Tensor, task: Tensor, first: Tensor, *seen: Tensor
    ) -> list[Tensor]:
        """`seen` has each camera's images (ticks, height, width, 3), then each one's memory.

        A memory is the keypoints of the ticks before, (window, FEATURES), so that each image is
        encoded once. If `first` is 1, the first tick stands in for those. Returns the action
        (ticks, fields), its deviation and the chance of being done (ticks,), the scenes' summaries
        (ticks, n), what a flow head is given or the steps (ticks, n), and the new memories.
        """
        eyes, ticks = self.network.eyes, vector.shape[0]
        context = context.expand(ticks, -1)
        keypoints, summaries, memories = [], [], []
        for eye, images, memory in zip(eyes, seen[: len(eyes)], seen[len(eyes) :], strict=True):
            scene = eye.scene(images.float())
            newest = eye(scene, eye.sought(context))
            every = torch.cat([first * newest[:1] + (1 - first) * memory, newest])
            keypoints.append(
                torch.stack([every[at + 1 :][:ticks] for at in range(self._window)], 1)
            )
            summaries.append(eye.summary(scene))
            memories.append(every[ticks:])
        outputs = self.network(keypoints, vector, context, self.drawn)
        action = outputs.action.mean(0)
        deviation = (outputs.action - action).square().mean(0).sqrt().mean(1)
        summary = torch.cat([vector[:, :0], *summaries], dim=1)
        flow = self.network.flow
        given = flow.given(keypoints, vector, context) if flow else vector[:, :0]
        done = outputs.done.sigmoid().mean(0)
        if head := self.network.steps:
            tasks = task.expand(ticks)
            own_action, has_ended, given = head.predict(keypoints, vector, context, tasks)
            has_steps = head.counts[tasks] > 0
            action, done = (
                own_action.where(has_steps[:, None], action),
                has_ended.where(has_steps, done),
            )
        return [action, deviation, done, summary, given, *memories]


class Engine:
    """Runs a network's `Pass`. Single ticks are quicker through an export, or a CUDA graph."""

    def __init__(self, network: Network, window: int) -> None:
        self._pass = Pass(network, window).eval()
        self.device = self._pass.drawn[0].device
        self._quick: _Run | None = None

    @torch.inference_mode()
    def many_ticks(self, arrays: list[Array]) -> list[Array]:
        with enough_memory():
            results = self._pass(*(torch.from_numpy(array).to(self.device) for array in arrays))
            return [result.cpu().numpy() for result in results]

    def one_tick(self, arrays: list[Array]) -> list[Array]:
        if self._quick is None:
            if self.device.type == "cuda":
                self._quick = self._captured(arrays)
            # A backbone's large products gain nothing from an export.
            elif any(eye.backbone for eye in self._pass.network.eyes):
                self._quick = self.many_ticks
            else:
                self._quick = exported(self._pass, arrays)
        return self._quick(arrays)

    def _captured(self, example: list[Array]) -> _Run:
        """The graph is used only if it repeats the network, on inputs that are new to it."""
        other = [np.asarray(one + 1 if one.dtype != np.int64 else one) for one in example]
        try:
            replayed = Replayed(self._pass, example, self.device)
            for ours, wanted in zip(replayed(other), self.many_ticks(other), strict=True):
                np.testing.assert_allclose(ours, wanted, rtol=1e-2, atol=1e-2)
        except (AssertionError, RuntimeError) as error:
            warnings.warn(f"the policy runs without a CUDA graph: {error!r:.200}", stacklevel=1)
            return self.many_ticks
        return replayed


def exported(module: nn.Module, example: list[Array]) -> _Run:
    """Runs the module's ONNX export, on arrays of the example's shapes."""
    graph: Any = io.BytesIO()
    names = [f"in{at}" for at in range(len(example))]
    with warnings.catch_warnings():
        # The tracing exporter warns of its age and of fixed shapes. The new one is slow.
        warnings.simplefilter("ignore")
        tensors = tuple(map(torch.tensor, example))
        torch.onnx.export(module, tensors, graph, input_names=names, dynamo=False)
    session = onnx_session(graph.getvalue())
    # An input that the network does not use is left out of the export.
    used = [(one.name, names.index(one.name)) for one in session.get_inputs()]
    return lambda arrays: list(session.run(None, {name: arrays[at] for name, at in used}))
