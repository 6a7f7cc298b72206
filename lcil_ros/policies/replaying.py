"""Runs a function of fixed shapes as one CUDA graph: launching its kernels is most of its time."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from lcil_ros.core import Array

_WARM_UPS = 3


class Replayed:
    """`function` takes tensors like those of `example`, and returns a list of float32 ones."""

    @torch.inference_mode()
    def __init__(
        self, function: Callable[..., list[Tensor]], example: Sequence[Array], device: torch.device
    ) -> None:
        self._inputs = [torch.tensor(one, device=device) for one in example]
        self._graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream(device)
        stream.wait_stream(torch.cuda.current_stream(device))
        with torch.cuda.stream(stream):
            for _ in range(_WARM_UPS):
                self._shapes = [tuple(one.shape) for one in function(*self._inputs)]
        stream.synchronize()
        # The model in use goes on running in another thread while the next one loads.
        capture = torch.cuda.graph(self._graph, stream=stream, capture_error_mode="thread_local")
        with torch.cuda.device(device), capture:
            self._joined = torch.cat([one.flatten() for one in function(*self._inputs)])
        self._ends = np.cumsum([np.prod(shape, dtype=int) for shape in self._shapes])[:-1]

    @torch.inference_mode()
    def __call__(self, arrays: Sequence[Array]) -> list[Array]:
        for tensor, array in zip(self._inputs, arrays, strict=True):
            tensor.copy_(torch.from_numpy(array), non_blocking=True)
        self._graph.replay()
        parts = np.split(self._joined.cpu().numpy(), self._ends)
        return [part.reshape(shape) for part, shape in zip(parts, self._shapes, strict=True)]
