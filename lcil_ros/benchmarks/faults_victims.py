"""The product's programs as processes to kill, and a disk to fill."""

import multiprocessing
import os
import re
import resource
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path

import psutil

_PROGRAMS = {
    "recorder": "lcil_ros.nodes.recorder",
    "learner": "lcil_ros.nodes.learner",
    "trainer": "lcil_ros.cli.main",
}
# Each victim is forked from a process that has these loaded, as they take seconds.
_WARM = [
    "lcil_ros.benchmarks.faults_storage",
    *_PROGRAMS.values(),
    "lcil_ros.cli.training",
    "lcil_ros.training.learner",
    "torch._dynamo",
]
_DDS_SEGMENT_LOCK = re.compile(r"/dev/shm/fast(dds|rtps)_[0-9a-f]+_el")


class Victim:
    """One of the programs. It is killed at the end of its `with`, if not before."""

    def __init__(self, name: str, arguments: Sequence[object], may_write: bool = True) -> None:
        self.name, module = name, _PROGRAMS[name]
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(_WARM)
        self.process = context.Process(
            target=_run, args=[module, [*map(str, arguments)], dict(os.environ), may_write]
        )
        self.process.start()

    def __enter__(self) -> "Victim":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def kill(self) -> bool:
        """Says whether it was still running."""
        locks = []
        with suppress(psutil.Error):
            if self.process.is_alive():
                locks = [file.path for file in psutil.Process(self.process.pid).open_files()]
        self.process.kill()
        self.process.join()
        # Fast DDS leaves a killed node's shared memory behind, and hundreds would fill it.
        for lock in filter(_DDS_SEGMENT_LOCK.fullmatch, locks):
            for leftover in (lock, lock.removesuffix("_el")):
                Path(leftover).unlink(missing_ok=True)
        return (self.process.exitcode or 0) < 0


def forbid_writing(pid: int) -> None:
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, 0))


def _run(module: str, arguments: list[str], environment: dict[str, str], may_write: bool) -> None:
    os.environ.update(environment)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    sys.argv[1:] = arguments
    if not may_write:
        forbid_writing(os.getpid())
    import_module(module).main()


@contextmanager
def small_disk(folder: Path) -> Iterator[bool]:
    """Says whether a small file system could be mounted there, which takes root."""
    command = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", str(folder)]
    mounted = bool(shutil.which("mount")) and not (
        subprocess.run(command, capture_output=True).returncode
    )
    try:
        yield mounted
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", str(folder)], check=True)


def fill(file: Path) -> None:
    """Only for a file on a `small_disk`."""
    with suppress(OSError), file.open("wb", buffering=0) as ballast:
        while ballast.write(bytes(4096)):
            pass
