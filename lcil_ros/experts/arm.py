"""A scripted expert for four of Meta-World's tasks, which shows its waypoints."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lcil_ros.core import Array, Frame
from lcil_ros.errors import InputError, choices
from lcil_ros.experts.protocol import Decision
from lcil_ros.procedures import Steps
from lcil_ros.worlds.metaworld.sentences import TAUGHT

OPEN, CLOSED = -1.0, 1.0
# In m/s for each metre that is left.
_GAIN = 1.5


@dataclass(frozen=True)
class Scene:
    """Places are x, y and z in metres. `jaws` goes from OPEN to CLOSED."""

    hand: Array
    thing: Array
    goal: Array
    jaws: float

    def within(self, sideways: float, above: float = np.inf) -> bool:
        """Whether the hand is this near to the thing."""
        gap = self.hand - self.thing
        return bool(np.hypot(*gap[:2]) < sideways and gap[2] < above)


# A step is a name, a waypoint, the gripper's command, and whether it is behind us.
Script = list[tuple[str, Array, float, bool]]


def _pick_and_place(scene: Scene) -> Script:
    is_held = scene.within(0.025, 0.06) and scene.jaws > -0.3
    is_there = np.linalg.norm(scene.goal - scene.thing) < 0.04
    return [
        ("above the puck", np.add(scene.thing, [-0.005, 0, 0.1]), OPEN, scene.within(0.025)),
        ("down to it", np.add(scene.thing, [-0.005, 0, 0.02]), OPEN, scene.within(0.025, 0.045)),
        ("grip", np.add(scene.thing, [-0.005, 0, 0.03]), CLOSED, is_held),
        ("to the goal", np.add(scene.goal, [0, 0, 0.035]), CLOSED, bool(is_there)),
    ]


def _open_the_drawer(scene: Scene) -> Script:
    is_out = scene.thing[1] - scene.goal[1] < 0.015
    return [
        ("above the handle", np.add(scene.thing, [0, 0, 0.2]), OPEN, scene.within(0.03)),
        ("into the handle", np.subtract(scene.thing, [0, 0, 0.02]), OPEN, scene.within(0.06, 0.02)),
        ("pull", np.subtract(scene.thing, [0, 0.08, 0.02]), OPEN, bool(is_out)),
    ]


def _press_the_button(scene: Scene) -> Script:
    is_down = scene.thing[2] - scene.goal[2] < 0.015
    return [
        ("above the button", np.add(scene.thing, [0, 0, 0.12]), CLOSED, scene.within(0.03)),
        ("press", np.subtract(scene.thing, [0, 0, 0.02]), CLOSED, bool(is_down)),
    ]


SCRIPTS: dict[str, Callable[[Scene], Script]] = {
    "pick-place": _pick_and_place,
    "push": _pick_and_place,
    "drawer-open": _open_the_drawer,
    "button-press-topdown": _press_the_button,
}


class Waypoints:
    """It takes the sentences in worlds/metaworld/sentences.py."""

    def decide(self, command: str, frame: Frame) -> Decision:
        task = next((task for task in SCRIPTS if command in TAUGHT[task]), None)
        if task is None:
            raise InputError(f"it has no such script; {choices(TAUGHT[one][0] for one in SCRIPTS)}")
        seen = frame.arrays["scene"]
        scene = Scene(seen[:3], seen[3:6], seen[-3:], frame.arrays["joints"][0])
        script = SCRIPTS[task](scene)
        behind = max((at + 1 for at, step in enumerate(script) if step[3]), default=0)
        if behind == len(script):
            return Decision({}, done=True)
        names, waypoints, jaws, _ = zip(*script[behind:], strict=True)
        commands = {"hand": _GAIN * (waypoints[0] - scene.hand), "jaws": jaws[:1]}
        return Decision(commands, Steps(names, np.array(waypoints), scene.hand))
