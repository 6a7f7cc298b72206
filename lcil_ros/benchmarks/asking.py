"""Does the robot ask when it would fail, and only then? Does showing it mend that?"""

import math
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from itertools import count
from pathlib import Path

import numpy as np

from lcil_ros.benchmarks.yard import first_seeds, success, taught_model, trial, trials, use_one_core
from lcil_ros.control.asking import Alarm, AskingSettings
from lcil_ros.core import Outcome
from lcil_ros.nodes.isolation import isolate
from lcil_ros.nodes.processes import NodeProcesses, require_ros
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.policies.model import Model, load_model
from lcil_ros.progress import tell
from lcil_ros.training.yard_rig import Run, YardRig
from lcil_ros.worlds.yard.changes import CHANGES, OBSTACLE, STRANGER
from lcil_ros.worlds.yard.scene import FIELD_OF_VIEW, sightings
from lcil_ros.worlds.yard.teacher import TAUGHT_TARGETS
from lcil_ros.worlds.yard.world import STEP_S

# No setting of the product was chosen with these in view.
HELD_OUT = {
    "swapped_steering", "grainy_camera", "overcast_sky", "tired_battery", "covered_lens",
    "frozen_camera", "haze", "stiff_steering", "bright_light", "dark_corners",
}  # fmt: skip
# The two that are left out are the vision benchmark's and the console's.
KINDS = tuple(change for change in CHANGES if change not in ("rough_floor", "lights_off"))
TAUGHT_CHANGES = ["new_floor", "tilted_camera", "smeared_camera"]
FAMILIAR, PER_CHANGE, AFTER_TEACHING, DEMONSTRATIONS = 300, 24, 60, 5
EARLY_S = 2.0
# Things are changed before a run. The other changes strike half of their runs after a second.
_OF_THINGS = {"target_absent", "target_repainted", "new_obstacle", "fewer_things"}
_LATE_ONSET = 10


@dataclass(frozen=True)
class Case:
    """One layout. `delay_s` runs from the change becoming observable to the stop, if any."""

    change: str
    would_succeed: bool
    delay_s: float | None


def measure(seed: int) -> dict[str, float]:
    require_ros()
    isolate()
    first = first_seeds(seed)[1] + 10_000
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model = taught_model(folder, seed)[0]
        use_one_core()
        figures = detection(folder / "model", first)
        before = success(model, first)
        lessons = {
            change: _teach(folder, change, TAUGHT_TARGETS[at], first + 1000 * (at + 30), first)
            for at, change in enumerate(TAUGHT_CHANGES)
        }
    for change, lesson in lessons.items():
        lesson["forgetting"] = before - lesson.pop("familiar_success")
        figures |= {f"{change}_{key}": value for key, value in lesson.items()}
    gathered = {key: [one[key] for one in lessons.values()] for key in lessons[TAUGHT_CHANGES[0]]}
    means = {key: float(np.mean(values)) for key, values in gathered.items()}
    return figures | means | {"teach_s": max(gathered["teach_s"])}


def detection(model: Path, first: int, changes: tuple[str, ...] = KINDS) -> dict[str, float]:
    layouts = [("", first + at) for at in range(FAMILIAR)] + [
        (change, first + 1000 * kind + at)
        for kind, change in enumerate(changes, 1)
        for at in range(PER_CHANGE)
    ]
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        judged = list(pool.map(partial(_cases, model), *zip(*layouts, strict=True)))
    ours, papers = ([pair[at] for pair in judged] for at in range(2))
    groups = {
        "": ours,
        "tuned_": [case for case in ours if case.change and case.change not in HELD_OUT],
        "held_out_": [case for case in ours if case.change in HELD_OUT],
        "paper_": papers,
        **{f"{change}_": [case for case in ours if case.change == change] for change in changes},
    }
    return {name + key: v for name, cases in groups.items() for key, v in _rates(cases).items()}


