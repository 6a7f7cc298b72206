"""The house, driven by its scripted drivers and through the product's own control loop."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from lcil_ros.control.controller import Controller
from lcil_ros.control.loop import ControlLoop
from lcil_ros.core import FREE_DRIVING, Array, Frame, Step
from lcil_ros.episodes.episode import Episode
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.robot_file import load_robot
from lcil_ros.worlds.house.plan import ROOMS, centre
from lcil_ros.worlds.house.wanderer import Wanderer
from lcil_ros.worlds.house.world import House
from lcil_ros.worlds.yard.teacher import Teacher, labels
from lcil_ros.worlds.yard.topics import sensor_messages
from lcil_ros.worlds.yard.world import STEP_S

DRIVES = 30
DRIVE_S, TIME_LIMIT_S, _LESSON_S = 60.0, 120.0, 20.0
# The driver names a room when it passes this near its middle.
_NAMING_M = 0.6
_NAME = re.compile(r"house-(\d{1,10})-(\d{10})-(?:free|(from-)?([a-z]+-[a-z]+))")


@dataclass(frozen=True)
class Trip:
    """`last` is the step that ended it, or else the last that there was."""

    last: Step
    collided: bool
    seconds: float


def is_from_house(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def driven_again(name: str) -> Episode | None:
    """The episode of this name, if it is one that a `HouseRig` makes."""
    if not (match := _NAME.fullmatch(name)):
        return None
    rig, seed = HouseRig(int(match[1])), int(match[2])
    if not match[4]:
        return rig.wander(seed)
    return (rig.leave if match[3] else rig.demonstrate)(match[4].replace("-", " "), seed)


class HouseRig:
    def __init__(self, layout: int = 0) -> None:
        self.types, self.world = MessageTypes(), House(layout)
        self.robot = load_robot("house", self.types)

    def wander(self, seed: int) -> Episode:
        """A minute of free driving, which names each room whose middle it passes."""
        self.world.reset(seed=seed)
        driver = Wanderer(self.world, np.random.default_rng([seed, 1]))
        episode = self._record(
            f"{seed:010}-free", [FREE_DRIVING], driver.act, lambda: False, DRIVE_S
        )
        assert episode.poses is not None
        places = episode.poses[:, 0] + 1j * episode.poses[:, 1]
        away = {name: np.abs(places - centre(room)) for room, name in enumerate(ROOMS)}
        named = {f"the {name}": int(m.argmin()) for name, m in away.items() if m.min() < _NAMING_M}
        return replace(episode, finished=False, places=named)

    def demonstrate(self, target: str, seed: int) -> Episode | None:
        """The yard's teacher goes to a thing, from somewhere in its room. None if that fails."""
        world, rng = self.world, np.random.default_rng([seed, 1])
        world.reset(
            seed=seed, options={"room": [one.name for one in world.plan.things].index(target)}
        )
        name = f"{seed:010}-{target.replace(' ', '-')}"
        sentences, teacher = labels(target, rng), Teacher(target, rng)
        episode = self._record(
            name,
            sentences,
            lambda: teacher.act(world.sightings()),
            lambda: teacher.finished,
            _LESSON_S,
        )
        return (
            episode
            if world.at() == target and not world.collided and episode.actions.any()
            else None
        )

    def leave(self, target: str, seed: int) -> Episode | None:
        """Free driving, from where that demonstration ends to the middle of the room."""
        if not self.demonstrate(target, seed):
            return None
        driver = Wanderer(self.world, np.random.default_rng([seed, 2]), self.world.room)
        name = f"{seed:010}-from-{target.replace(' ', '-')}"
        episode = self._record(name, [FREE_DRIVING], driver.act, lambda: driver.finished, _LESSON_S)
        return None if self.world.collided else replace(episode, finished=False)

    def run(self, controller: Controller, first: Step) -> Trip:
        """From where the robot stands, until the command that gave the step `first` ends."""
        loop, step, tick = ControlLoop(controller, self.types), first, 0
        observation = self.world.observe()
        while step.outcome is None and tick * STEP_S < TIME_LIMIT_S and not self.world.collided:
            tick += 1
            self._sense(loop, observation, tick * STEP_S)
            step = loop.tick(tick * STEP_S)
            observation = self.world.step(controller.held)[0]
        return Trip(step, self.world.collided, tick * STEP_S)

    def _sense(self, loop: ControlLoop, observation: dict[str, Array], now: float) -> None:
        for name, raw in sensor_messages(observation, self.world.pose, now, self.types).items():
            loop.streams.push(name, raw, now)

    def _record(
        self,
        name: str,
        sentences: list[str],
        act: Callable[[], Array],
        finished: Callable[[], bool],
        most_s: float,
    ) -> Episode:
        loop, observation = ControlLoop(Controller(self.robot), self.types), self.world.observe()
        seen: list[Frame] = []
        commands = [loop.controller.held]
        while not finished() and (now := len(seen) * STEP_S) < most_s - 1e-6:
            self._sense(loop, observation, now)
            loop.tick(now)
            frame = loop.streams.frame(now)
            assert isinstance(frame, Frame)
            seen.append(frame)
            loop.controller.steer("base", act(), now)
            commands.append(loop.controller.held)
            observation = self.world.step(commands[-1])[0]
        return Episode(
            f"house-{self.world.layout}-{name}",
            tuple(sentences),
            {key: np.array([one.arrays[key] for one in seen]) for key in self.robot.observations},
            held=np.array(commands[:-1]),
            actions=np.array(commands[1:]),
            shown=np.ones(len(seen), bool),
            poses=np.array([one.pose for one in seen]),
            pose_frame=seen[0].pose_frame,
        )
