"""Runs a pretrained model through its ONNX export, which is made and checked on first use.

Importing `transformers` takes longer than all the rest of a node's start.
"""

import ctypes
import fcntl
import hashlib
import io
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lcil_ros.core import Array
from lcil_ros.files import cache_folder, write_atomically
from lcil_ros.onnx_sessions import onnx_session

# From a batch of tokens and its mask (batch, tokens) to the model's one output.
Runner = Callable[[Array, Array], Array]
# Makes the module, and two examples of its inputs that differ in shape.
Builder = Callable[[], tuple[torch.nn.Module, Sequence[Sequence[Array]]]]
_INPUTS = ["tokens", "mask"]


def padded(rows: Sequence[Array]) -> tuple[Array, Array]:
    """Rows of (tokens, ...) as one batch, and its mask."""
    lengths = np.array(list(map(len, rows)))
    mask = np.arange(lengths.max()) < lengths[:, None]
    batch = np.zeros((*mask.shape, *rows[0].shape[1:]), rows[0].dtype)
    batch[mask] = np.concatenate(rows)
    return batch, mask.astype(np.int64)


def runner(weights: Path, version: int, build: Builder) -> Runner:
    """`version` has to rise whenever `build` makes something else of the same `weights`."""
    known = weights.resolve().stat()
    key = f"{weights.resolve()} {known.st_size} {known.st_mtime_ns} {version}"
    path = cache_folder() / f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.onnx"
    with ExitStack() as stack:
        # Several nodes start at once, and one export is enough.
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            fcntl.flock(stack.enter_context(path.with_suffix(".lock").open("w")), fcntl.LOCK_EX)
        if not path.is_file():
            return _exported(path, *build())
    return _running(str(path))


def _exported(path: Path, module: torch.nn.Module, examples: Sequence[Sequence[Array]]) -> Runner:
    """The module itself serves if this release of its library cannot be exported faithfully."""

    @torch.inference_mode()
    def original(tokens: Array, mask: Array) -> Array:
        return np.asarray(module(torch.from_numpy(tokens), torch.from_numpy(mask)).numpy())

    graph: Any = io.BytesIO()
    try:
        with warnings.catch_warnings(), torch.no_grad():
            warnings.simplefilter("ignore")
            axes = {name: {0: "batch", 1: "length"} for name in _INPUTS}
            given = tuple(map(torch.from_numpy, examples[0]))
            torch.onnx.export(
                module, given, graph, input_names=_INPUTS, dynamic_axes=axes, dynamo=False
            )
        run = _running(graph.getvalue())
        np.testing.assert_allclose(run(*examples[1]), original(*examples[1]), atol=1e-3)
    except Exception as error:
        warnings.warn(f"a language model runs without its export: {error!r:.200}", stacklevel=1)
        return original
    with suppress(OSError):
        write_atomically(path, graph.getvalue())
    return run


def _running(graph: str | bytes) -> Runner:
    session = onnx_session(graph, torch.get_num_threads())
    # Loading copies the weights, and the C library would keep those 100 MB.
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
    return lambda *inputs: session.run(None, dict(zip(_INPUTS, inputs, strict=True)))[0]