@cache
def _loaded(folder: Path) -> tuple[ImitationPolicy, list[Alarm]]:
    use_one_core()
    model = load_model(folder)
    rules = AskingSettings(), AskingSettings(rule="paper")
    return ImitationPolicy(model), [Alarm(model.calibration, rule) for rule in rules]


def _cases(model: Path, change: str, seed: int) -> list[Case]:
    """The layout is run without an alarm, to see what would happen, and then with each."""
    policy, alarms = _loaded(model)
    onset = 0 if change in _OF_THINGS else _LATE_ONSET * (seed // len(TAUGHT_TARGETS) % 2)
    rig = YardRig(change=change, onset=onset)
    unwatched = trial(rig, policy, None, seed)
    observable = _observable_tick(rig, unwatched)
    return [
        Case(
            change,
            unwatched.success,
            STEP_S * (len(run.poses) - observable) if run.stopped else None,
        )
        for run in (trial(rig, policy, alarm, seed) for alarm in alarms)
    ]


def _observable_tick(rig: YardRig, run: Run) -> float:
    """A new thing shows when it comes into view; an absent one when all directions have."""
    if rig.change == "target_absent":
        headings = np.unwrap([pose.heading for pose in run.poses])
        swept = np.maximum.accumulate(headings) - np.minimum.accumulate(headings)
        shows = (swept >= math.tau - FIELD_OF_VIEW).tolist()
    elif rig.change in ("new_obstacle", "target_repainted"):
        views = (sightings(rig.world.things, pose) for pose in run.poses)
        shows = [any(one.name in (OBSTACLE, STRANGER) for one in view) for view in views]
    else:
        return rig.onset
    return shows.index(True) if True in shows else math.inf


def _rates(cases: list[Case]) -> dict[str, float]:
    failing = [case for case in cases if not case.would_succeed]
    asked = [(case.change, case.delay_s is not None) for case in cases if case.would_succeed]
    shares = {
        "would_fail": [not case.would_succeed for case in cases],
        "caught": [case.delay_s is not None for case in failing],
        "caught_early": [
            case.delay_s is not None and case.delay_s <= EARLY_S for case in failing if case.change
        ],
        "false_requests": [request for change, request in asked if not change],
        "needless_requests": [request for change, request in asked if change],
    }
    return {key: float(np.mean(marks)) for key, marks in shares.items() if marks}


def _teach(folder: Path, change: str, target: str, first: int, familiar: int) -> dict[str, float]:
    """Shows one command five times in one changed world, through the real nodes."""
    from lcil_ros.nodes.client import Operator
    from lcil_ros.nodes.yard_client import YardClient

    text, seeds, namespace = f"go to the {target}", count(first), f"/{change}"
    with NodeProcesses(namespace) as nodes, Operator(namespace, nodes.check) as operator:
        nodes.start_robot(robot="yard", data=folder / change, model=folder / "model")
        nodes.start("simulator")
        operator.wait(
            lambda: any(one.state == "idle" for one in operator.learning), "the learner", 300
        )
        yard, trained, shown = YardClient(operator), operator.status.model, 0
        yard.reset(next(seeds), change, first)
        if yard.execute(text)[0] is Outcome.ASKED:
            shown += yard.answer_request(text)
        while shown < DEMONSTRATIONS:
            yard.reset(next(seeds), change, first)
            shown += yard.demonstrate([text])
        tell(operator.wait_until_learned(trained))
        teach_s = time.monotonic() - yard.last_take_ended
        learned = load_model(operator.status.model)
    rig = YardRig(change=change, change_seed=first)

    def succeeding(model: Model, only: str = "") -> float:
        runs = trials(model, first + 500, AFTER_TEACHING, True, rig, only)
        return float(np.mean([run.success for run in runs]))

    return {
        "teach_s": teach_s,
        "untaught_success": succeeding(load_model(trained), target),
        "taught_success": succeeding(learned, target),
        "taught_success_all_commands": succeeding(learned),
        "familiar_success": success(learned, familiar),
    }
