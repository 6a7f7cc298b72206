import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from errands import ERRAND, ERRAND_CART, Parker, PostWorld
from helpers import cart
from lcil_ros.episodes.replay import load_episodes
from lcil_ros.experts.rig import Rig
from lcil_ros.training.trainer import Recipe, train

APART = ["unshare", "--map-root-user", "--net"]


def test_a_cut_link_stops_the_robot_and_loses_no_episode(tmp_path):
    wire = ["ip", "link", "add", "one", "type", "veth", "peer", "name", "other"]
    if not (shutil.which("ip") and subprocess.run([*APART, *wire]).returncode == 0):
        pytest.skip("needs iproute2, and the right to make network namespaces")
    rig, data = Rig(cart(ERRAND_CART), PostWorld(), 200), tmp_path / "robot"
    for at in range(3):
        rig.world.reset(0.0, 0.5 + at / 5)
        rig.record(Parker(), [ERRAND], data, f"take-{at}")
    train(*load_episodes(data, print), Recipe("cil", steps=20)).save(tmp_path / "model")
    here = Path(__file__).parent
    found = os.pathsep.join(filter(None, [str(here.parent), os.environ.get("PYTHONPATH")]))
    command = [*APART, sys.executable, here / "two_machines.py", tmp_path]
    assert (
        subprocess.run(command, env=os.environ | {"PYTHONPATH": found}, timeout=500).returncode == 0
    )
