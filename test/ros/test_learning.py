"""Request, show, learn and swap, through the real nodes. The test plays a cart that moves."""

import math
import signal

import pytest
from geometry_msgs.msg import TwistStamped
from lcil_ros.msg import Tick
from nav_msgs.msg import Odometry
from std_msgs.msg import String
from std_srvs.srv import Trigger

from helpers import CART, cart
from lcil_ros.core import Ending, Outcome
from lcil_ros.episodes.folder import list_episodes, read_info
from lcil_ros.episodes.replay import load_episodes, read_episode
from lcil_ros.errors import LcilError
from lcil_ros.nodes import graph
from lcil_ros.nodes.client import Operator
from lcil_ros.nodes.processes import NodeProcesses
from lcil_ros.robot.ticks import TICK_TOPIC
from lcil_ros.training.trainer import Recipe, train

FORWARD, BACK = "drive forward", "drive back"


class MovingCart:
    def __init__(self, operator, nodes, data):
        self.operator, self.nodes, self.data = operator, nodes, data
        self.x, self.speed, self.traction = 0.0, 0.0, 1.0
        node = operator.node
        self.orders = node.create_publisher(String, graph.COMMAND, 10)
        self._teleop = node.create_publisher(TwistStamped, "cmd_vel_teleop", 10)
        self._odometry = node.create_publisher(Odometry, "odom", 10)
        node.create_subscription(TwistStamped, "cmd_vel", self._on_command, 10)
        node.create_timer(0.05, self._advance)

    def _on_command(self, command):
        self.speed = command.twist.linear.x

    def _advance(self):
        self.x += self.traction * self.speed * 0.05
        message = Odometry()
        message.pose.pose.position.x = self.x
        self._odometry.publish(message)

    def steer(self, speed):
        command = TwistStamped()
        command.twist.linear.x = speed
        self._teleop.publish(command)
        self.operator.pause(0.05)

    def drive(self, speed, until=0.5):
        while abs(self.x) < until:
            self.steer(speed)
        for _ in range(5):
            self.steer(0.0)
        self.operator.wait(lambda: self.operator.status.mode != "teleop", "the release")

    def home(self):
        self.x = 0.0
        self.operator.pause(0.2)

    def show(self, text, speed):
        self.home()
        self.operator.start_demonstration([text])
        self.drive(speed)
        self.operator.finish_demonstration(keep=True)

    def next_episode(self, known):
        self.operator.wait(lambda: len(list_episodes(self.data)) > known, "an episode")
        return list_episodes(self.data)[-1]


@pytest.fixture(scope="module")
def robot(tmp_path_factory, new_namespace):
    """Taught to drive forward, from three takes that were recorded without a model."""
    data, namespace = tmp_path_factory.mktemp("learning"), new_namespace()
    # This process plays the sensor, and on a busy machine it pauses for longer than a real one.
    patient = CART.replace("topic: odom\n", "topic: odom\n    max_age_s: 3.0\n")
    (data / "cart.yaml").write_text(patient + "paced_by: odometry\n")
    with NodeProcesses(namespace) as nodes, Operator(namespace, nodes.check) as operator:
        nodes.start("control", robot=data / "cart.yaml")
        nodes.start("recorder", robot=data / "cart.yaml", data=data)
        moving = MovingCart(operator, nodes, data)
        for _ in range(3):
            moving.show(FORWARD, 0.4)
        nodes.stop("control")
        train(cart(), load_episodes(data, print)[1], Recipe("cil", steps=500)).save(data / "model")
        nodes.start("control", robot=data / "cart.yaml", data=data, model=data / "model")
        operator.wait(lambda: operator.status.model, "the model", 90)
        yield moving


def test_a_request_is_answered_by_carry_on_and_the_run_confirmed(robot):
    robot.home()
    robot.traction = -1.0
    assert robot.operator.execute(FORWARD)[0] is Outcome.ASKED
    robot.traction = 1.0
    for _ in range(4):
        if (outcome := robot.operator.execute("Carry on")[0]) is Outcome.DONE:
            break
    assert outcome is Outcome.DONE
    assert "threshold" in robot.operator.call(Trigger, graph.CONFIRM)
    assert list(robot.data.glob("models/*/confirmed/*.safetensors"))
    with pytest.raises(LcilError, match="no command"):
        robot.operator.call(Trigger, graph.CARRY_ON)


