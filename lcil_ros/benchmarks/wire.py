"""What the processes and DDS add: from a camera to its command, and from the start to the first."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from lcil_ros.benchmarks.speed import LCIL
from lcil_ros.benchmarks.step import few_takes, sketched
from lcil_ros.core import Mode
from lcil_ros.nodes.isolation import isolate
from lcil_ros.nodes.lineup import dds_profile
from lcil_ros.nodes.processes import NodeProcesses, require_ros
from lcil_ros.robot.robot_file import dump_robot

FRAMES, FEWER_FRAMES, STARTS = 1800, 450, 3
_ENDS = [sys.executable, "-m", "lcil_ros.benchmarks.wire_ends"]


def measure(seed: int) -> dict[str, float]:
    require_ros()
    isolate()
    with tempfile.TemporaryDirectory() as scratch:
        figures = _answers(Path(scratch), seed)
        ready_s = statistics.median(_ready_s(Path(scratch), at) for at in range(STARTS))
    return figures | {"ready_s": ready_s, "help_s": statistics.median(_help_s() for _ in range(5))}


def _answers(data: Path, seed: int) -> dict[str, float]:
    from lcil_ros.benchmarks.wire_ends import RATE_HZ
    from lcil_ros.nodes.client import Operator

    sources = {"camera": "camera", "odometry": "odometry"}
    model, robot = sketched(*few_takes(seed), sources, rate_hz=float(RATE_HZ))
    model.save(data / "model")
    (data / "robot.yaml").write_text(dump_robot(robot))
    profiled = os.environ | dds_profile(os.environ)

    def camera(frames: int, has_profile: bool, reliable: bool = True) -> list[float]:
        command = [
            *_ENDS,
            "camera",
            str(frames),
            str(reliable),
            model.manifest.tasks[0].sentences[0],
        ]
        ended = subprocess.run(
            command, env=profiled if has_profile else None, stdout=subprocess.PIPE, check=True
        )
        return list(json.loads(ended.stdout.splitlines()[-1]))

    with subprocess.Popen([*_ENDS, "empty"], env=profiled) as empty:
        try:
            figures = {"empty_p50_ms": camera(FEWER_FRAMES, True)[1]}
        finally:
            empty.kill()
    with NodeProcesses(extra=["--ros-args", "-p", "c:=0.0"]) as nodes:
        nodes.start_robot(console=True, robot=data / "robot.yaml", model=data / "model", data=data)
        with Operator(check=nodes.check) as operator:
            operator.wait(lambda: operator.statuses and operator.learning, "the nodes", 120)
            operator.pause(10.0)
        for name, case in {
            "": (FRAMES, True, True),
            "best_effort_": (FEWER_FRAMES, True, False),
            "no_profile_": (FEWER_FRAMES, False, True),
            "no_profile_best_effort_": (FEWER_FRAMES, False, False),
        }.items():
            figures[f"{name}frames_answered"], figures[f"{name}answer_p50_ms"] = camera(*case)
    return {"overhead_p50_ms": figures["answer_p50_ms"] - figures["empty_p50_ms"], **figures}


def _ready_s(data: Path, attempt: int) -> float:
    """From starting lcil run, with the simulator going, until a command runs."""
    from std_msgs.msg import String

    from lcil_ros.nodes import graph
    from lcil_ros.nodes.client import Operator

    with (
        NodeProcesses(space := f"/start_{attempt}") as nodes,
        Operator(space, nodes.check) as operator,
    ):
        nodes.start("simulator")
        orders = operator.node.create_publisher(String, graph.COMMAND, 1)
        operator.pause(3.0)
        arguments = [
            "--robot",
            "yard",
            "--model",
            "yard",
            "--data",
            str(data),
            "--namespace",
            space,
        ]
        started = time.perf_counter()
        with subprocess.Popen([*LCIL, "run", *arguments]) as run:
            try:
                operator.wait(lambda: operator.statuses, "the control node", 120)
                while not any(one.mode == Mode.RUNNING for one in operator.statuses):
                    orders.publish(String(data="go to the red box"))
                    operator.pause(0.1)
                return time.perf_counter() - started
            finally:
                run.terminate()


def _help_s() -> float:
    started = time.perf_counter()
    subprocess.run([*LCIL, "--help"], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started
