"""All of a network's work for a tick, from arrays to arrays."""

import io
import warnings
from typing import Any

import onnxruntime
import torch
from torch import Tensor, nn

from lcil_ros.core import Array
from lcil_ros.policies.network import Network

DRAWS = 25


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
    """Runs a network's `Pass`. A CPU runs single ticks through an export, which is quicker."""

    def __init__(self, network: Network, window: int) -> None:
        self._pass = Pass(network, window).eval()
        self.device = self._pass.drawn[0].device
        self._session: Any = None

    @torch.inference_mode()
    def many_ticks(self, arrays: list[Array]) -> list[Array]:
        results = self._pass(*(torch.from_numpy(array).to(self.device) for array in arrays))
        return [result.cpu().numpy() for result in results]

    def one_tick(self, arrays: list[Array]) -> list[Array]:
        # A backbone's large products gain nothing from an export.
        if self.device.type != "cpu" or any(eye.backbone for eye in self._pass.network.eyes):
            return self.many_ticks(arrays)
        if self._session is None:
            self._export(arrays)
        return list(self._session.run(None, {name: arrays[at] for name, at in self._inputs}))

    def _export(self, example: list[Array]) -> None:
        graph: Any = io.BytesIO()
        names = [f"in{at}" for at in range(len(example))]
        with warnings.catch_warnings():
            # The tracing exporter warns of its age and of fixed shapes. The new one is slow.
            warnings.simplefilter("ignore")
            tensors = tuple(map(torch.tensor, example))
            torch.onnx.export(self._pass, tensors, graph, input_names=names, dynamo=False)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        self._session = onnxruntime.InferenceSession(
            graph.getvalue(), options, ["CPUExecutionProvider"]
        )
        # An input that the network does not use is left out of the export.
        self._inputs = [(one.name, names.index(one.name)) for one in self._session.get_inputs()]
