"""lcil record."""

import math
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING

from lcil_ros.cli.keyboard import ENTER, ESCAPE, KeyboardDrive, terminal_keys
from lcil_ros.cli.running import end_on_signals, interrupting_check
from lcil_ros.errors import LcilError
from lcil_ros.language.answers import checked_sentences
from lcil_ros.nodes.processes import require_ros
from lcil_ros.progress import tell

if TYPE_CHECKING:
    from lcil_ros.nodes.client import Operator
    from lcil_ros.nodes.take_health import TakeHealth

_PERIOD_S = 0.05
_STOP_COMMANDS = 3


def record(wordings: list[str], seconds: float | None, expert: str, namespace: str) -> None:
    sentences = checked_sentences("\n".join(wordings))
    require_ros()
    from lcil_ros.nodes.client import Operator

    if expert:
        return _record_expert(sentences, seconds, expert, namespace)
    end_on_signals()
    with Operator(namespace) as operator:
        record_take(operator, sentences, seconds)


def _record_expert(sentences: list[str], seconds: float | None, name: str, namespace: str) -> None:
    from lcil_ros.experts.protocol import load_expert
    from lcil_ros.nodes.client import Operator
    from lcil_ros.nodes.experts import LIMIT_S, record_expert

    expert = load_expert(name)
    with Operator(namespace) as operator:
        operator.check = interrupting_check()
        try:
            tell(record_expert(operator, expert, sentences, seconds or LIMIT_S))
        except KeyboardInterrupt:
            raise LcilError("interrupted before the expert was done; nothing is kept") from None


def record_take(operator: "Operator", sentences: list[str], seconds: float | None = None) -> None:
    """Records until Enter, Ctrl-C or `seconds`, which keep the take, or Esc, which does not."""
    from lcil_ros.nodes.take_health import TakeHealth
    from lcil_ros.nodes.teleop import Teleop

    teleop = Teleop(operator)
    tell(operator.start_demonstration(sentences))
    keyboard, health = KeyboardDrive(teleop.robot), TakeHealth(operator)
    typing, keep = sys.stdin.isatty(), True
    tell(keyboard.help if typing else "Drive with your teleop. Ctrl-C ends the take, and keeps it.")
    try:
        with suppress(KeyboardInterrupt), terminal_keys() if typing else nullcontext(list) as keys:
            until = time.monotonic() + (seconds or math.inf)
            keep = _drive(operator, keyboard, health, keys, teleop.send, until)
    finally:
        teleop.release()
        health.close()
        _finish(operator, keep)


def _finish(operator: "Operator", keep: bool) -> None:
    try:
        if operator.recorder_is_running:
            return tell(operator.finish_demonstration(keep))
    except LcilError:
        # DDS takes some seconds to notice that a node was killed.
        if operator.recorder_is_running:
            raise
    raise LcilError(
        "the recorder has ended; the take so far is recovered when it starts again, "
        "or by lcil train"
    )


def _drive(
    operator: "Operator",
    keyboard: KeyboardDrive,
    health: "TakeHealth",
    keys: Callable[[], list[str]],
    send: Callable[..., None],
    until: float,
) -> bool:
    stops_left = 0
    while (now := time.monotonic()) < until and operator.recorder_is_running:
        if health.has_ended:
            break
        for warning in health.news():
            tell(warning)
        for key in keys():
            if key in (ENTER, ESCAPE):
                return key == ENTER
            joint = keyboard.joint
            keyboard.press(key, now)
            if keyboard.joint != joint:
                tell(f"w and s move {keyboard.joint}")
        command = keyboard.shares(now)
        # Silent while no key is held, so that a joystick can drive instead.
        if command.any() or stops_left:
            send(command)
            stops_left = _STOP_COMMANDS if command.any() else stops_left - 1
        operator.pause(_PERIOD_S)
    return True
