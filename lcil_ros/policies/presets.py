"""The named methods, as combinations of the same parts."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from lcil_ros.errors import InputError, choices


@dataclass(frozen=True)
class Preset:
    """`condition` is what tells the tasks apart; `window` is how many ticks the network sees."""

    condition: Literal["nothing", "one_hot", "sentence"]
    decoder: bool = False
    bayesian: bool = False
    window: Annotated[int, Field(ge=1, le=16)] = 1


# It learns places, and beside them the skills of `lcil`.
CONTRASTIVE = "contrastive"
# It clones an expert's search, or its steps.
PROCEDURE = "procedure"
PRESETS = {
    "lcil": Preset("sentence", decoder=True, bayesian=True, window=2),
    "bayes": Preset("nothing", bayesian=True, window=2),
    "bc": Preset("nothing"),
    "cil": Preset("one_hot"),
    "elcil": Preset("sentence"),
    PROCEDURE: Preset("one_hot", bayesian=True),
}


def preset_named(name: str) -> Preset:
    if name.lower() not in PRESETS:
        raise InputError(f"there is no policy '{name}'; {choices([*PRESETS, CONTRASTIVE])}")
    return PRESETS[name.lower()]
