"""A house's walls: how near they are, and how they look to the yard's camera."""

from collections.abc import Collection

import numpy as np

from lcil_ros.core import Array
from lcil_ros.worlds.house.plan import ROOMS, WOOD, Pair, Plan, room_at
from lcil_ros.worlds.yard.camera import HEIGHT_M, Camera, Look
from lcil_ros.worlds.yard.scene import Pose, Thing, relative

_WALL_M, _TEXEL_M = 1.3, 0.025
_ROWS = round(_WALL_M / _TEXEL_M)
_FRAME, _SKIRTING = 3, 3


class Walls:
    """Each is seen from its left only. The doors come last, one for each side, and may be open."""

    def __init__(self, plan: Plan, rng: np.random.Generator) -> None:
        faces = [(room, *face) for room in range(len(ROOMS)) for face in plan.faces(room)]
        leaves = [plan.leaf(pair)[::way] for pair in plan.doors for way in (1, -1)]
        self._pairs = [None] * len(faces) + [pair for pair in plan.doors for _ in range(2)]
        self.starts, self.ends = np.array([face[1:] for face in faces] + leaves).T
        jambs = np.array(leaves)[:, 0]
        strips = [_papered(plan.walls[room], start, end, jambs, rng) for room, start, end in faces]
        strips += [_panelled(abs(end - start)) for start, end in leaves]
        self._widths = np.array([strip.shape[1] for strip in strips])
        self._offsets = self._widths.cumsum() - self._widths
        self._texture = np.hstack(strips).clip(0, 255).astype(np.uint8)
        self.close(())

    def close(self, doors: Collection[Pair]) -> None:
        """Has just these doors closed."""
        self.solid = np.array([pair is None or pair in doors for pair in self._pairs])
        self.is_door = np.array([pair is not None for pair in self._pairs])

    def distance(self, place: complex) -> float:
        along = self.ends - self.starts
        nearest = self.starts + along * ((place - self.starts) / along).real.clip(0, 1)
        return float(np.abs(place - nearest)[self.solid].min())

    def cast(self, place: complex, rays: Array) -> tuple[Array, Array]:
        """For each ray, how many of its lengths away the wall is, and that column's texels."""
        start, along = (
            (one[:, None] / rays) for one in (self.starts - place, self.ends - self.starts)
        )
        facing = (along.imag > 1e-9) & self.solid[:, None]
        share = -start.imag / np.where(facing, along.imag, 1)
        depths = (start + share * along).real
        depths[~facing | (np.abs(share - 0.5) > 0.5 + 1e-6) | (depths <= 0)] = 1e3
        hit, ray = depths.argmin(axis=0), np.arange(len(rays))
        columns = self._offsets[hit] + share[hit, ray].clip(0, 0.999) * self._widths[hit]
        return depths[hit, ray], self._texture[:, columns.astype(int)]


class IndoorCamera(Camera):
    walls: Walls
    floors: Array

    def _draw(self, image: Array, things: list[Thing], robot: Pose, look: Look) -> None:
        (middle, horizon), (height, width, _) = self._centre, self._size
        rays = (1 + 1j * (middle - np.arange(width)) / self._focal) * np.exp(1j * robot.heading)
        depths, texels = self.walls.cast(complex(robot.x, robot.y), rays)
        up = HEIGHT_M - (np.arange(height)[:, None] - horizon) * depths / self._focal
        rows = np.floor(up / _TEXEL_M).astype(np.intp)
        painted = texels.reshape(-1, 3).take(rows.clip(0, _ROWS - 1) * width + np.arange(width), 0)
        np.copyto(image, painted, where=((rows >= 0) & (rows < _ROWS))[..., None])
        for thing in sorted(things, key=lambda thing: -thing.gap(robot)):
            hidden = depths < relative(thing.pose, robot)[0] - 0.3
            if not hidden.all():
                before = image[:, hidden]
                super()._draw(image, [thing], robot, look)
                image[:, hidden] = before

    def _floor(self, x: Array, y: Array, look: Look) -> Array:
        return np.asarray(self.floors.take(room_at(x + 1j * y), 0))


def _papered(
    colour: Array, start: complex, end: complex, jambs: Array, rng: np.random.Generator
) -> Array:
    """(_ROWS, columns, 3), from the floor up: stripes, a skirting board, and a picture a metre."""
    length = abs(end - start)
    width = round(length / _TEXEL_M)
    shade = 0.88 + 0.1 * np.cos(np.angle(end - start) - 0.5) + 0.04 * (np.arange(width) // 8 % 2)
    strip = np.tile(shade[:, None] * colour, (_ROWS, 1, 1))
    strip[:_SKIRTING] *= 0.7
    for _ in range(round(length)):
        (across, tall), low = rng.integers(10, 22, 2), rng.integers(10, 24)
        left = rng.integers(_FRAME, max(_FRAME + 1, width - int(across) - _FRAME))
        strip[low : low + tall, left : left + across] = rng.uniform(40, 230, 3)
    for edge, place in ((slice(_FRAME), start), (slice(-_FRAME, None), end)):
        if np.abs(jambs - place).min() < 1e-6:
            strip[:, edge] = WOOD
    return strip


def _panelled(length: float) -> Array:
    strip = np.tile(np.array(WOOD, float), (_ROWS, round(length / _TEXEL_M), 1))
    strip[6:-6, 6:-6] *= 1.15
    return strip
