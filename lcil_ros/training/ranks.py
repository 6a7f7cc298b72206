"""Training across the processes that torchrun starts. Each takes a share of every batch."""

import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import distributed, nn

from lcil_ros.errors import InputError


def own_rank() -> int:
    """0 without torchrun. Only that one writes anything."""
    return int(os.environ["RANK"]) if _count() > 1 else 0


@contextmanager
def joined(device: torch.device, facts: Sequence[object]) -> Iterator[None]:
    """Gradients are shared meanwhile. Every rank has to give the same `facts`."""
    if _count() > 1:
        if device.type == "cuda":
            torch.cuda.set_device(device)
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        mark = zlib.crc32(repr(facts).encode())
        extremes = torch.tensor([mark, -mark], device=device)
        if _is_joined():
            distributed.all_reduce(extremes, distributed.ReduceOp.MAX)
        if extremes.sum():
            raise InputError("the ranks have different episodes or options; give each the same")
        yield
    finally:
        if _is_joined():
            distributed.destroy_process_group()


def own_share(rows: int) -> slice:
    """Of a batch that every rank has drawn alike."""
    rank, count = (own_rank(), _count()) if _is_joined() else (0, 1)
    return slice(rank * rows // count, (rank + 1) * rows // count)


def average_gradients(network: nn.Module) -> None:
    """A weight that no rank's loss has used stays without one."""
    if not _is_joined():
        return
    weights = list(network.parameters())
    used = weights[0].new_tensor([one.grad is not None for one in weights])
    parts = [(0 * one.detach() if one.grad is None else one.grad).flatten() for one in weights]
    distributed.all_reduce(joint := torch.cat([used, *parts]))
    used, *parts = (joint / _count()).split([len(used), *map(len, parts)])
    for weight, is_used, part in zip(weights, used.tolist(), parts, strict=True):
        weight.grad = part.view_as(weight) if is_used else None


def _count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1)) if "TORCHELASTIC_RUN_ID" in os.environ else 1


def _is_joined() -> bool:
    return bool(distributed.is_available() and distributed.is_initialized())
