"""Trains the demo's model of the house: python -m lcil_ros.training.house_model FOLDER"""

import sys
from itertools import starmap
from pathlib import Path

from lcil_ros.progress import track
from lcil_ros.training.house_rig import DRIVES, HouseRig
from lcil_ros.training.parts import train_parts
from lcil_ros.training.places.trainer import extend_places
from lcil_ros.training.recipe import Recipe

# The things of this many rooms, the kitchen's first, are each shown so often.
_THINGS, _TAKES = 2, 20


def main(folder: Path) -> None:
    rig = HouseRig()
    drives = [rig.wander(seed) for seed in track(range(DRIVES), "Driving")]
    things = rig.world.plan.things[:_THINGS] * _TAKES
    lessons = [(thing.name, DRIVES + at) for at, thing in enumerate(things)]
    episodes = [*filter(None, starmap(rig.demonstrate, lessons)), *drives]
    parts = train_parts(rig.robot, episodes, Recipe())
    assert parts.places is not None
    # A take ends at its thing, and no route would lead away from there.
    ways_back = [*filter(None, starmap(rig.leave, lessons))]
    parts.places = extend_places(parts.places, episodes, ways_back)
    parts.save(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
