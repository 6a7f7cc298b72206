"""A house's rooms, doors and furniture. Places are complex numbers x + iy, in metres."""

import colorsys
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.sparse.csgraph import shortest_path

from lcil_ros.core import Array
from lcil_ros.worlds.yard.scene import COLOURS, SHAPES, Pose, Thing

ROOMS = ["kitchen", "hall", "lounge", "bedroom", "study", "dock"]
COLUMNS, ROOM_M, DOOR_M = 3, 3.2, 1.1
CORNERS = ROOM_M / 2 * np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
WOOD = (125, 85, 50)
Pair = tuple[int, int]


def centre(room: int) -> complex:
    return ROOM_M * complex(room % COLUMNS, room // COLUMNS)


def room_at(place: complex | Array) -> Array:
    """A place outside counts as the nearest room's."""
    column, row = np.rint(np.array([np.real(place), np.imag(place)]) / ROOM_M).astype(int)
    return np.asarray(column.clip(0, COLUMNS - 1) + COLUMNS * row.clip(0, 1))


@dataclass(frozen=True)
class Plan:
    """`doors` has the middle of each doorway, by its two rooms. `walls` and `floors` are RGB."""

    doors: dict[Pair, complex]
    walls: Array
    floors: Array
    things: list[Thing]

    @staticmethod
    def sample(rng: np.random.Generator) -> "Plan":
        """One wall between rooms has no door, so there is a ring of rooms and a dead end."""
        rooms = range(len(ROOMS))
        pairs = [
            (a, b) for a, b in combinations(rooms, 2) if abs(centre(a) - centre(b)) < 1.1 * ROOM_M
        ]
        outer = [pair for pair in pairs if pair != (1, 4)]
        pairs.remove(outer[rng.integers(len(outer))])
        doors = {
            (a, b): (centre(a) + centre(b)) / 2
            + 1j * (centre(b) - centre(a)) * rng.uniform(-0.15, 0.15)
            for a, b in pairs
        }
        hues = (rng.permutation(len(ROOMS)) + rng.random()) / len(ROOMS)
        walls = [colorsys.hsv_to_rgb(hue, rng.uniform(0.2, 0.4), 215) for hue in hues]
        floors = [
            colorsys.hsv_to_rgb(rng.random(), rng.uniform(0, 0.3), rng.uniform(95, 160))
            for _ in hues
        ]
        kinds = [(colour, shape) for shape in SHAPES for colour in COLOURS]
        things = []
        for room, (colour, shape) in zip(rooms, kinds, strict=False):
            place = centre(room) + 0.75 * rng.choice(CORNERS)
            pose = Pose(place.real, place.imag, rng.uniform(0, np.pi))
            things.append(Thing(f"{colour} {shape}", shape, COLOURS[colour], pose))
        return Plan(doors, np.array(walls), np.array(floors), things)

    def doors_between(self, closed: tuple[Pair, ...] = ()) -> Array:
        """(rooms, rooms): the fewest doors on the way, or inf."""
        joined = np.zeros((len(ROOMS), len(ROOMS)))
        for pair in self.doors.keys() - set(closed):
            joined[pair] = 1
        return np.asarray(shortest_path(joined, directed=False))

    def leaf(self, pair: Pair) -> tuple[complex, complex]:
        """The two ends of a doorway."""
        along = 1j * (centre(pair[1]) - centre(pair[0])) / ROOM_M * DOOR_M / 2
        return self.doors[pair] - along, self.doors[pair] + along

    def faces(self, room: int) -> list[tuple[complex, complex]]:
        """The room's walls, anticlockwise, each in two pieces where it has a door."""
        corners = centre(room) + CORNERS
        found: list[tuple[complex, complex]] = []
        for start, end in zip(corners, np.roll(corners, -1), strict=True):
            gaps = [
                sorted(self.leaf(pair), key=lambda place: abs(place - start))
                for pair, door in self.doors.items()
                if abs(door - start) + abs(door - end) < ROOM_M + 1e-6
            ]
            found += [(start, gaps[0][0]), (gaps[0][1], end)] if gaps else [(start, end)]
        return found
