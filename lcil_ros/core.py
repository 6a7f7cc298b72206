"""The types at which the layers meet."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from lcil_ros.procedures import Procedure

Array = NDArray[Any]

# The sentence of an episode that shows no command. It teaches the ways between places.
FREE_DRIVING = "free driving"
# The parts of a model: what it was shown to do, where it was driven, and how a planner searches.
SKILLS, PLACES, SEARCH = "skills", "places", "search"


# Details of a step that other nodes go by.
DONE, TOLD_TO_STOP, CANCELLED = "done", "told to stop", "cancelled"


class Mode(str, Enum):
    IDLE = "idle"
    RUNNING = "running"
    ASKING = "asking"
    TELEOP = "teleop"
    STOPPED = "stopped"


class Driver(str, Enum):
    NOBODY = "nobody"
    HUMAN = "human"
    POLICY = "policy"


class Ending(str, Enum):
    """How a demonstration ended."""

    FINISHED = "finished"  # with its task done
    PARTIAL = "partial"  # somewhere on the way
    INTERRUPTED = "interrupted"  # so that nothing should be learned from it


class Outcome(Enum):
    """How a command ended. The names are the constants of the Execute action."""

    DONE = 0
    ASKED = 1
    REFUSED = 2
    INTERRUPTED = 3
    FAULT = 4


@dataclass(frozen=True, eq=False)
class GridMap:
    """As in nav_msgs/OccupancyGrid. `occupancy` is int8 (rows, columns): to 100, or -1 if unknown.

    `resolution` is in metres a cell, and `origin` is x, y and heading of the first cell's corner.
    """

    occupancy: Array
    resolution: float
    origin: tuple[float, ...]
    frame: str


@dataclass(frozen=True)
class Frame:
    """What the robot observed at one tick.

    An image is uint8 RGB (height, width, 3); anything else is float32 (n,) in SI units.
    `stamps` holds the time at which each source's message arrived, in seconds. `pose` is x, y and
    heading in `pose_frame`, if the robot file names an observation that has one. `map` is the
    latest one, or why there is none.
    """

    arrays: dict[str, Array]
    stamps: dict[str, float] = field(default_factory=dict)
    pose: Array | None = None
    pose_frame: str = ""
    map: GridMap | str = "the robot file names no map"


@dataclass(frozen=True)
class Instruction:
    """A command that a policy has accepted.

    `task` is the first taught sentence of its task, and `condition` is what steers the network.
    For a search, that is the goal's pose in `frame`.
    """

    text: str
    task: str
    condition: Array
    time_limit_s: float
    read_back: str = ""
    part: str = SKILLS
    frame: str = ""


@dataclass(frozen=True)
class Refusal:
    """Why a sentence starts nothing. `untaught` is a command in it that could be shown."""

    reason: str
    untaught: str = ""


# The steps of a command, in order. A stop has none.
Understood = list[Instruction] | Refusal


@dataclass(frozen=True)
class PictureGoal:
    """uint8 RGB of any size, as the robot's first camera would see the place."""

    pixels: Array


@dataclass(frozen=True)
class PoseGoal:
    """x, y and heading in `frame`, which may be left empty."""

    pose: Array
    frame: str


Goal = PictureGoal | PoseGoal


@dataclass(frozen=True)
class Route:
    """The nodes of a model's graph that lead to the goal, and the one that the robot makes for."""

    nodes: list[int]
    aim: int


@dataclass(frozen=True, eq=False)
class Trail:
    """A path that a search found: x, y and heading (n, 3) in `frame`."""

    poses: Array
    frame: str


@dataclass(frozen=True)
class Prediction:
    """`action` is (fields,) in the robot's units; `doubts` holds this tick's raw uncertainties.

    A `plea` says why the policy cannot go on, and raises a request whatever the doubts are.
    """

    action: Array
    doubts: dict[str, float]
    done: bool
    plea: str = ""
    route: Route | Trail | None = None
    procedure: Procedure | None = None


class Policy(Protocol):
    def understand(self, text: str) -> Understood:
        """What `text` asks for. It may take a while, and may be called from another thread."""

    def start(self, instruction: Instruction, progress: Sequence[float] = ()) -> None:
        """Forgets the last run. One that goes on after a break has made `progress` already."""

    def predict(self, frame: Frame, held: Array) -> Prediction:
        """`held` is the command that the robot has followed since the previous frame."""


def progress_steps(held: Array) -> Array:
    """(..., 1 + fields). Summed over ticks, it is a run's progress: its ticks and its commands."""
    return np.concatenate([np.ones((*held.shape[:-1], 1), held.dtype), held], axis=-1)


@dataclass(frozen=True)
class Showing:
    """The latest lesson: a stretch in which a human's driving shows a command.

    It has `sentences` and the run's `progress` at its start while it lasts, and then an `ending`.
    """

    number: int = 0
    sentences: tuple[str, ...] = ()
    progress: tuple[float, ...] = ()
    ending: Ending | None = None


@dataclass(frozen=True)
class Uncertainty:
    """The robot asks when `score` passes `threshold`. The score is the largest of the parts."""

    score: float
    threshold: float
    parts: dict[str, float]


@dataclass(frozen=True)
class Request:
    """A request to be shown a command."""

    command: str
    reason: str
    score: float = 0.0
    threshold: float = 0.0


@dataclass(frozen=True)
class Step:
    """What one tick or one input decided.

    `send` holds a command for each action group that must be published now. `outcome` is set
    when this step ended, or refused, a command, and `detail` then says why.
    """

    mode: Mode
    send: dict[str, Array] = field(default_factory=dict)
    outcome: Outcome | None = None
    detail: str = ""
    uncertainty: Uncertainty | None = None
    request: Request | None = None
    route: Route | Trail | None = None
    procedure: Procedure | None = None
