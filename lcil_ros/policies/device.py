"""Chooses where the networks run."""

import re

import torch

from lcil_ros.errors import InputError, choices


def pick_device(name: str) -> torch.device:
    """`auto` takes CUDA when it is there."""
    name = name.lower()
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:(0|[1-9]\d?))?", name):
        raise InputError(
            f"there is no device '{name}'; {choices(['auto', 'cpu', 'cuda', 'cuda:N'])}"
        )
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f"PyTorch sees no GPU '{name}' here; use the device cpu or auto")
    return device
