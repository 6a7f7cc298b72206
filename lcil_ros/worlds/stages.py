"""What the simulator node needs of each world: its messages, its changes and its teacher."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from lcil_ros.core import Array
from lcil_ros.errors import InputError, choices
from lcil_ros.language.places import is_free_driving
from lcil_ros.language.words import words
from lcil_ros.robot.messages import MessageTypes, stamp_fields
from lcil_ros.worlds.house.plan import ROOMS, WOOD
from lcil_ros.worlds.house.wanderer import Wanderer
from lcil_ros.worlds.house.world import House
from lcil_ros.worlds.maze.world import Maze
from lcil_ros.worlds.metaworld import world as arm
from lcil_ros.worlds.town import teacher as driver
from lcil_ros.worlds.town.world import Town
from lcil_ros.worlds.yard.changes import apply_change
from lcil_ros.worlds.yard.scene import BALL_RADIUS, BOX_HALF_SIDE, ROBOT_RADIUS, Pose, Thing
from lcil_ros.worlds.yard.teacher import Teacher, target_of
from lcil_ros.worlds.yard.topics import ODOMETRY, sensor_messages
from lcil_ros.worlds.yard.world import Yard

# Each is a change, and the seed of its strength.
_SWITCHES = {
    "lights off": ("lights_off", 0),
    "new floor": ("new_floor", 3),
    "slippery wheels": ("wheel_slip", 1),
}
_CLOSED_DOOR, _WALL = "door closed", (130, 138, 152)


def shape_of(thing: Thing, length: float, width: float) -> dict[str, Any]:
    place = {key: float(value) for key, value in vars(thing.pose).items()}
    colour = "#" + bytes(np.clip(thing.rgb, 0, 255).astype(np.uint8)).hex()
    size = {"length": length, "width": width}
    return {"name": thing.name, "kind": thing.shape, "colour": colour, **place, **size}


@dataclass(frozen=True)
class Teaching:
    """A teacher at work. `act` gives its next command."""

    act: Callable[[], Array]
    teacher: Any


class Stage:
    """`switches` names the changes that can be turned on and off in mid-run."""

    world: Any
    switches: tuple[str, ...] = ()

    def reset(self, seed: int) -> None:
        self.world.reset(seed=seed)

    def switch(self, names: Collection[str]) -> None:
        """Has just these of its `switches` on."""

    def sketch(self) -> list[dict[str, Any]]:
        """The fields of a Shape message for the robot and then for each thing, if it has a map."""
        return []

    def resting(self) -> Array:
        """The command that moves nothing."""
        return np.zeros(2)


class YardStage(Stage):
    switches = tuple(_SWITCHES)

    def __init__(self) -> None:
        self.world = Yard()

    def messages(self, observation: Any, now: float, types: MessageTypes) -> dict[str, bytes]:
        return sensor_messages(observation, self.world.pose, now, types)

    def change(self, name: str, seed: int) -> None:
        self.switch(())
        apply_change(self.world, name, seed)
        self._unswitched = (self.world.look, self.world.traction)

    def reset(self, seed: int) -> None:
        super().reset(seed)
        self._unswitched = (self.world.look, self.world.traction)

    def switch(self, names: Collection[str]) -> None:
        self.world.look, self.world.traction = self._unswitched
        for name in names:
            apply_change(self.world, *_SWITCHES[name])

    def sketch(self) -> list[dict[str, Any]]:
        sizes = {"ball": 2 * BALL_RADIUS, "box": 2 * BOX_HALF_SIDE}
        robot = Thing("robot", "ball", (0, 0, 0), self.world.pose)
        things = [
            (robot, 2 * ROBOT_RADIUS),
            *((one, sizes[one.shape]) for one in self.world.things),
        ]
        return [shape_of(thing, size, size) for thing, size in things]

    def show(self, text: str, rng: np.random.Generator) -> Teaching:
        if not (target := target_of(text)):
            things = sorted(thing.name for thing in self.world.things)
            raise InputError(f"the teacher can only drive to one thing; {choices(things)}")
        teacher = Teacher(target, rng)
        return Teaching(lambda: teacher.act(self.world.sightings()), teacher)


class HouseStage(YardStage):
    """The closed door is one that cuts the house in two."""

    switches = ("lights off", "slippery wheels", _CLOSED_DOOR)

    def __init__(self) -> None:
        self.world = House()

    def switch(self, names: Collection[str]) -> None:
        super().switch([name for name in names if name != _CLOSED_DOOR])
        plan = self.world.plan
        cutting = [door for door in plan.doors if np.isinf(plan.doors_between((door,))).any()]
        self.world.close_doors((cutting[0],) if _CLOSED_DOOR in names else ())

    def sketch(self) -> list[dict[str, Any]]:
        walls, shapes = self.world.walls, super().sketch()
        for start, end, is_door in zip(
            *(one[walls.solid] for one in (walls.starts, walls.ends, walls.is_door)), strict=True
        ):
            middle, along = (start + end) / 2, end - start
            wall = Thing(
                "",
                "box",
                WOOD if is_door else _WALL,
                Pose(middle.real, middle.imag, np.angle(along)),
            )
            shapes.append(shape_of(wall, float(abs(along)), 0.16 if is_door else 0.08))
        return shapes

    def show(self, text: str, rng: np.random.Generator) -> Teaching:
        if target_of(text):
            return super().show(text, rng)
        rooms = [at for at, name in enumerate(ROOMS) if name in words(text)]
        if not (rooms or is_free_driving(text)):
            raise InputError(
                f"the teacher drives freely, to a thing here, or to a room; {choices(ROOMS)}"
            )
        wanderer = Wanderer(self.world, rng, *rooms[:1])
        return Teaching(wanderer.act, wanderer)


class TownStage(Stage):
    def __init__(self) -> None:
        self.world = Town()

    def messages(self, observation: Any, now: float, types: MessageTypes) -> dict[str, bytes]:
        parts = ["position.x", "position.y", "orientation.z", "orientation.w"]
        pose = {f"pose.pose.{part}": value for part, value in zip(parts, observation, strict=True)}
        header = {"header.frame_id": "odom", **stamp_fields("header.stamp", now)}
        return {"pose": types.encode(ODOMETRY, header | pose)}

    def change(self, name: str, seed: int) -> None:
        raise InputError("the town has no changes")

    def show(self, text: str, rng: np.random.Generator) -> Teaching:
        if not (route := driver.route_of(text)):
            raise InputError("say left, straight or right for one junction, or for each of two")
        teacher = driver.Teacher(route, rng)
        return Teaching(lambda: teacher.act(self.world), teacher)


class ArmStage(Stage):
    """A change names the task whose things are put on the table."""

    def __init__(self) -> None:
        self.world = arm.Arm()

    def resting(self) -> Array:
        return self.world.resting

    def messages(self, observation: Any, now: float, types: MessageTypes) -> dict[str, bytes]:
        return self.world.messages(now, types)

    def change(self, name: str, seed: int) -> None:
        self.world.reset(self.world.seed, {"task": name})

    def show(self, text: str, rng: np.random.Generator) -> Teaching:
        teacher = arm.Teacher(self.world)
        return Teaching(teacher.act, teacher)


class MazeStage(Stage):
    def __init__(self) -> None:
        self.world = Maze()

    def messages(self, observation: Any, now: float, types: MessageTypes) -> dict[str, bytes]:
        return self.world.messages(now, types)

    def change(self, name: str, seed: int) -> None:
        raise InputError("the maze has no changes")

    def show(self, text: str, rng: np.random.Generator) -> Teaching:
        raise InputError("its teacher is lcil record --expert lcil_ros.experts.maze:Searcher")


STAGES: dict[str, Callable[[], YardStage | TownStage | MazeStage | ArmStage]] = {
    "yard": YardStage,
    "house": HouseStage,
    "town": TownStage,
    "maze": MazeStage,
    "metaworld": ArmStage,
}
