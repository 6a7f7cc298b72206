"""Runs a benchmark by name, and prints its figures."""

import json
import sys
from contextlib import redirect_stdout
from importlib import import_module

from lcil_ros.errors import InputError, choices

# Each is a module here, with a function `measure(seed)` that returns its figures by name.
BENCHMARKS = ["yard"]


def run_benchmark(name: str, as_json: bool, seed: int) -> None:
    if name not in BENCHMARKS:
        raise InputError(f"there is no benchmark '{name}'; {choices(BENCHMARKS)}")
    with redirect_stdout(sys.stderr):
        measured = import_module(f"lcil_ros.benchmarks.{name}").measure(seed)
    figures = {key: round(float(value), 4) for key, value in measured.items()}
    if as_json:
        print(json.dumps(figures, allow_nan=False))
    else:
        print("\n".join(f"{key:36}{value:g}" for key, value in figures.items()))
