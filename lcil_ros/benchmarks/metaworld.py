"""Meta-World's MT10: one model, 25 takes a task from its own experts, and unseen sentences."""

import tempfile
import time
from itertools import count, islice
from pathlib import Path

import numpy as np

from lcil_ros.benchmarks.yard import use_one_core
from lcil_ros.control.asking import Alarm
from lcil_ros.control.controller import Controller
from lcil_ros.control.loop import ControlLoop
from lcil_ros.core import Array, Outcome, Refusal
from lcil_ros.episodes.episode import Episode
from lcil_ros.nodes.isolation import isolate
from lcil_ros.nodes.processes import NodeProcesses, require_ros
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.policies.model import Model
from lcil_ros.progress import tell, training_progress
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.robot_file import load_robot
from lcil_ros.robot.spec import Robot
from lcil_ros.training.trainer import Recipe, train
from lcil_ros.worlds.metaworld.sentences import TAUGHT, UNSEEN
from lcil_ros.worlds.metaworld.world import MAX_STEPS, Arm, Teacher

DEMONSTRATIONS, TRIALS = 25, 20
NODES_TASK, NODES_TRIALS = "pick-place", 5


def measure(seed: int) -> dict[str, float]:
    require_ros()
    # Lower seeds were used in tuning.
    first, robot = 10**6 * (1 + seed), load_robot("metaworld")
    takes = demonstrations(robot, first)
    started = time.perf_counter()
    with training_progress() as progress:
        model = train(robot, takes, Recipe(seed=seed), progress)
    figures = {"train_s": time.perf_counter() - started}
    use_one_core()
    policy, seeds = ImitationPolicy(model), range(first - TRIALS, first)
    understood, asked = [], []
    for task, texts in UNSEEN.items():
        cases = [(texts[at % len(texts)], task, at) for at in seeds]
        runs = [run(robot, policy, None, *case)[0] for case in cases]
        figures[task.replace("-", "_")] = float(np.mean(runs))
        tell(f"{task}: {sum(runs)} of {TRIALS}")
        alarm = Alarm(model.calibration)
        good = [case for case, success in zip(cases, runs, strict=True) if success]
        asked += [run(robot, policy, alarm, *case)[1] for case in good]
        for steps in map(policy.understand, texts):
            tasks = [] if isinstance(steps, Refusal) else [step.task for step in steps]
            understood.append(tasks == TAUGHT[task][:1])
    return {
        "success": float(np.mean([figures[task.replace("-", "_")] for task in UNSEEN])),
        "understood": float(np.mean(understood)),
        "false_requests": float(np.mean(asked)),
        "nodes_success": _through_nodes(model, seeds[:NODES_TRIALS]),
        **figures,
    }


def demonstrations(robot: Robot, first_seed: int) -> list[Episode]:
    """The experts fail now and then. As a person would, it discards those takes."""
    tried = ((demonstrate(robot, task, seed) for seed in count(first_seed)) for task in TAUGHT)
    return [take for takes in tried for take in islice(filter(None, takes), DEMONSTRATIONS)]


def demonstrate(robot: Robot, task: str, seed: int) -> Episode | None:
    arm = Arm()
    arm.reset(seed, {"task": task})
    teacher, seen, commands = Teacher(arm), list[dict[str, Array]](), [arm.resting]
    while not teacher.finished:
        if len(seen) == MAX_STEPS:
            return None
        seen.append(arm.observe())
        commands.append(teacher.act())
        arm.step(commands[-1])
    return Episode(
        f"{task}-{seed}",
        tuple(dict.fromkeys([TAUGHT[task][0], TAUGHT[task][seed % len(TAUGHT[task])]])),
        {name: np.array([one[name] for one in seen]) for name in seen[0]},
        held=np.array(commands[:-1]),
        actions=np.array(commands[1:]),
        shown=np.ones(len(seen), bool),
        rests_from=robot.motion(np.array(commands[1:])).stop,
    )


def run(
    robot: Robot, policy: ImitationPolicy, alarm: Alarm | None, text: str, task: str, seed: int
) -> tuple[bool, bool]:
    """Whether the task was done before the run ended, and whether it ended in a request."""
    arm, types = Arm(), MessageTypes()
    arm.reset(seed, {"task": task})
    loop = ControlLoop(Controller(robot, policy, alarm), types)
    step = loop.controller.order(text, 0.0)
    for now in np.arange(1, 1 + MAX_STEPS) / robot.rate_hz:
        if step.outcome is not None:
            break
        for name, raw in arm.messages(now, types).items():
            loop.streams.push(name, raw, now)
        step = loop.tick(now)
        arm.step(loop.controller.held)
    return arm.succeeded, step.outcome is Outcome.ASKED


def _through_nodes(model: Model, seeds: range) -> float:
    """The real control node and simulator, in real time and with asking on."""
    isolate()
    from lcil_ros.msg import WorldState
    from lcil_ros.nodes import graph
    from lcil_ros.nodes.client import Operator
    from lcil_ros.srv import ResetWorld

    scratch, ended = tempfile.TemporaryDirectory(), []
    with scratch, NodeProcesses() as nodes, Operator(check=nodes.check) as operator:
        model.save(folder := Path(scratch.name, "model"))
        nodes.start("control", robot="metaworld", model=folder, data=scratch.name)
        nodes.start("simulator", world="metaworld")
        states = operator.listen(WorldState, graph.WORLD_STATE)
        operator.wait(lambda: operator.statuses and states, "the nodes", 120)
        for seed in seeds:
            operator.call(ResetWorld, graph.RESET_WORLD, seed=seed, change=NODES_TASK)
            operator.pause(1.0)
            outcome, _ = operator.execute(UNSEEN[NODES_TASK][seed % len(UNSEEN[NODES_TASK])])
            ended.append(outcome is Outcome.DONE and states[-1].at == NODES_TASK)
    return float(np.mean(ended))
