"""lcil run, lcil sim and lcil say."""

import signal
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from lcil_ros.core import Outcome
from lcil_ros.errors import InputError, LcilError, choices
from lcil_ros.language.answers import is_stop
from lcil_ros.language.words import checked_sentence
from lcil_ros.nodes.processes import NodeProcesses, require_ros
from lcil_ros.worlds import WORLDS

_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def run(
    robot: str, namespace: str, params_file: Path | None, use_sim_time: bool, **arguments: Any
) -> None:
    """`arguments` are the other launch arguments."""
    from lcil_ros.policies.folder import find_model
    from lcil_ros.robot.robot_file import load_robot

    # Each node would report these by itself, and a workstation's would be started again for ever.
    load_robot(robot)
    if arguments["model"]:
        find_model(arguments["model"])
    extra = ["--ros-args", "-p", "use_sim_time:=true"] if use_sim_time else []
    if params_file:
        extra += ["--ros-args", "--params-file", str(params_file)]
    with NodeProcesses(namespace, extra) as nodes:
        nodes.start_robot(robot=robot, **arguments)
        _attend(nodes)


def simulate(world: str, seed: int, namespace: str, lessons: Path | None) -> None:
    if world not in WORLDS:
        raise InputError(f"there is no world '{world}'; {choices(WORLDS)}")
    if lessons and world not in ("yard", "maze"):
        raise InputError("only the yard and the maze have --lessons")
    if lessons and world == "maze":
        from lcil_ros.experts.maze import record_lessons

        return record_lessons(lessons.expanduser(), seed)
    if lessons:
        from lcil_ros.progress import track
        from lcil_ros.training.yard_rig import LESSONS, YardRig

        YardRig().record(lessons, track(LESSONS, "Demonstrating"), seed)
        return
    with NodeProcesses(namespace) as nodes:
        nodes.start("simulator", world=world, seed=seed)
        _attend(nodes)


def say(
    text: str, audio: Path | None, image: Path | None, pose: Sequence[float] | None, namespace: str
) -> None:
    if not (audio or image or pose or is_stop(text)):
        text = checked_sentence(text)
    require_ros()
    from lcil_ros.nodes.client import Operator
    from lcil_ros.nodes.goal_client import go_to_picture, go_to_pose, read_picture

    picture = read_picture(image) if image else None
    end_on_signals()
    with Operator(namespace) as operator:
        if audio:
            from lcil_ros.cli.understanding import transcripts

            if not (text := next(transcripts([audio], operator.status.taught))):
                raise LcilError(f"no speech was heard in {audio}")
            print(f"heard: {text}")
        operator.check = interrupting_check()
        try:
            if picture is not None:
                outcome, message = go_to_picture(operator, picture)
            else:
                outcome, message = go_to_pose(operator, *pose) if pose else operator.execute(text)
        except KeyboardInterrupt:
            outcome, message = Outcome.INTERRUPTED, "cancelled"
    if outcome is Outcome.ASKED:
        message += ".\nYour next driving is recorded as showing it. To drop it: lcil say cancel"
    if outcome is not Outcome.DONE:
        raise LcilError(describe(outcome, message))
    print(message)


def trigger(service: str, namespace: str) -> None:
    require_ros()
    from std_srvs.srv import Trigger

    from lcil_ros.nodes.client import Operator

    with Operator(namespace) as operator:
        print(operator.call(Trigger, service))


def describe(outcome: Outcome, message: str) -> str:
    if outcome is Outcome.DONE:
        return message
    lead = "the robot asks to be shown" if outcome is Outcome.ASKED else outcome.name.lower()
    return f"{lead}: {message}"


def end_on_signals() -> None:
    """A kill or a closed terminal unwinds as Ctrl-C does, so that nothing is left moving."""
    for number in _ENDINGS:
        signal.signal(number, signal.default_int_handler)


def interrupting_check() -> Callable[[], None]:
    """Raised at any line, an interrupt could break the executor that has to stop the robot."""
    return partial(_interrupt_once, _noted_signals())


def _noted_signals() -> list[int]:
    """A list that grows by each signal to end, which then does nothing else."""
    signals: list[int] = []
    for number in _ENDINGS:
        signal.signal(number, lambda received, _: signals.append(received))
    return signals


def _interrupt_once(signals: list[int]) -> None:
    if signals:
        signals.clear()
        raise KeyboardInterrupt


def _attend(nodes: NodeProcesses) -> None:
    """Waits for Ctrl-C or for a node to end, whose status becomes ours."""
    # An exception raised within Popen.poll can leave its lock held, and the last wait would hang.
    signals = _noted_signals()
    while not (ended := nodes.ended()) and not signals:
        time.sleep(0.1)
    if ended and not signals:
        if ended[1] < 0:
            nodes.check()
        sys.exit(ended[1])
