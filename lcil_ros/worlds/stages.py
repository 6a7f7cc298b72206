"""What the simulator node needs of each world: its messages, its changes and its teacher."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lcil_ros.core import Array
from lcil_ros.errors import InputError, choices
from lcil_ros.robot.messages import MessageTypes, stamp_fields
from lcil_ros.worlds.metaworld import world as arm
from lcil_ros.worlds.town import teacher as driver
from lcil_ros.worlds.town.world import Town
from lcil_ros.worlds.yard.changes import apply_change
from lcil_ros.worlds.yard.teacher import Teacher, target_of
from lcil_ros.worlds.yard.topics import ODOMETRY, sensor_messages
from lcil_ros.worlds.yard.world import Yard


@dataclass(frozen=True)
class Showing:
    """A teacher at work. `act` gives its next command."""

    act: Callable[[], Array]
    teacher: Any


class _BaseStage:
    def resting(self) -> Array:
        """The command that moves nothing."""
        return np.zeros(2)


class YardStage(_BaseStage):
    def __init__(self) -> None:
        self.world = Yard()

    def messages(self, observation: Any, now: float, types: MessageTypes) -> dict[str, bytes]:
        return sensor_messages(observation, self.world.pose, now, types)

    def change(self, name: str, seed: int) -> None:
        apply_change(self.world, name, seed)

    def show(self, text: str, rng: np.random.Generator) -> Showing:
        if not (target := target_of(text)):
            things = sorted(thing.name for thing in self.world.things)
            raise InputError(f"the teacher can only drive to one thing; {choices(things)}")
        teacher = Teacher(target, rng)
        return Showing(lambda: teacher.act(self.world.sightings()), teacher)


class TownStage(_BaseStage):
    def __init__(self) -> None:
        self.world = Town()

    def messages(self, observation: Any, now: float, types: MessageTypes) -> dict[str, bytes]:
        parts = ["position.x", "position.y", "orientation.z", "orientation.w"]
        pose = {f"pose.pose.{part}": value for part, value in zip(parts, observation, strict=True)}
        header = {"header.frame_id": "odom", **stamp_fields("header.stamp", now)}
        return {"pose": types.encode(ODOMETRY, header | pose)}

    def change(self, name: str, seed: int) -> None:
        raise InputError("the town has no changes")

    def show(self, text: str, rng: np.random.Generator) -> Showing:
        if not (route := driver.route_of(text)):
            raise InputError("say left, straight or right for one junction, or for each of two")
        teacher = driver.Teacher(route, rng)
        return Showing(lambda: teacher.act(self.world), teacher)


class ArmStage:
    """A change names the task whose things are put on the table."""

    def __init__(self) -> None:
        self.world = arm.Arm()

    def resting(self) -> Array:
        return self.world.resting

    def messages(self, observation: Any, now: float, types: MessageTypes) -> dict[str, bytes]:
        return self.world.messages(now, types)

    def change(self, name: str, seed: int) -> None:
        self.world.reset(self.world.seed, {"task": name})

    def show(self, text: str, rng: np.random.Generator) -> Showing:
        teacher = arm.Teacher(self.world)
        return Showing(teacher.act, teacher)


STAGES: dict[str, Callable[[], YardStage | TownStage | ArmStage]] = {
    "yard": YardStage,
    "town": TownStage,
    "metaworld": ArmStage,
}
