"""Each way to stop, on a real control node. The test plays a robot with a timer-paced loop."""

import signal
import subprocess

import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import TwistStamped
from lcil_ros.msg import DemonstrationRequest, Uncertainty
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import String
from std_srvs.srv import Trigger

from helpers import CART, LCIL, cart, cart_episode, lcil
from lcil_ros.core import Outcome
from lcil_ros.nodes import graph
from lcil_ros.nodes.client import Operator
from lcil_ros.nodes.processes import NodeProcesses
from lcil_ros.training.trainer import Recipe, train

GO = "drive forward"


class Cart:
    """Reports the position `x`, which never changes by itself, so a command keeps running."""

    def __init__(self, operator, nodes):
        self.operator, self.nodes, self.x = operator, nodes, 0.0
        node = operator.node
        self.commands = operator.listen(TwistStamped, "cmd_vel")
        self.teleop = node.create_publisher(TwistStamped, "cmd_vel_teleop", 10)
        self.orders = node.create_publisher(String, graph.COMMAND, 10)
        self._odometry = node.create_publisher(Odometry, "odom", qos_profile_sensor_data)
        node.create_timer(0.02, self._report)
        operator.wait(lambda: operator.statuses, "the control node", 90)

    def _report(self):
        if self.x is not None:
            message = Odometry()
            message.pose.pose.position.x = self.x
            self._odometry.publish(message)

    @property
    def speeds(self):
        return [command.twist.linear.x for command in self.commands]

    def set(self, name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        reply = self.operator.request(
            SetParameters, "lcil_control/set_parameters", parameters=parameters
        )
        return reply.results[0]

    def transition(self, name):
        wanted = Transition(id=getattr(Transition, f"TRANSITION_{name}"))
        assert self.operator.request(
            ChangeState, "lcil_control/change_state", transition=wanted
        ).success

    def go(self):
        self.x = 0.0
        self.operator.wait(self.orders.get_subscription_count, "a listener")
        self.operator.pause(0.6)
        self.commands.clear()
        self.orders.publish(String(data=GO))
        self.operator.wait(lambda: len(self.speeds) > 2 and self.speeds[-1] > 0.1, "motion")

    def assert_stops(self, detail):
        self.operator.wait(lambda: detail in self.operator.status.detail, detail)
        self.operator.wait(lambda: self.speeds[-3:] == [0, 0, 0], "three explicit stops")
        self.operator.pause(0.7)
        sent = len(self.commands)
        self.operator.pause(0.3)
        assert len(self.commands) == sent and self.speeds[-1] == 0


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("cart")
    (made / "cart.yaml").write_text(CART)
    episodes = [cart_episode(GO, 0.2, seed) for seed in range(5)]
    train(cart(), episodes, Recipe("bayes", steps=300)).save(made / "model")
    return made


def running_cart(folder, namespace):
    with NodeProcesses(namespace) as nodes, Operator(namespace) as operator:
        nodes.start("control", robot=folder / "cart.yaml", model=folder / "model", c=0)
        yield Cart(operator, nodes)


@pytest.fixture(scope="module")
def robot(folder, new_namespace):
    yield from running_cart(folder, new_namespace())


@pytest.fixture
def own_robot(folder, new_namespace):
    yield from running_cart(folder, new_namespace())


@pytest.mark.parametrize(("x", "detail"), [(None, "stale"), (float("nan"), "not finite")])
def test_a_bad_sensor_stops_the_robot_for_good(robot, x, detail):
    robot.go()
    robot.x = x
    robot.assert_stops(detail)
    robot.x = 0.0
    robot.operator.pause(0.4)
    assert robot.speeds[-1] == 0


def test_the_word_stop(robot):
    robot.go()
    robot.orders.publish(String(data="Stop!"))
    robot.assert_stops("told to stop")


def test_a_stop_ends_a_command_that_is_still_being_read(robot):
    robot.go()
    for text in ("move ahead, then go forwards, then advance", "stop"):
        robot.orders.publish(String(data=text))
    robot.assert_stops("told to stop")


def test_a_refused_sentence_stops_the_robot_too(robot):
    robot.go()
    robot.orders.publish(String(data="don't drive forward"))
    robot.assert_stops("what not to do")


def test_the_stop_service_holds_until_resumed(robot):
    robot.go()
    robot.operator.call(Trigger, graph.STOP)
    robot.assert_stops("until resumed")
    assert robot.operator.execute(GO)[0] is Outcome.REFUSED
    robot.operator.call(Trigger, graph.RESUME)
    robot.operator.wait(lambda: robot.operator.status.mode == "idle", "idle")


def test_a_human_overrides_within_the_limits(robot):
    robot.go()
    backwards = TwistStamped()
    backwards.twist.linear.x = -9.0
    robot.teleop.publish(backwards)
    robot.assert_stops("let go")
    assert -0.5 <= min(robot.speeds) < 0
    assert "teleop" in [status.mode for status in robot.operator.statuses]


def test_deactivation(robot):
    robot.go()
    robot.transition("DEACTIVATE")
    robot.assert_stops("deactivated")
    assert robot.operator.execute(GO)[0] is Outcome.REFUSED
    for name in ("CLEANUP", "CONFIGURE", "ACTIVATE"):
        robot.transition(name)


def test_an_untaught_command_stops_and_asks(robot):
    requests = robot.operator.listen(DemonstrationRequest, graph.REQUEST)
    robot.go()
    robot.orders.publish(String(data="climb the stairs"))
    robot.assert_stops("never taught")
    assert (robot.operator.status.mode, requests[-1].command) == ("asking", "climb the stairs")


def test_doubt_stops_and_asks_and_c_is_live(robot):
    requests = robot.operator.listen(DemonstrationRequest, graph.REQUEST)
    doubts = robot.operator.listen(Uncertainty, graph.UNCERTAINTY)
    assert "greater than" in robot.set("m", 0).reason
    robot.go()
    assert robot.set("c", 1000.0).successful
    robot.operator.wait(lambda: requests, "a request")
    robot.assert_stops(requests[-1].reason)
    assert requests[-1].score == doubts[-1].score > requests[-1].threshold > doubts[0].score
    assert robot.set("c", 0.0).successful


def test_ctrl_c_in_lcil_say_cancels_the_command(robot):
    namespace = robot.operator.node.get_namespace()
    with subprocess.Popen([*LCIL, "say", GO, "--namespace", namespace]) as saying:
        robot.operator.wait(lambda: robot.operator.status.mode == "running", "the command")
        saying.send_signal(signal.SIGINT)
        robot.assert_stops("cancelled")
    assert saying.returncode == 1


def test_diagnostics_give_rates_and_ages(robot):
    reports = robot.operator.listen(DiagnosticArray, graph.DIAGNOSTICS)
    robot.operator.wait(lambda: reports, "diagnostics")
    keys = {one.name.split(": ")[1]: [v.key for v in one.values] for one in reports[-1].status}
    assert keys == {"loop": ["rate_hz"], "odometry": ["rate_hz", "age_s"]}


def test_a_model_for_another_robot_is_refused(folder, tmp_path, new_namespace):
    arguments = ["--data", tmp_path, "--model", folder / "model", "--namespace", new_namespace()]
    ended = lcil("run", "--robot", "yard", *arguments)
    assert ended.returncode == 2 and "observations.camera" in ended.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_nothing_moves_before_a_command_and_a_signal_stops_it(own_robot, number):
    own_robot.operator.pause(0.5)
    assert not own_robot.commands
    own_robot.go()
    own_robot.nodes.running["control"].send_signal(number)
    own_robot.assert_stops("shut down")
    assert own_robot.nodes.running["control"].wait(15) == 0
