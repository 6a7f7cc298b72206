import pytest

from lcil_ros.benchmarks.metaworld import demonstrate, run
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.robot.robot_file import load_robot
from lcil_ros.training.trainer import Recipe, train

pytest.importorskip("metaworld")


def test_an_arm_learns_chunks_and_opens_the_drawer_through_the_control_loop():
    robot = load_robot("metaworld")
    takes = [demonstrate(robot, "drawer-open", seed) for seed in range(0, 18, 3)]
    model = train(robot, takes, Recipe("bayes", steps=130))
    assert model.manifest.chunks.relative == [False, False, False, True]
    assert run(robot, ImitationPolicy(model), None, "open the drawer", "drawer-open", 4)[0]
