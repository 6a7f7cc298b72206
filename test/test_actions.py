import numpy as np
import pytest

from arms import ARM, LEADER, NAMES, TYPES, joint_state
from helpers import cart
from lcil_ros.cli.keyboard import KeyboardDrive
from lcil_ros.errors import InputError, SensorError
from lcil_ros.robot.actions import FLOAT_ARRAY, JOINT_TYPES, JOY, TRAJECTORY
from lcil_ros.robot.commands import CommandCodec, Course
from lcil_ros.robot.joy import Gamepad, Joy
from lcil_ros.robot.robot_file import dump_robot, parse_spec

SECOND_ARM = """\
observations:
  other: {topic: left/joint_states, type: sensor_msgs/msg/JointState, joints: [elbow]}
"""


def codec(type_name, text=ARM, **options):
    return CommandCodec(parse_spec(text, "arm").actions["arm"], type_name, TYPES, **options)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("    command: position\n", "", "'command' is missing"),
        ("    joints: [upper arm, elbow, jaw]\n", "", "'joints' is missing"),
        ("[upper arm, elbow, jaw]", "[elbow, elbow, jaw]", "list each of these once"),
        ("speeds: 1.0", "speeds: {jaw: 1.0}", "speeds: 'elbow' has none"),
        ("speeds: 1.0", "accelerations: {jaw: 1.0}", "does not apply to joint positions"),
        ("[0.5, 2.5]", "[2.5, 0.5]", "limits.elbow"),
        ("[jaw, elbow, upper arm]", "[jaw, elbow]", "nothing measures the position of 'upper arm'"),
        ("observations:\n", SECOND_ARM, "state: other"),
        ("teleop_topic: leader", "teleop_topic: joint_states", "robot's own"),
        (LEADER, f"    teleop_topic: joy\n    teleop_type: {JOY}\n", "dead-man"),
    ],
)
def test_an_arm_that_could_move_wrongly_is_refused(old, new, words):
    with pytest.raises(InputError, match=words):
        parse_spec(ARM.replace(old, new), "arm")


def test_the_fingerprint_tells_positions_from_velocities():
    arm = parse_spec(ARM, "arm")
    assert parse_spec(dump_robot(arm), "again") == arm
    wheels = ARM.replace("position", "velocity").replace("    speeds: 1.0\n", "")
    wheels = parse_spec(wheels.replace("0.5, 2.5", "-1, 1"), "wheels")
    assert arm.fingerprint["actions.arm"] == "position of upper arm, elbow, jaw"
    assert wheels.fingerprint["actions.arm"] == "velocity of upper arm, elbow, jaw"
    assert cart().fingerprint["actions.base"] == "linear.x, angular.z"


@pytest.mark.parametrize("type_name", JOINT_TYPES)
def test_a_command_comes_back_as_it_was_sent(type_name):
    one = codec(type_name)
    assert one.decode(one.encode(np.array([0.1, 0.2, 0.3]), 5.0)).tolist() == [0.1, 0.2, 0.3]


def test_a_trajectory_starts_on_arrival_and_lasts_one_tick():
    message = TYPES.decode(TRAJECTORY, codec(TRAJECTORY, period_s=0.05).encode(np.ones(3), 5.0))
    (point,) = message.points
    assert (message.header.stamp.sec, message.joint_names) == (0, NAMES)
    assert (point.time_from_start.nanosec, len(point.velocities)) == (50_000_000, 0)


def test_a_course_is_followed_on_straight_lines():
    course = Course(np.array([1.0, 3.0]), np.array([[2.0], [0.0]]))
    assert [course.at(at, np.ones(1))[0] for at in (0, 0.5, 2, 9)] == [1, 1.5, 1, 0]


def test_a_leader_has_its_own_names_and_order():
    leader = codec(JOINT_TYPES[2], ARM + "    teleop_joints: {jaw: 6}\n", teleop=True)
    raw = joint_state([3, 9, 2, 1], ["6", "wheel", "elbow", "upper arm"])
    assert leader.decode(raw).tolist() == [1, 2, 3]
    with pytest.raises(SensorError, match="no joint '6'"):
        leader.decode(joint_state([1, 2, 3]))
    with pytest.raises(SensorError, match="2 values, not 3"):
        codec(FLOAT_ARRAY).decode(TYPES.encode(FLOAT_ARRAY, {"data": np.ones(2)}))


def test_a_gamepad_needs_its_dead_man_and_a_trigger_seen_at_rest():
    axes = {"a": {"axis": 0, "scale": -0.5}, "b": [{"trigger": 1}, {"button": 1, "scale": -1}]}
    pad = Gamepad(Joy(deadman=0, axes=axes), ["a", "b", "c"])

    def shares(axes, buttons=(1, 0)):
        values = {"axes": np.array(axes, np.float32), "buttons": np.array(buttons, np.int32)}
        found = pad.shares(TYPES.decode(JOY, TYPES.encode(JOY, values)))
        return None if found is None else found.tolist()

    assert shares([0.02, 0.0]) == [0, 0, 0]
    assert shares([1.0, 1.0], (0, 0)) is None
    assert shares([1.0, 0.0]) == [-0.5, 0.5, 0]
    assert shares([0.0, 1.0], (1, 1)) == [0, -1, 0]
    with pytest.raises(SensorError, match="has 1 axes"):
        shares([1.0])


def test_the_keyboard_jogs_one_joint_at_a_time():
    keyboard = KeyboardDrive(parse_spec(ARM, "arm"))
    for key in "ds":
        keyboard.press(key, 0.0)
    assert keyboard.joint == "elbow of arm" and keyboard.shares(0.1).tolist() == [0, -0.5, 0]
    assert not keyboard.shares(0.2).any()
