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
from lcil_ros.robot.actions import Action

HELP = """\
  u i o     Hold a key or an arrow to drive; any other key stops. J and L go sideways.
  j k l     + and - change the speed.
  m , .     Enter keeps the take. Esc discards it."""
ESCAPE, ENTER = "\x1b", "\n"
# The layout of teleop_twist_keyboard, as (linear.x, linear.y, angular.z).
_MOVES = {
    "u": (1, 0, 1), "i": (1, 0, 0), "o": (1, 0, -1),
    "j": (0, 0, 1), "l": (0, 0, -1), "J": (0, 1, 0), "L": (0, -1, 0),
    "m": (-1, 0, -1), ",": (-1, 0, 0), ".": (-1, 0, 1),
}  # fmt: skip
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
    """Turns keys into one action group's commands, at a share of its limits."""

    def __init__(self, action: Action) -> None:
        self._action, self._share = action, 0.5
        self._key, self._until = "", -np.inf

    def press(self, key: str, now: float) -> None:
        self._share = min(max(self._share + _SPEED_STEPS.get(key, 0), 0.1), 1.0)
        repeated = key == self._key and now < self._until
        self._key, self._until = key, now + (_REPEAT_HOLD_S if repeated else _FIRST_HOLD_S)

    def command(self, now: float) -> Array:
        """(fields,), all zero unless a driving key is held."""
        move = _MOVES.get(self._key if now < self._until else "", (0, 0, 0))
        signs = dict(zip(["linear.x", "linear.y", "angular.z"], move, strict=True))
        wanted = [
            abs(sign) * self._action.limits[name][sign > 0]
            for name in self._action.fields
            for sign in [signs.get(name, 0)]
        ]
        return self._share * np.array(wanted) + 0.0
