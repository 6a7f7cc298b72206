"""Ways in which the yard can differ from the one that was taught. Each draws its own strength."""

import colorsys
import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from lcil_ros.core import Array
from lcil_ros.errors import InputError, choices
from lcil_ros.worlds.yard.scene import Pose, Thing, locate

if TYPE_CHECKING:
    from lcil_ros.worlds.yard.world import Yard

Random = np.random.Generator
OBSTACLE, STRANGER = "obstacle", "stranger"
_ODD_PAINTS = [(150, 60, 190), (235, 235, 235), (240, 140, 30), (40, 200, 200), (40, 40, 40)]


def darkness(yard: "Yard", rng: Random) -> None:
    yard.look = replace(yard.look, light=tuple(np.array(yard.look.light) * rng.uniform(0.1, 0.4)))


def lights_off(yard: "Yard", rng: Random) -> None:
    """Only a blue night light is left."""
    yard.look = replace(yard.look, light=(0.1, 0.13, 0.28))


def new_floor(yard: "Yard", rng: Random) -> None:
    colour = colorsys.hsv_to_rgb(rng.random(), rng.uniform(0.3, 0.8), rng.uniform(90, 200))
    yard.look = replace(yard.look, floor=colour)


def rough_floor(yard: "Yard", rng: Random) -> None:
    yard.look = replace(
        yard.look, tile_m=rng.uniform(0.05, 0.2), tile_contrast=rng.uniform(0.3, 0.6)
    )


def target_absent(yard: "Yard", rng: Random) -> None:
    yard.things.remove(_target(yard))


def target_repainted(yard: "Yard", rng: Random) -> None:
    target = _target(yard)
    paint = _ODD_PAINTS[rng.integers(len(_ODD_PAINTS))]
    yard.things[yard.things.index(target)] = replace(target, name=STRANGER, rgb=paint)


def new_obstacle(yard: "Yard", rng: Random) -> None:
    """A grey crate beside the straight way to the target, close enough to be hit."""
    seen = locate(_target(yard), yard.pose)
    distance = max(0.7, seen.distance / 2)
    aside = rng.choice([-1, 1]) * rng.uniform(0.2, 0.35)
    angle = yard.pose.heading + seen.bearing + math.atan2(aside, distance)
    x, y = yard.pose.x + distance * math.cos(angle), yard.pose.y + distance * math.sin(angle)
    grey = (rng.uniform(50, 200),) * 3
    yard.things.append(Thing(OBSTACLE, "box", grey, Pose(x, y, rng.uniform(0, math.pi))))


def smeared_camera(yard: "Yard", rng: Random) -> None:
    yard.look = replace(yard.look, blur=rng.uniform(0.015, 0.06))


def tilted_camera(yard: "Yard", rng: Random) -> None:
    yard.look = replace(yard.look, pitch=rng.choice([-1, 1]) * math.radians(rng.uniform(8, 20)))


def wheel_slip(yard: "Yard", rng: Random) -> None:
    yard.traction = np.full(2, rng.uniform(0.1, 0.5))


def swapped_steering(yard: "Yard", rng: Random) -> None:
    yard.traction = np.array([1.0, -1.0])


def warm_light(yard: "Yard", rng: Random) -> None:
    tint = np.exp(rng.uniform(0.06, 0.14) * np.array([1, 0, -1]))
    yard.look = replace(yard.look, light=tuple(np.array(yard.look.light) * tint))


def fewer_things(yard: "Yard", rng: Random) -> None:
    others = [thing for thing in yard.things if thing is not _target(yard)]
    for at in rng.permutation(len(others))[:3]:
        yard.things.remove(others[at])


def grainy_camera(yard: "Yard", rng: Random) -> None:
    yard.look = replace(yard.look, noise=rng.uniform(8, 14))


def overcast_sky(yard: "Yard", rng: Random) -> None:
    yard.look = replace(yard.look, sky=(rng.uniform(165, 200),) * 3)


def tired_battery(yard: "Yard", rng: Random) -> None:
    yard.traction = np.full(2, rng.uniform(0.85, 0.95))


def covered_lens(yard: "Yard", rng: Random) -> None:
    """Mud on a band of the picture."""
    start, width = rng.uniform(0.1, 0.5), rng.uniform(0.2, 0.4)

    def lens(picture: Array) -> Array:
        across = np.linspace(0, 1, picture.shape[1])[:, None]
        return np.where((across > start) & (across < start + width), (70, 55, 40), picture)

    yard.lens = lens


def frozen_camera(yard: "Yard", rng: Random) -> None:
    last = yard.observe()["camera"]
    yard.lens = lambda _: last


def haze(yard: "Yard", rng: Random) -> None:
    share = rng.uniform(0.3, 0.75)
    yard.lens = lambda picture: (1 - share) * picture + share * 200


def stiff_steering(yard: "Yard", rng: Random) -> None:
    yard.traction = np.array([1.0, rng.uniform(0.15, 0.5)])


def bright_light(yard: "Yard", rng: Random) -> None:
    yard.look = replace(yard.look, light=tuple(np.array(yard.look.light) * rng.uniform(1.1, 1.4)))


def dark_corners(yard: "Yard", rng: Random) -> None:
    loss = rng.uniform(0.1, 0.3)

    def lens(picture: Array) -> Array:
        rows, columns = (np.linspace(-1, 1, side) ** 2 for side in picture.shape[:2])
        return np.asarray(picture * (1 - loss * (rows[:, None] + columns) / 2)[..., None])

    yard.lens = lens


CHANGES: dict[str, Callable[["Yard", Random], None]] = {
    change.__name__: change
    for change in [
        darkness, new_floor, target_absent, target_repainted, new_obstacle, smeared_camera,
        tilted_camera, wheel_slip, swapped_steering,
        warm_light, fewer_things, grainy_camera, overcast_sky, tired_battery,
        covered_lens, frozen_camera, haze, stiff_steering, bright_light, dark_corners,
        rough_floor, lights_off,
    ]
}  # fmt: skip


def apply_change(yard: "Yard", name: str, seed: int) -> None:
    """The same seed gives the same strength, whatever the layout."""
    if name not in CHANGES:
        raise InputError(f"there is no change '{name}'; {choices(CHANGES)}")
    CHANGES[name](yard, np.random.default_rng([seed, 2]))


def _target(yard: "Yard") -> Thing:
    """Without a target, the red box stands in."""
    return next(thing for thing in yard.things if thing.name == (yard.target or "red box"))
