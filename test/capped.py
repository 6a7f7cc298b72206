"""Runs a test's function in a child process that has only so much memory and CPU time."""

import json
import os
import resource
import subprocess
import sys
from importlib import import_module

import psutil


def run_capped(function, *arguments, memory_mb=512, cpu_s=20):
    """`function` is at the top level of a module in test/, and `arguments` fit in JSON.

    The caps count from when that module has been imported.
    """
    job = [function.__module__, function.__name__, arguments, memory_mb, cpu_s]
    # Every thread reserves address space, so a machine with more cores would have less left.
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1")
    child = subprocess.run(
        [sys.executable, __file__, json.dumps(job)],
        env=os.environ | threads,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=30 * cpu_s,
    )
    assert child.returncode == 0, f"exit status {child.returncode}\n{child.stderr[-4000:]}"


def _run(module, name, arguments, memory_mb, cpu_s):
    function, process = getattr(import_module(module), name), psutil.Process()
    memory = process.memory_info().vms + memory_mb * 2**20
    seconds = round(sum(process.cpu_times()[:2]) + cpu_s)
    resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    function(*arguments)


if __name__ == "__main__":
    _run(*json.loads(sys.argv[1]))
