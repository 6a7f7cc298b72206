import os
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from helpers import lcil
from lcil_ros.core import Outcome
from lcil_ros.nodes.client import Operator

LAUNCH = """
import sys
from launch import LaunchDescription, LaunchService
from launch.actions import IncludeLaunchDescription
service = LaunchService()
arguments = [one.split(":=") for one in sys.argv[2:]]
included = IncludeLaunchDescription(sys.argv[1], launch_arguments=arguments)
service.include_launch_description(LaunchDescription([included]))
sys.exit(service.run())
"""


def test_the_scripted_story_happens():
    ended = lcil("demo", "--scripted", "--no-console", timeout=400)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert "The robot is at the yellow ball" in ended.stdout


def test_the_demo_takes_typed_commands():
    ended = lcil("demo", stdin="go to the blue ball\n/nonsense\nfly to the moon\n")
    assert ended.returncode == 0, ended.stderr
    assert "The robot is at the blue ball" in ended.stdout and "asks to be shown" in ended.stdout
    assert "leaked" not in ended.stderr


@pytest.mark.skipif(not find_spec("launch_ros"), reason="needs launch_ros")
def test_the_launch_files_bring_up_a_robot_that_obeys(tmp_path, new_namespace):
    namespace, path = new_namespace(), Path(__file__).parents[2] / "launch/demo.launch.py"
    arguments = {"domain": os.environ["ROS_DOMAIN_ID"], "namespace": namespace, "data": tmp_path}
    command = [sys.executable, "-c", LAUNCH, path, *(f"{k}:={v}" for k, v in arguments.items())]
    with (
        subprocess.Popen(command, start_new_session=True) as launched,
        Operator(namespace) as operator,
    ):
        try:
            operator.wait(lambda: operator.statuses, "the control node", 120)
            assert operator.execute("go to the red ball")[0] is Outcome.DONE
        finally:
            os.killpg(launched.pid, signal.SIGINT)
