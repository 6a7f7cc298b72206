"""What an expert in Python has to provide, and how one is found by name."""

import pkgutil
import runpy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from lcil_ros.core import Array, Frame
from lcil_ros.errors import InputError
from lcil_ros.procedures import Procedure


@dataclass(frozen=True)
class Decision:
    """`commands` has the fields of each action group, by its name. One that is left out rests.

    A search need be given only once. With `done`, the robot rests and the take ends.
    """

    commands: Mapping[str, Sequence[float] | Array]
    procedure: Procedure | None = None
    done: bool = False


class Expert(Protocol):
    def decide(self, command: str, frame: Frame) -> Decision:
        """Is called once a tick. `command` is the take's sentence."""


def load_expert(name: str) -> Expert:
    """Makes one of the class in "file.py:Class" or "package.module:Class"."""
    place, _, member = name.rpartition(":")
    if not (place and member):
        raise InputError(f"'{name}' names no expert; write it like my_expert.py:MyExpert")
    try:
        if place.endswith(".py"):
            expert: Expert = runpy.run_path(str(Path(place).expanduser()))[member]()
        else:
            expert = pkgutil.resolve_name(name)()
    except KeyError as error:
        raise InputError(f"{place} has no {error}") from None
    except Exception as error:
        raise InputError(f"the expert {name} cannot be made: {error!r}") from None
    if not callable(getattr(expert, "decide", None)):
        raise InputError(f"{name} has no method decide(command, frame)")
    return expert
