import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from lcil_ros.worlds.yard.changes import CHANGES, apply_change
from lcil_ros.worlds.yard.teacher import Teacher
from lcil_ros.worlds.yard.world import Yard


def test_the_yard_keeps_the_gymnasium_contract():
    check_env(Yard(), skip_render_check=True)


def test_the_observation_never_says_what_the_target_is():
    one, other = (Yard().reset(seed=3, options={"target": t})[0] for t in ("red box", "blue ball"))
    assert all(np.array_equal(one[name], other[name]) for name in one)


def test_the_teacher_mostly_arrives():
    world, rewards = Yard(32, 24), []
    for seed in range(20):
        world.reset(seed=seed, options={"target": "green ball"})
        teacher = Teacher("green ball", np.random.default_rng(seed))
        for _ in range(250):
            reward = world.step(teacher.act(world.sightings()))[1]
            if teacher.finished:
                break
        rewards.append(reward)
    assert sum(rewards) >= 18


def test_driving_into_a_thing_ends_the_episode():
    world = Yard(32, 24)
    world.reset(seed=1)
    for _ in range(200):
        nearest = min(world.sightings(), key=lambda one: one.distance, default=None)
        if world.step(np.array([0.4, 3 * nearest.bearing] if nearest else [0, 1]))[2]:
            break
    assert world.collided


@pytest.mark.parametrize("change", CHANGES)
def test_each_change_shows_within_one_turn(change):
    def turn(changed):
        world = Yard(32, 24)
        world.reset(seed=2)
        if changed:
            apply_change(world, change, 0)
        return [world.step(np.array([0.0, 1.5]))[0]["camera"] for _ in range(45)]

    assert not np.array_equal(turn(False), turn(True))
