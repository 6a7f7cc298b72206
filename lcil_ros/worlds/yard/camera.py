"""The yard's pinhole camera, drawn with OpenCV: no display, no GL."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from lcil_ros.core import Array
from lcil_ros.worlds.yard.scene import (
    BALL_RADIUS,
    BOX_HALF_SIDE,
    FIELD_OF_VIEW,
    Pose,
    Thing,
    relative,
)

HEIGHT_M = 0.42
_HORIZON = 0.33  # of the picture's height, from the top
_NEAR_M = 0.08
_FRACTION_BITS = 4
_CORNERS = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) * BOX_HALF_SIDE


@dataclass(frozen=True)
class Look:
    """How one episode looks. `light` multiplies red, green and blue; `sun` is a direction.

    `blur` is a share of the picture's width, and `pitch` tilts the camera down, in radians.
    """

    light: tuple[float, ...]
    sun: float
    floor: tuple[float, ...]
    sky: tuple[float, ...]
    noise: float
    blur: float = 0.0
    pitch: float = 0.0
    tile_m: float = 0.5
    tile_contrast: float = 0.07

    @staticmethod
    def sample(rng: np.random.Generator) -> "Look":
        return Look(
            light=tuple(rng.uniform(0.75, 1.15) * rng.uniform(0.95, 1.05, 3)),
            sun=rng.uniform(-math.pi, math.pi),
            floor=tuple(np.array([135, 130, 120]) + rng.uniform(-10, 10)),
            sky=tuple(np.array([190, 205, 220]) + rng.uniform(-10, 10)),
            noise=rng.uniform(1, 5),
        )


class Camera:
    def __init__(self, width: int, height: int) -> None:
        self._size = (height, width, 3)
        self._focal = width / 2 / math.tan(FIELD_OF_VIEW / 2)
        self._centre = (width / 2 - 0.5, round(height * _HORIZON) - 0.5)
        rows, columns = np.mgrid[round(height * _HORIZON) : height, :width].astype(np.float32)
        self._forward = HEIGHT_M * self._focal / (rows - self._centre[1])
        self._left = (self._centre[0] - columns) * self._forward / self._focal
        self._fading = np.exp(-self._forward / 4)

    def render(
        self, things: list[Thing], robot: Pose, look: Look, rng: np.random.Generator
    ) -> Array:
        """uint8 RGB (height, width, 3)."""
        image = np.empty(self._size, np.uint8)
        image[:] = look.sky
        cos, sin = math.cos(robot.heading), math.sin(robot.heading)
        x = robot.x + cos * self._forward - sin * self._left
        y = robot.y + sin * self._forward + cos * self._left
        checks = np.sin(x * (math.pi / look.tile_m)) * np.sin(y * (math.pi / look.tile_m))
        tiles = 1 + look.tile_contrast * self._fading * np.sign(checks)
        image[-len(tiles) :] = tiles[..., None] * self._floor(x, y, look)
        self._draw(image, things, robot, look)
        if look.pitch:
            image = self._tilt(image, look.pitch)
        if look.blur:
            image = cv2.GaussianBlur(image, (0, 0), look.blur * image.shape[1])
        grain = rng.standard_normal(self._size, np.float32) * np.float32(look.noise)
        return (image * np.array(look.light, np.float32) + grain).clip(0, 255).astype(np.uint8)

    def _floor(self, x: Array, y: Array, look: Look) -> Array:
        """The colour at these places on the ground."""
        return np.array(look.floor, np.float32)

    def _draw(self, image: Array, things: list[Thing], robot: Pose, look: Look) -> None:
        for thing in sorted(things, key=lambda thing: -thing.gap(robot)):
            forward, left = relative(thing.pose, robot)
            if forward > _NEAR_M and abs(left) < forward + 0.5:
                draw = self._draw_ball if thing.shape == "ball" else self._draw_box
                draw(image, thing, robot, look.sun)

    def _tilt(self, image: Array, pitch: float) -> Array:
        (column, row), cos, sin = self._centre, math.cos(pitch), math.sin(pitch)
        lens = np.array([[self._focal, 0, column], [0, self._focal, row], [0, 0, 1]])
        warp = lens @ np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]]) @ np.linalg.inv(lens)
        size = image.shape[1::-1]
        return np.asarray(cv2.warpPerspective(image, warp, size, borderMode=cv2.BORDER_REPLICATE))

    def _project(self, forward: float, left: float, up: float) -> tuple[int, int]:
        scale = self._focal / max(forward, _NEAR_M)
        column, row = self._centre[0] - left * scale, self._centre[1] + (HEIGHT_M - up) * scale
        return round(column * 2**_FRACTION_BITS), round(row * 2**_FRACTION_BITS)

    def _draw_ball(self, image: Array, thing: Thing, robot: Pose, sun: float) -> None:
        forward, left = relative(thing.pose, robot)
        radius = BALL_RADIUS * self._focal / forward * 2**_FRACTION_BITS
        for share, shade in [(1.0, 0.68), (0.85, 0.82), (0.62, 0.96), (0.35, 1.1), (0.15, 1.3)]:
            shift = 0.6 * (1 - share) * BALL_RADIUS
            toward_sun = left + shift * math.sin(sun - robot.heading)
            centre = self._project(forward, toward_sun, BALL_RADIUS + shift)
            colour = [channel * shade for channel in thing.rgb]
            cv2.circle(
                image, centre, round(radius * share), colour, -1, cv2.LINE_AA, _FRACTION_BITS
            )

    def _draw_box(self, image: Array, thing: Thing, robot: Pose, sun: float) -> None:
        turn = thing.pose.heading - robot.heading
        rotation = np.array([[math.cos(turn), math.sin(turn)], [-math.sin(turn), math.cos(turn)]])
        centre = np.array(relative(thing.pose, robot))
        corners = centre + _CORNERS @ rotation
        low = [self._project(forward, left, 0) for forward, left in corners]
        high = [self._project(forward, left, 2 * BOX_HALF_SIDE) for forward, left in corners]
        faces = [(high, 1.1)]
        for one, other in [(0, 1), (1, 2), (2, 3), (3, 0)]:
            middle = (corners[one] + corners[other]) / 2
            normal = middle - centre
            if normal @ middle < 0:
                facing = math.atan2(normal[1], normal[0]) + robot.heading
                shade = 0.82 + 0.16 * math.cos(facing - sun)
                faces.append(([low[one], low[other], high[other], high[one]], shade))
        for points, shade in faces:
            colour = [channel * shade for channel in thing.rgb]
            outline = np.array(points, np.int32)
            cv2.fillConvexPoly(image, outline, colour, cv2.LINE_AA, _FRACTION_BITS)