def test_driving_after_cancel_is_not_recorded(robot):
    robot.home()
    robot.operator.execute(BACK)
    robot.operator.call(Trigger, graph.CANCEL)
    robot.drive(-0.4, until=0.1)
    assert len(list_episodes(robot.data)) == 3 and not list(robot.data.glob("recording/*"))


def test_a_takeover_is_recorded_without_teaching_an_end(robot):
    robot.home()
    robot.operator.wait(robot.orders.get_subscription_count, "a listener")
    robot.orders.publish(String(data=FORWARD))
    robot.operator.wait(lambda: robot.x > 0.03, "motion")
    robot.drive(0.4, until=0.3)
    path = robot.next_episode(3)
    _, episode = read_episode(path)
    assert read_info(path).outcome is Ending.PARTIAL and episode.sentences == (FORWARD,)
    assert not episode.finished and episode.progress[0] > 0 and episode.actions[-1].any()


def test_it_learns_what_it_asked_for_even_if_the_learner_is_killed(robot):
    operator, known = robot.operator, len(list_episodes(robot.data))
    trained = operator.status.model
    robot.home()
    assert operator.execute(BACK)[0] is Outcome.ASKED
    robot.drive(-0.4)
    assert read_info(robot.next_episode(known)).outcome is Ending.FINISHED
    for _ in range(2):
        robot.show(BACK, -0.4)
    robot.nodes.start("learner", data=robot.data, model=trained)
    operator.wait(lambda: any(one.progress > 0.1 for one in operator.learning), "learning", 90)
    robot.nodes.running["learner"].send_signal(signal.SIGKILL)
    ticks = operator.listen(Tick, TICK_TOPIC)
    operator.wait_until_learned(trained)
    assert operator.status.taught == [FORWARD, BACK]
    assert {tick.fault for tick in ticks} == {""}
    for text, end in [(BACK, -0.5), (FORWARD, 0.5)]:
        robot.home()
        if operator.execute(text)[0] is Outcome.ASKED:
            operator.execute("carry on")
        assert robot.x == pytest.approx(end, abs=0.15)
    operator.call(Trigger, graph.ROLL_BACK)
    operator.wait(lambda: operator.status.model == trained, "the earlier model")
    assert operator.status.taught == [FORWARD]


def test_free_driving_names_places_and_an_answer_joins_the_graph(robot):
    operator = robot.operator
    if "learner" not in robot.nodes.running:
        robot.nodes.start("learner", data=robot.data, model=operator.status.model)

    def drive_to(x):
        while abs(x - robot.x) > 0.03:
            robot.steer(math.copysign(0.45, x - robot.x))

    def rest():
        robot.drive(0.0, until=0.0)

    robot.home()
    model = operator.status.model
    operator.start_demonstration(["Free driving"])
    for x, naming in [(1.0, "this is the window"), (-1.0, "this is the stove")] * 2:
        drive_to(x)
        assert operator.execute(naming)[0] is Outcome.DONE
    rest()
    operator.finish_demonstration(keep=True)
    operator.wait_until_learned(model)
    assert operator.status.taught[:3] == ["go to the window", "go to the stove", FORWARD]
    assert operator.execute("go to the window")[0] is Outcome.DONE
    assert robot.x == pytest.approx(1.0, abs=0.3)

    robot.x, model = 3.0, operator.status.model
    operator.pause(0.2)
    assert operator.execute("go to the window")[0] is Outcome.ASKED
    drive_to(0.5)
    rest()
    operator.wait_until_learned(model)
    robot.x = 2.9
    operator.pause(0.2)
    assert operator.execute("go to the window")[0] is Outcome.DONE
    assert robot.x == pytest.approx(1.0, abs=0.3)
