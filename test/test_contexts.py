import pytest

from lcil_ros.benchmarks.bodies import demonstrate, robot_of
from lcil_ros.training.trainer import Recipe, train
from lcil_ros.worlds.contexts.bodies import make_body, make_pendulum
from lcil_ros.worlds.contexts.demonstrators import load_demonstrators, swing_up


@pytest.mark.parametrize(
    ("family", "context", "least"), [("cheetah", 3, 3000), ("swimmer", 3, 250)]
)
def test_the_stored_demonstrators_are_competent(family, context, least):
    pytest.importorskip("mujoco")
    world, demonstrator = make_body(family, context), load_demonstrators(family)[context]
    assert max(demonstrate(world, demonstrator, seed)[1] for seed in range(2)) > least


def test_holding_still_is_no_lack_of_progress_where_that_is_the_task():
    world = make_pendulum(1.0)
    takes = [demonstrate(world, swing_up, seed)[0] for seed in range(20)]
    names = train(robot_of(world), takes, Recipe("bayes", steps=10)).calibration.names
    assert names == ("deviation", "novelty", "surprise")
