import threading
from functools import partial

import pytest
import rclpy
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Float64MultiArray, String

from helpers import CART, cart
from lcil_ros.inspection.diagnosis import diagnose
from lcil_ros.inspection.drafting import draft_robot
from lcil_ros.inspection.roles import topics_to_hear
from lcil_ros.nodes.graph import LATCHED
from lcil_ros.nodes.surveyor import survey_graph
from surveys import URDF

FAULTY = CART.replace(
    "observations:",
    """observations:
  camera: {topic: image, type: sensor_msgs/msg/Image, max_age_s: 60}
  scan: {topic: scan, type: sensor_msgs/msg/LaserScan}""",
).replace("fields: [pose", "max_age_s: 60\n    fields: [pose")


@pytest.fixture(scope="module")
def surveyed(new_namespace):
    """A survey of a robot with several faults, and the commands that it received meanwhile."""
    namespace, context, received = new_namespace(), rclpy.Context(), []
    rclpy.init(args=[], context=context)
    driver, forward = (
        rclpy.create_node(name, namespace=namespace, context=context)
        for name in ("driver", "forward")
    )
    forward.declare_parameters("", [("joints", ["b", "a"]), ("interface_name", "position")])
    forward.create_subscription(Float64MultiArray, "~/commands", received.append, LATCHED)
    forward.create_publisher(Twist, "cmd_vel", 1)
    driver.create_subscription(Twist, "cmd_vel", received.append, 1)
    driver.create_publisher(String, "robot_description", LATCHED).publish(String(data=URDF))
    odometry = driver.create_publisher(Odometry, "odom", qos_profile_sensor_data)
    camera = driver.create_publisher(Image, "image", 1)
    joints = driver.create_publisher(JointState, "joint_states", 1)

    def publish():
        message = Odometry()
        message.header.stamp = driver.get_clock().now().to_msg()
        message.header.stamp.sec -= 3600
        odometry.publish(message)
        camera.publish(Image(width=8, height=8, step=24, encoding="rgb8"))
        joints.publish(JointState(name=["a", "b"], position=[0.0, 0.0]))

    driver.create_timer(0.1, publish)
    executor = SingleThreadedExecutor(context=context)
    for node in (driver, forward):
        executor.add_node(node)
    spinner = threading.Thread(target=executor.spin)
    spinner.start()
    try:
        yield survey_graph(partial(topics_to_hear, namespace), namespace, 2), received
    finally:
        executor.shutdown()
        spinner.join()
        context.try_shutdown()


def test_the_doctor_finds_several_faults_at_once_and_sends_nothing(surveyed):
    survey, received = surveyed
    found = diagnose(cart(FAULTY), survey, use_sim_time=False)
    assert {(one.subject, one.check) for one in found if one.level == "problem"} == {
        ("observations.camera", "content"),
        ("observations.scan", "silent"),
        ("observations.odometry", "stamps"),
        ("actions.base", "type"),
        ("actions.base", "publisher"),
    }
    assert survey.topic("forward/commands").listeners[0].demands == ("transient local durability",)
    assert not survey.topic("cmd_vel").listeners[0].demands and not received


def test_a_draft_has_the_controller_s_parameters_and_the_latched_urdf(surveyed):
    text = draft_robot(surveyed[0], "robot", "a test").text
    assert all(line in text for line in ("joints: [b, a]", "command: position", "a: [-1.5, 1.0]"))
