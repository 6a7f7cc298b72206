"""Driving from a terminal, which reports a held key as repeats and never its release."""

import os
import re
import select
import sys
import termios
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from lcil_ros.core import Array
from lcil_ros.robot.spec import Robot

_BASE_HELP = """\
  u i o     Hold a key or an arrow to drive; any other key stops.
  j k l     J and L go sideways.
  m , ."""
_JOINT_HELP = "  w s       Hold one to move a joint up or down. a and d choose the joint: {}."
_HELP = "  + -       Change the speed. Enter keeps the take. Esc discards it."
ESCAPE, ENTER = "\x1b", "\n"
# The layout of teleop_twist_keyboard, as (linear.x, linear.y, angular.z).
_MOVES = {
    "u": (1, 0, 1), "i": (1, 0, 0), "o": (1, 0, -1),
    "j": (0, 0, 1), "l": (0, 0, -1), "J": (0, 1, 0), "L": (0, -1, 0),
    "m": (-1, 0, -1), ",": (-1, 0, 0), ".": (-1, 0, 1),
}  # fmt: skip
_JOGS, _CHOICES = {"w": 1, "s": -1}, {"a": -1, "d": 1}
_ARROWS = {"A": "i", "B": ",", "C": "l", "D": "j"}
_KEY = re.compile(r"\x1b[\[O][0-9;]*[@-~]|\x1b[^\x1b]|.", re.DOTALL)
# A terminal waits about half a second before it starts to repeat a key.
_FIRST_HOLD_S, _REPEAT_HOLD_S = 0.6, 0.15
_SPEED_STEPS = {"+": 0.1, "=": 0.1, "-": -0.1}


def split_keys(typed: str) -> list[str]:
    """An arrow becomes the letter that drives the same way."""
    return [_ARROWS.get(key[-1], key) if len(key) > 2 else key for key in _KEY.findall(typed)]


@contextmanager
def terminal_keys() -> Iterator[Callable[[], list[str]]]:
    """Gives a function that returns the keys pressed since its last call."""
    terminal = sys.stdin.fileno()
    usual = termios.tcgetattr(terminal)
    tty.setcbreak(terminal)

    def pressed() -> list[str]:
        waiting = select.select([terminal], [], [], 0)[0]
        typed = os.read(terminal, 4096).decode(errors="replace") if waiting else ""
        return split_keys(typed.replace("\r", ENTER))

    try:
        yield pressed
    finally:
        termios.tcsetattr(terminal, termios.TCSAFLUSH, usual)


class KeyboardDrive:
    """Turns keys into shares of full speed, for the first base and for one joint at a time."""

    def __init__(self, robot: Robot) -> None:
        self._fields, self._share = robot.action_fields, 0.5
        self._base = next((name for name, one in robot.actions.items() if not one.is_joints), None)
        self._joints = [field for field in self._fields if robot.actions[field[0]].is_joints]
        self._key, self._until, self._chosen = "", -np.inf, 0

    @property
    def help(self) -> str:
        base = [_BASE_HELP] if self._base else []
        joints = [_JOINT_HELP.format(self.joint)] if self._joints else []
        return "\n".join([*base, *joints, _HELP])

    @property
    def joint(self) -> str:
        return "{1} of {0}".format(*self._joints[self._chosen]) if self._joints else ""

    def press(self, key: str, now: float) -> None:
        self._share = min(max(self._share + _SPEED_STEPS.get(key, 0), 0.1), 1.0)
        self._chosen = (self._chosen + _CHOICES.get(key, 0)) % max(len(self._joints), 1)
        # A tap is to nudge a joint, even if a key that is held then makes it pause once.
        brief = key in _JOGS or (key == self._key and now < self._until)
        self._key, self._until = key, now + (_REPEAT_HOLD_S if brief else _FIRST_HOLD_S)

    def shares(self, now: float) -> Array:
        """(fields,), all zero unless a driving key is held."""
        key = self._key if now < self._until else ""
        move = zip(["linear.x", "linear.y", "angular.z"], _MOVES.get(key, (0, 0, 0)), strict=True)
        signs = {(self._base, name): sign for name, sign in move}
        if self._joints:
            signs[self._joints[self._chosen]] = _JOGS.get(key, 0)
        return self._share * np.array([signs.get(field, 0) for field in self._fields])
