"""Chooses where the networks run."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from lcil_ros.errors import InputError, LcilError, choices


def pick_device(name: str) -> torch.device:
    """`auto` takes CUDA when it is there. Under torchrun each process takes a GPU of its own."""
    name = name.lower()
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda" and "TORCHELASTIC_RUN_ID" in os.environ:
        name = f"cuda:{os.environ['LOCAL_RANK']}"
    if not re.fullmatch(r"cpu|cuda(:(0|[1-9]\d?))?", name):
        raise InputError(
            f"there is no device '{name}'; {choices(['auto', 'cpu', 'cuda', 'cuda:N'])}"
        )
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f"PyTorch sees no GPU '{name}' here; use the device cpu or auto")
    return device


def has_bfloat16(device: torch.device) -> bool:
    """In its hardware. Anywhere else, mixed precision would be slower."""
    if device.type == "cuda":
        return bool(torch.cuda.get_device_capability(device)[0] >= 8)
    return bool(torch.cpu._is_avx512_bf16_supported())


@contextmanager
def enough_memory() -> Iterator[None]:
    """Names the cause, and the mend, when the GPU's memory runs out."""
    try:
        yield
    except RuntimeError as error:
        # The allocator has a type for it, but the driver and cuBLAS have only words.
        if not re.search("CUDA.*out of memory|CUBLAS_STATUS_ALLOC_FAILED", str(error)):
            raise
        raise LcilError(
            "the GPU is out of memory; end what else uses it (see nvidia-smi), "
            "or use the device cpu"
        ) from None
