"""A demonstration as arrays over time."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from lcil_ros.core import Array, Frame
from lcil_ros.language.places import GIVEN_POSE, is_free_driving
from lcil_ros.procedures import Search, Steps


@dataclass(frozen=True)
class Episode:
    """Every array has one row for each tick.

    `held` (ticks, fields) is the command in force when the tick came, and `actions` the one that
    the robot followed from then to the next tick. `shown` (ticks,) marks the actions that were a
    human's: only those are imitated. `finished` says that the task is done at the last tick.
    `progress` is that of the run which the episode goes on from, if any. `rests_from` is the tick
    at which the robot comes to its last rest; by default, after the last command that is not zero.
    `rotations` lists, for an observation, the columns of each angle (1), planar quaternion (z, w)
    and quaternion (x, y, z, w). `ticks` (ticks,) is each row's place among the recording's ticks,
    and `idle_s` the time before the first motion, which is left out. `places` gives the tick at
    which each name was said, and `poses` (ticks, 3) are as in a `Frame`. An expert's working is in
    `steps`, with an entry for each tick if there are any, or in `searches`.
    """

    name: str
    sentences: tuple[str, ...]
    observations: dict[str, Array]
    held: Array
    actions: Array
    shown: Array
    finished: bool = True
    progress: tuple[float, ...] = ()
    notes: tuple[str, ...] = field(default=(), compare=False)
    rests_from: int | None = None
    rotations: dict[str, list[list[int]]] = field(default_factory=dict)
    ticks: Array | None = field(default=None, compare=False)
    idle_s: float = field(default=0.0, compare=False)
    places: dict[str, int] = field(default_factory=dict)
    poses: Array | None = field(default=None, compare=False)
    pose_frame: str = ""
    steps: tuple[Steps | None, ...] = field(default=(), compare=False)
    searches: tuple[Search, ...] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        arrays = [self.held, self.actions, self.shown, *self.observations.values()]
        if {*map(len, arrays), len(self.steps or self.held)} != {len(self)} or not len(self):
            raise ValueError(f"{self.name}: every array needs the same, non-zero number of ticks")
        if not (np.isfinite(self.held).all() and np.isfinite(self.actions).all()):
            raise ValueError(f"{self.name}: a command is not finite")

    def __len__(self) -> int:
        return len(self.actions)

    @property
    def is_free(self) -> bool:
        """Whether it shows no command."""
        return is_free_driving(self.sentences[0])

    @property
    def shows_a_skill(self) -> bool:
        """A trip to a given pose does not: nothing in it says where the pose was."""
        return bool(self.shown.any()) and not self.is_free and self.sentences[0] != GIVEN_POSE

    @property
    def tells_of_places(self) -> bool:
        return self.is_free or bool(self.places)

    def frames(self) -> Iterator[tuple[Frame, Array]]:
        """What a policy would have been given at each tick."""
        for tick, held in enumerate(self.held):
            yield Frame({name: rows[tick] for name, rows in self.observations.items()}), held
