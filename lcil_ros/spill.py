"""Large arrays that move to the disk when they would crowd the memory."""

import math
import os
import resource
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from numpy.typing import DTypeLike, NDArray

from lcil_ros.files import cache_folder

MEMORY_VARIABLE = "LCIL_MEMORY_MB"
# The most that a process takes, as a share of what it could: the rest is for PyTorch and the robot.
_SHARE = 0.5
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def roomy_array(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An array to fill. On the disk it is a file without a name, so no crash leaves it behind."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size <= max(_room(), 0):
        return np.empty(shape, dtype)
    # Not /tmp, which is often memory itself.
    folder = cache_folder()
    folder.mkdir(parents=True, exist_ok=True)
    # Each mapping keeps a file open.
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with tempfile.TemporaryFile(dir=folder) as file:
        # A full disk is then an error here, and not a crash at some later write.
        os.posix_fallocate(file.fileno(), 0, size)
        return np.memmap(file, dtype, "r+", shape=shape)


def _room() -> float:
    """The bytes that this process may still take."""
    memory = psutil.Process().memory_info()
    taken = memory.rss - memory.shared
    if MEMORY_VARIABLE in os.environ:
        return float(os.environ[MEMORY_VARIABLE]) * 1e6 - taken
    possible = taken + psutil.virtual_memory().available
    if _CONTAINER_LIMIT.is_file() and (limit := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        possible = min(possible, int(limit))
    return float(_SHARE * possible - taken)
