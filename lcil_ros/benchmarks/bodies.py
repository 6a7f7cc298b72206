"""A Gymnasium body under the product's own controller, trainer and fine-tuning."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lcil_ros.control.asking import Alarm
from lcil_ros.control.controller import Controller
from lcil_ros.core import Array, Frame, Outcome, Policy
from lcil_ros.episodes.episode import Episode
from lcil_ros.robot.actions import TWIST, TWIST_FIELDS
from lcil_ros.robot.spec import Robot

COMMAND = "keep going"
# A demonstrator's hand shakes by this share of the limits, so that it also shows how to recover.
SHAKE = 0.1


@dataclass(frozen=True)
class Rollout:
    earned: float
    asked: bool
    scores: list[float]


def robot_of(world: Any) -> Robot:
    """The body's motors take the places of a twist's fields, with no limit on acceleration."""
    limits = dict(zip(TWIST_FIELDS, world.action_space.high.tolist(), strict=False))
    motors = {
        "topic": "motors",
        "type": TWIST,
        "limits": {name: (-limit, limit) for name, limit in limits.items()},
        "accelerations": dict.fromkeys(limits, 1e6),
    }
    state = {"topic": "state", "type": "std_msgs/msg/Float32MultiArray", "fields": ["data"]}
    return Robot.model_validate(
        {
            "name": world.spec.id,
            "rate_hz": round(1 / world.unwrapped.dt),
            "observations": {"state": state},
            "actions": {"motors": motors},
        }
    )


def demonstrate(
    world: Any, demonstrator: Callable[[Array], Array], seed: int
) -> tuple[Episode, float]:
    """One episode of a task that has no end, and its return."""
    states, actions, earned, over = [world.reset(seed=seed)[0]], [], 0.0, False
    rng, limit = np.random.default_rng(seed), world.action_space.high
    while not over:
        shaky = demonstrator(states[-1]) + rng.normal(0, SHAKE * limit)
        actions.append(shaky.clip(-limit, limit))
        state, reward, _, over, _ = world.step(actions[-1])
        states.append(state)
        earned += float(reward)
    episode = Episode(
        f"seed-{seed}",
        (COMMAND,),
        {"state": np.array(states[:-1], np.float32)},
        held=np.array([0 * actions[0], *actions[:-1]]),
        actions=np.array(actions),
        shown=np.ones(len(actions), bool),
        finished=False,
    )
    return episode, earned


def roll_out(world: Any, policy: Policy, alarm: Alarm | None, seed: int) -> Rollout:
    """One episode, or as much of it as comes before a request."""
    controller = Controller(robot_of(world), policy, alarm)
    controller.order(COMMAND, 0.0)
    state, earned, scores = world.reset(seed=seed)[0], 0.0, list[float]()
    for tick in range(world.spec.max_episode_steps):
        frame = Frame({"state": state.astype(np.float32)})
        step = controller.tick(frame, tick / controller.robot.rate_hz)
        if step.outcome is Outcome.ASKED:
            return Rollout(earned, True, scores)
        scores += [step.uncertainty.score] if step.uncertainty else []
        state, reward, *_ = world.step(controller.held)
        earned += float(reward)
    return Rollout(earned, False, scores)
