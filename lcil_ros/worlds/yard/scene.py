"""What stands in the yard, and where. Metres and radians; x forward, y left, z up."""

import math
from dataclasses import dataclass

import numpy as np

COLOURS = {
    "red": (205, 45, 40),
    "green": (45, 170, 65),
    "blue": (45, 80, 210),
    "yellow": (225, 200, 45),
}
SHAPES = ("box", "ball")
BALL_RADIUS = 0.2
BOX_HALF_SIDE = 0.18
ROBOT_RADIUS = 0.12
FIELD_OF_VIEW = math.radians(80)
_SPACING = 0.95


@dataclass(frozen=True)
class Pose:
    x: float
    y: float
    heading: float


@dataclass(frozen=True)
class Thing:
    name: str
    shape: str
    rgb: tuple[float, ...]
    pose: Pose

    def gap(self, robot: Pose) -> float:
        """From the robot's hull to this thing's surface."""
        forward, left = relative(robot, self.pose)
        if self.shape == "ball":
            return math.hypot(forward, left) - BALL_RADIUS - ROBOT_RADIUS
        outside = (max(abs(offset) - BOX_HALF_SIDE, 0) for offset in (forward, left))
        return math.hypot(*outside) - ROBOT_RADIUS


@dataclass(frozen=True)
class Sighting:
    """A thing in the camera's picture: its direction (left is positive) and distance."""

    name: str
    bearing: float
    distance: float


def relative(point: Pose, origin: Pose) -> tuple[float, float]:
    """(forward, left) of `point`, seen from `origin`."""
    dx, dy = point.x - origin.x, point.y - origin.y
    cos, sin = math.cos(origin.heading), math.sin(origin.heading)
    return cos * dx + sin * dy, cos * dy - sin * dx


def locate(thing: Thing, robot: Pose) -> Sighting:
    forward, left = relative(thing.pose, robot)
    return Sighting(thing.name, math.atan2(left, forward), math.hypot(forward, left))


def _hides(near: Sighting, far: Sighting) -> bool:
    offset = math.remainder(far.bearing - near.bearing, math.tau)
    return near.distance < far.distance and abs(offset) < math.atan2(0.24, near.distance)


def sightings(things: list[Thing], robot: Pose) -> list[Sighting]:
    """The things of which a fair part is in the picture, and whose centre is not hidden."""
    located = [locate(thing, robot) for thing in things]
    return [
        one
        for one in located
        if abs(one.bearing) < FIELD_OF_VIEW / 2 + math.atan2(0.6 * BALL_RADIUS, one.distance)
        and not any(_hides(other, one) for other in located)
    ]


def lay_out(rng: np.random.Generator) -> list[Thing]:
    """One thing of each colour and shape around the origin, each visible from there.

    Others may well stand in the way to one. In a third of the layouts one is as close as it
    would be after an earlier command.
    """
    kinds = [(colour, shape) for colour in COLOURS for shape in SHAPES]
    things: list[Thing] = []
    origin = Pose(0, 0, 0)
    for index in rng.permutation(len(kinds)):
        colour, shape = kinds[index]
        rgb = tuple(np.array(COLOURS[colour]) + rng.uniform(-12, 12, 3))
        close = not things and rng.random() < 1 / 3
        while True:
            distance = rng.uniform(0.55, 0.75) if close else rng.uniform(1.1, 2.8)
            angle, heading = rng.uniform(-math.pi, math.pi, 2)
            pose = Pose(distance * math.cos(angle), distance * math.sin(angle), heading)
            thing = Thing(f"{colour} {shape}", shape, rgb, pose)
            seen = locate(thing, origin)
            if all(
                math.hypot(*relative(pose, other.pose)) > _SPACING
                and not _hides(seen, locate(other, origin))
                and not _hides(locate(other, origin), seen)
                for other in things
            ):
                things.append(thing)
                break
    return things
