"""Runs a program of peers/ in an environment of its own, and calls its methods through a pipe."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lcil_ros.errors import LcilError
from lcil_ros.files import cache_folder
from lcil_ros.progress import tell

PYTHON_VARIABLE = "LCIL_PEERS_PYTHON"
_INSTALLS = [["lerobot[dataset]"], ["--no-deps", "bayesian-torch"]]


@contextmanager
def peer(name: str) -> Iterator[Callable[..., Any]]:
    program = Path(__file__).with_name("peers") / "serve.py"
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    own = {
        key: value
        for key, value in os.environ.items()
        if key not in ("PYTHONPATH", "LD_LIBRARY_PATH")
    }
    with subprocess.Popen([_python(), program, name], env=own, **pipes) as process:

        def call(method: str, *arguments: Any) -> Any:
            assert process.stdin and process.stdout
            print(json.dumps([method, *arguments]), file=process.stdin, flush=True)
            if not (line := process.stdout.readline()):
                raise LcilError(f"the peer '{name}' failed in {method}")
            return json.loads(line)

        yield call


def _python() -> Path:
    if given := os.environ.get(PYTHON_VARIABLE):
        return Path(given)
    folder = cache_folder() / "peers"
    if not (folder / "installed").exists():
        tell(f"Installing the peers in {folder}")
        # LeRobot's own Python.
        base = shutil.which("python3.12") or sys.executable
        commands = [[base, "-m", "venv", str(folder)]]
        commands += [[str(folder / "bin/pip"), "install", "--quiet", *one] for one in _INSTALLS]
        if any(subprocess.run(command, stdout=sys.stderr).returncode for command in commands):
            raise LcilError(
                f"the peers could not be installed; name a Python with them in {PYTHON_VARIABLE}"
            )
        (folder / "installed").touch()
    return folder / "bin/python"
