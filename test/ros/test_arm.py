"""The test plays an arm and its leader, against a real control node and recorder."""

import numpy as np
import pytest
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from arms import ARM, NAMES, PERIOD
from lcil_ros.episodes.folder import list_episodes
from lcil_ros.episodes.replay import read_episode
from lcil_ros.nodes.client import Operator
from lcil_ros.nodes.processes import NodeProcesses
from lcil_ros.nodes.teleop import Teleop
from lcil_ros.robot.actions import FLOAT_ARRAY, TRAJECTORY
from lcil_ros.robot.commands import JOG_TOPIC

START = [0.3, 1.0, 1.0]


class Arm:
    def __init__(self, operator, data):
        self.operator, self.data, node = operator, data, operator.node
        self.leader, self._rng = np.array([-0.2, 1.2, 1.0]), np.random.default_rng(0)
        self._commands = operator.listen(JointTrajectory, "commands")
        self._states = node.create_publisher(JointState, "joint_states", 10)
        self._leads = node.create_publisher(JointState, "leader", 10)
        node.create_timer(0.02, self._report)
        operator.wait(lambda: operator.statuses, "the control node", 90)
        operator.wait(lambda: self._leads.get_subscription_count() == 2, "both nodes")

    @property
    def path(self):
        return np.array([START, *(one.points[0].positions for one in self._commands)])

    def _report(self):
        self._states.publish(JointState(name=NAMES[::-1], position=self.path[-1, ::-1].tolist()))
        trembling = self.leader + self._rng.uniform(-0.003, 0.003, 3)
        self._leads.publish(JointState(name=NAMES, position=trembling.tolist()))


@pytest.fixture(scope="module")
def arm(tmp_path_factory, new_namespace):
    folder, namespace = tmp_path_factory.mktemp("arm"), new_namespace()
    # The ages allow for a machine that is busy.
    text = ARM.replace(FLOAT_ARRAY, TRAJECTORY) + "    teleop_timeout_s: 2.0\n"
    (folder / "arm.yaml").write_text(text.replace("actions:", "    max_age_s: 2.0\nactions:"))
    with NodeProcesses(namespace) as nodes, Operator(namespace) as operator:
        nodes.start("control", robot=folder / "arm.yaml")
        nodes.start("recorder", robot=folder / "arm.yaml", data=folder)
        yield Arm(operator, folder)


def test_the_arm_follows_a_leader_that_moves_and_the_labels_are_its_commands(arm):
    operator = arm.operator
    operator.start_demonstration(["reach"])
    operator.pause(0.5)
    assert len(arm.path) == 1 and operator.status.mode == "idle"
    arm.leader[1] = 0.0
    operator.wait(lambda: "let go" in operator.status.detail, "the leader's rest")
    operator.finish_demonstration(True)
    np.testing.assert_allclose(arm.path[-1], [-0.2, 0.5, 1.0], atol=0.004)
    assert np.abs(np.diff(arm.path, axis=0)).max() <= PERIOD + 1e-9
    _, episode = read_episode(list_episodes(arm.data)[-1])
    gaps = np.abs(episode.actions[:, None] - arm.path).max(axis=2).min(axis=1)
    assert episode.shown.sum() >= 9 and gaps.max() < 1e-6


def test_the_keyboard_jogs_beside_a_leader_at_rest(arm):
    keys, before = Teleop(arm.operator), arm.path[-1]
    node = arm.operator.node
    arm.operator.wait(lambda: node.count_subscribers(JOG_TOPIC), "the control node")
    node.create_timer(0.05, lambda: keys.send(np.array([0.0, 0.0, -1.0])))
    arm.operator.wait(lambda: arm.path[-1, 2] < 0.8, "the jaw to close")
    np.testing.assert_allclose(arm.path[-1, :2], before[:2], atol=0.007)
