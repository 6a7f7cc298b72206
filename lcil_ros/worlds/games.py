"""MinAtar's five games (Young and Tian, 2019) as robots: a grid in, a number a key out."""

import logging
from typing import Any

import numpy as np

from lcil_ros.core import Array
from lcil_ros.errors import LcilError
from lcil_ros.robot.robot_file import parse_spec
from lcil_ros.robot.spec import Robot

GAMES = ["asterix", "breakout", "freeway", "seaquest", "space_invaders"]
KEYS = ["wait", "left", "up", "right", "down", "fire"]
_ROBOT = """\
name: {name}
rate_hz: 10
observations:
  grid: {{topic: grid, type: std_msgs/msg/Float32MultiArray, fields: [data]}}
actions:
  keys:
    topic: keys
    type: std_msgs/msg/Float64MultiArray
    command: velocity
    joints: [{keys}]
    limits: {{{limits}}}
    accelerations: {{{accelerations}}}
"""


class Game:
    """A `hard` game has sticky keys, and speeds up. `rules` is MinAtar's own state."""

    def __init__(self, name: str, hard: bool) -> None:
        # It warns that it cannot draw.
        logging.disable(logging.WARNING)
        try:
            from minatar import Environment
        except ImportError:
            raise LcilError("this needs MinAtar; run make setup, or pip install minatar") from None
        finally:
            logging.disable(logging.NOTSET)
        self.name, self._game = name, Environment(name, 0.1 * hard, hard)
        self.rules: Any = self._game.env
        self.keys: list[int] = self._game.minimal_action_set()

    @property
    def robot(self) -> Robot:
        names = [KEYS[key] for key in self.keys]
        limits, rates = (", ".join(f"{n}: {one}" for n in names) for one in ("[-2, 2]", "100"))
        keys = ", ".join(names)
        return parse_spec(
            _ROBOT.format(name=self.name, keys=keys, limits=limits, accelerations=rates), self.name
        )

    def reset(self, seed: int) -> None:
        self._game.seed(seed)
        self._game.reset()
        self._game.last_action, self.score, self.is_over = 0, 0.0, False

    def observe(self) -> dict[str, Array]:
        """The grid, rolled until the player is in its middle, and the player's row and column."""
        grid = self._game.state()
        place = np.unravel_index(grid[..., 0].argmax(), grid.shape[:2])
        centred = np.roll(grid, np.subtract(5, place), axis=(0, 1))
        return {"grid": np.append(centred, np.eye(10)[list(place)]).astype(np.float32)}

    def step(self, command: Array) -> None:
        """Presses the key with the highest number."""
        reward, self.is_over = self._game.act(self.keys[command.argmax()])
        self.score += reward
