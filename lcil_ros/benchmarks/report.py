"""Runs a benchmark by name, and prints its figures."""

import os
import sys
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path

from lcil_ros.errors import InputError, choices
from lcil_ros.progress import print_figures

SPEED_PARTS = ["wire", "step", "bayes", "act", "scale", "soak"]
# Each is a module here, with a function `measure(seed)` that returns its figures by name.
BENCHMARKS = [
    "yard",
    "asking",
    "contexts",
    "commands",
    "speech",
    "town",
    "pusht",
    "metaworld",
    "vision",
    "faults",
    "console",
    "pointmaze",
    "places",
    "maze",
    "manipulation",
    "minatar",
    "gpu",
    "speed",
    *SPEED_PARTS,
]
DATA_VARIABLE = "LCIL_TEST_DATA"


def outside_data(part: str) -> Path:
    path = Path(os.environ.get(DATA_VARIABLE, "")) / part
    if DATA_VARIABLE not in os.environ or not path.exists():
        raise InputError(f"set {DATA_VARIABLE} to a folder with {part}; see docs/benchmarks.md")
    return path


def run_benchmark(name: str, as_json: bool, seed: int) -> None:
    if name not in BENCHMARKS:
        raise InputError(f"there is no benchmark '{name}'; {choices(BENCHMARKS)}")
    with redirect_stdout(sys.stderr):
        measured = import_module(f"lcil_ros.benchmarks.{name}").measure(seed)
    print_figures(measured, as_json)
