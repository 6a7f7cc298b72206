"""Every figure of speed in one run, each part in a fresh process."""

import json
import subprocess
import sys

from lcil_ros.benchmarks.report import SPEED_PARTS
from lcil_ros.errors import LcilError

LCIL = [sys.executable, "-m", "lcil_ros.cli.main"]


def measure(seed: int) -> dict[str, float]:
    figures: dict[str, float] = {}
    for part in SPEED_PARTS:
        command = [*LCIL, "bench", part, "--json", "--seed", str(seed)]
        ended = subprocess.run(command, stdout=subprocess.PIPE)
        if ended.returncode:
            raise LcilError(f"the part '{part}' failed; the figures so far were {figures}")
        figures |= json.loads(ended.stdout.splitlines()[-1])
    return figures
