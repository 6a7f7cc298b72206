"""The ten tasks, in the units of config/metaworld.yaml, and their own scripted experts."""

import warnings
from functools import cache
from typing import Any

import numpy as np

from lcil_ros.core import Array
from lcil_ros.errors import InputError, LcilError, choices
from lcil_ros.robot.messages import MessageTypes, stamp_fields
from lcil_ros.robot.observations import JOINT_STATE
from lcil_ros.worlds.metaworld.sentences import TAUGHT

# The command that Meta-World's action of 1 stands for: the hand's m/s, and the gripper's position.
FULL_COMMAND = np.array([0.1, 0.1, 0.1, 1.0])
MAX_STEPS = 500
# The teacher goes on for this many steps after the task first counts as done, and then rests.
_FOLLOW_THROUGH, _REST = 10, 5


@cache
def _environment(task: str) -> Any:
    try:
        from metaworld.env_dict import ALL_V3_ENVIRONMENTS_GOAL_OBSERVABLE as environments
    except ImportError:
        raise LcilError("this needs Meta-World; install lcil_ros with its bench extra") from None
    made = environments[f"{task}-v3-goal-observable"](seed=0)
    # Otherwise every reset would give the same layout, and an idle simulator would time out.
    made._freeze_rand_vec, made.seeded_rand_vec, made.max_path_length = False, True, np.inf
    return made


class Arm:
    """`succeeded` stays true from the first step at which Meta-World counts the task as done."""

    task = "drawer-open"

    def reset(self, seed: int, options: dict[str, Any] | None = None) -> tuple[Array, Any]:
        """The option `aside` puts the thing at that x, in metres, wherever Meta-World would."""
        if (task := (options or {}).get("task", self.task)) not in TAUGHT:
            raise InputError(f"there is no task '{task}'; {choices(TAUGHT)}")
        self.task, self.seed, self.succeeded, self._world = task, seed, False, _environment(task)
        self._world.seed(seed)
        self.state: Array = self._world.reset()[0]
        if (aside := (options or {}).get("aside")) is not None:
            self._world._last_rand_vec[0], self._world._freeze_rand_vec = aside, True
            self.state = self._world.reset()[0]
            self._world._freeze_rand_vec = False
        return self.state, {}

    @property
    def resting(self) -> Array:
        """The command that keeps the hand still, and the gripper as it stands."""
        return np.array([0, 0, 0, 1 - 2 * self.state[3]])

    def step(self, command: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        self.state, reward, _, _, info = self._world.step((command / FULL_COMMAND).clip(-1, 1))
        self.succeeded |= bool(info["success"])
        return self.state, reward, False, False, {"at": self.task if self.succeeded else ""}

    def observe(self) -> dict[str, Array]:
        """Meta-World's state, less the gripper and its copy of the step before."""
        scene = np.concatenate([self.state[:3], self.state[4:18], self.state[-3:]])
        return {"joints": self.resting[3:].astype(np.float32), "scene": scene.astype(np.float32)}

    def messages(self, now: float, types: MessageTypes) -> dict[str, bytes]:
        seen = self.observe()
        joints = {"name": ["gripper"], "position": seen["joints"].astype(float)}
        return {
            "joints": types.encode(JOINT_STATE, joints | stamp_fields("header.stamp", now)),
            "scene": types.encode("std_msgs/msg/Float32MultiArray", {"data": seen["scene"]}),
        }

    def close(self) -> None:
        self._world.close()


class Teacher:
    def __init__(self, arm: Arm) -> None:
        from metaworld.policies import ENV_POLICY_MAP

        self._arm, self._expert = arm, ENV_POLICY_MAP[f"{arm.task}-v3"]()
        self._since_success, self._last = 0, arm.resting

    @property
    def finished(self) -> bool:
        return self._since_success >= _FOLLOW_THROUGH + _REST

    def act(self) -> Array:
        self._since_success += self._arm.succeeded
        if self._since_success > _FOLLOW_THROUGH:
            return np.array([0, 0, 0, self._last[3]])
        with warnings.catch_warnings():
            # The experts warn whenever they ask for more than full speed.
            warnings.simplefilter("ignore")
            self._last = self._expert.get_action(self._arm.state.copy()).clip(-1, 1) * FULL_COMMAND
        return self._last
