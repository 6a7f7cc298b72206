"""The yard as a Gymnasium environment."""

import math
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from lcil_ros.core import Array
from lcil_ros.worlds.yard.camera import Camera, Look
from lcil_ros.worlds.yard.scene import Pose, Sighting, Thing, lay_out, locate, sightings

STEP_S = 0.1
MAX_SPEEDS = np.array([0.6, 1.5], np.float32)
# The robot is at a thing when it stands still, facing it, with less than this gap.
ARRIVAL_GAP_M = 0.5
ARRIVAL_BEARING = math.radians(30)
_MOTOR_RESPONSE = 0.75  # the share of a change in speed that happens within one step
_ODOMETRY_NOISE = np.array([0.01, 0.02])


class Yard(gymnasium.Env):
    """Action: (forward m/s, leftward turn rad/s). Observation: camera, and speeds over the ground.

    `reset` takes the option `target`, such as "red box", and then gives a reward of 1 on each
    step at that thing. The observation never says what the target is. A collision terminates.
    """

    def __init__(self, width: int = 160, height: int = 120) -> None:
        self.action_space = spaces.Box(-MAX_SPEEDS, MAX_SPEEDS)
        self.observation_space = spaces.Dict(
            camera=spaces.Box(0, 255, (height, width, 3), np.uint8),
            odometry=spaces.Box(-2 * MAX_SPEEDS, 2 * MAX_SPEEDS),
        )
        self._camera = Camera(width, height)
        self.things: list[Thing] = []

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Array], dict[str, Any]]:
        super().reset(seed=seed)
        self.target = (options or {}).get("target")
        self.things = self._arrange(options or {})
        self.look = Look.sample(self.np_random)
        self.pose = self._start(options or {})
        self.speeds = np.zeros(2)
        self.traction = np.ones(2)
        self.lens: Callable[[Array], Array] = lambda picture: picture
        self.collided = False
        return self.observe(), self._info()

    def step(self, action: Array) -> tuple[dict[str, Array], float, bool, bool, dict[str, Any]]:
        wanted = self.traction * np.clip(action, -MAX_SPEEDS, MAX_SPEEDS)
        self.speeds = self.speeds + _MOTOR_RESPONSE * (wanted - self.speeds)
        distance, turn = (self.speeds * STEP_S).tolist()
        middle = self.pose.heading + turn / 2
        moved = Pose(
            self.pose.x + distance * math.cos(middle),
            self.pose.y + distance * math.sin(middle),
            math.remainder(self.pose.heading + turn, math.tau),
        )
        if self.gap(moved) < 0:
            self.collided, self.speeds = True, np.zeros(2)
        else:
            self.pose = moved
        info = self._info()
        reward = float(info["at"] == self.target and not self.collided)
        return self.observe(), reward, self.collided, False, info

    def observe(self) -> dict[str, Array]:
        picture = self._camera.render(self.things, self.pose, self.look, self.np_random)
        return {
            "camera": self.lens(picture).astype(np.uint8, copy=False),
            "odometry": self.np_random.normal(self.speeds, _ODOMETRY_NOISE).astype(np.float32),
        }

    def gap(self, pose: Pose) -> float:
        """From the hull of a robot there to whatever is nearest."""
        return min((thing.gap(pose) for thing in self.things), default=math.inf)

    def sightings(self) -> list[Sighting]:
        return sightings(self.things, self.pose)

    def at(self) -> str:
        """The name of the thing that the robot has stopped at, or ""."""
        if np.abs(self.speeds).max() > 0.05:
            return ""
        for thing in sorted(self.things, key=lambda thing: thing.gap(self.pose)):
            facing = abs(locate(thing, self.pose).bearing) < ARRIVAL_BEARING
            if facing and thing.gap(self.pose) < ARRIVAL_GAP_M:
                return thing.name
        return ""

    def _arrange(self, options: dict[str, Any]) -> list[Thing]:
        return lay_out(self.np_random)

    def _start(self, options: dict[str, Any]) -> Pose:
        return Pose(0.0, 0.0, self.np_random.uniform(-math.pi, math.pi))

    def _info(self) -> dict[str, Any]:
        return {"at": self.at(), "collided": self.collided}
