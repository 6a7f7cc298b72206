import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from lcil_ros.core import Instruction, Prediction, Refusal
from lcil_ros.episodes.episode import Episode
from lcil_ros.robot.robot_file import parse_spec

LCIL = [sys.executable, "-m", "lcil_ros.cli.main"]
CART = """\
name: cart
rate_hz: 20
observations:
  odometry:
    topic: odom
    type: nav_msgs/msg/Odometry
    fields: [pose.pose.position.x]
actions:
  base:
    topic: cmd_vel
    type: geometry_msgs/msg/TwistStamped
    teleop_topic: cmd_vel_teleop
    limits: {linear.x: [-0.5, 0.5], angular.z: [-2.0, 2.0]}
"""


def cart(text=CART):
    return parse_spec(text, "cart")


def cart_episode(sentence, speed, seed, gain=1.0):
    """The cart drives at `speed` until it is half a metre out, then rests."""
    rng = np.random.default_rng(seed)
    x, places, actions = rng.normal(0, 0.02), [], []
    while len(actions) < 8 or any(action[0] for action in actions[-6:]):
        places.append([x + rng.normal(0, 0.001)])
        actions.append([speed * rng.uniform(0.9, 1.1) if abs(x) < 0.5 else 0.0, 0.0])
        x += gain * actions[-1][0] / 20
    return Episode(
        f"{sentence}-{seed}",
        (sentence,),
        {"odometry": np.array(places, np.float32)},
        held=np.array([[0.0, 0.0], *actions[:-1]]),
        actions=np.array(actions),
        shown=np.ones(len(actions), bool),
    )


def outside(name):
    if "LCIL_TEST_DATA" not in os.environ:
        pytest.skip("needs the recordings in LCIL_TEST_DATA")
    return Path(os.environ["LCIL_TEST_DATA"], name)


def lcil(*arguments, stdin="", timeout=240):
    command = [*LCIL, *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=timeout)


class FixedPolicy:
    """Knows the one command "go", and predicts whatever its attributes say."""

    def __init__(self, action=(0.4, 1.0)):
        self.action, self.doubt, self.done = np.array(action), 1.0, False

    def understand(self, text):
        steps = text.split(" then ")
        if set(steps) != {"go"}:
            return Refusal("a remark") if text == "hello" else Refusal("never taught", text)
        return [Instruction(step, step, np.zeros(1), 10.0) for step in steps]

    def start(self, instruction, progress=()):
        pass

    def predict(self, frame, held):
        return Prediction(self.action, {"deviation": self.doubt}, self.done)
