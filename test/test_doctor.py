import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from helpers import CART, cart
from lcil_ros.inspection.diagnosis import diagnose
from lcil_ros.inspection.findings import problem, report
from lcil_ros.inspection.python import shortcomings
from lcil_ros.inspection.sensor_checks import lost_share
from lcil_ros.inspection.survey import Endpoint, Topic
from lcil_ros.nodes.processes import is_news
from surveys import (
    ARRAY,
    IMAGE,
    JOINTS,
    NOW,
    ODOMETRY,
    STAMPED,
    TWIST,
    clock,
    description,
    joints,
    listener,
    picture,
    stream,
    survey,
)

ROOT = Path(__file__).parents[1]
WITH_CAMERA = CART.replace(
    "observations:", f"paced_by: camera\nobservations:\n  camera: {{topic: image, type: {IMAGE}}}"
)
ARM = f"""\
name: arm
rate_hz: 20
observations:
  joints: {{topic: joint_states, type: {JOINTS}, joints: [a, b]}}
actions:
  arm:
    topic: forward/commands
    type: {ARRAY}
    command: position
    joints: [a, b]
    limits: {{a: [-1, 1], b: [0, 0.04]}}
    speeds: 0.5
    teleop_topic: leader
    teleop_type: {JOINTS}
"""


def complaints(changes, text=CART, use_sim_time=False, **more):
    topics = {
        "/odom": stream(ODOMETRY),
        "/cmd_vel": listener(STAMPED),
        "/image": stream(IMAGE, values=picture()),
        "/joint_states": stream(JOINTS, values=joints("b", "a")),
        "/leader": stream(JOINTS, values=joints("a", "b")),
        "/forward/commands": listener(ARRAY, "/forward"),
    }
    found = diagnose(cart(text), survey(topics | changes, **more), use_sim_time)
    assert all(one.mend for one in found if one.level != "ok")
    return [f"{one.level} {one.check}: {one.message}; {one.mend}" for one in found if one.mend]


def shared(*publishers, heard=None):
    ends = [Endpoint(node, STAMPED) for node in publishers]
    return {"/cmd_vel": Topic(ends, listener(STAMPED).subscribers, heard)}


@pytest.mark.parametrize("text", [CART, WITH_CAMERA, ARM])
def test_a_sound_robot_gets_no_complaint(text):
    assert complaints(shared("/lcil_control", "/a/lcil_operator_7"), text) == []


@pytest.mark.parametrize(
    ("changes", "start", "part"),
    [
        ({"/odom": Topic(), "/r1/odom": stream(ODOMETRY)}, "problem silent", "--namespace /r1"),
        ({"/odom": Topic(), "/odometry": stream(ODOMETRY)}, "problem silent", "/odometry"),
        ({"/odom": Topic()}, "problem silent", "ROS_DOMAIN_ID=0"),
        ({"/odom": Topic([Endpoint("/driver", ODOMETRY)])}, "problem silent", "/driver offers"),
        ({"/odom": Topic([Endpoint("/d", ODOMETRY, latched=True)])}, "problem qos", "transient"),
        ({"/odom": stream(ODOMETRY, keep=lambda at: at < 10)}, "problem silent", "fell silent"),
        ({"/odom": stream(TWIST)}, "problem type", f"write type: {TWIST}"),
        ({"/odom": stream(ODOMETRY, 2)}, "problem rate", "max_age_s: 1.25"),
        ({"/odom": stream(ODOMETRY, offset=-3600)}, "problem stamps", "3600.0 s behind"),
        ({"/odom": stream(ODOMETRY, offset=0.6)}, "problem stamps", "0.6 s ahead"),
        ({"/odom": stream(ODOMETRY, offset=None)}, "warning stamps", "zero"),
        ({"/clock": clock()}, "problem clock", "--use-sim-time"),
        ({"/image": stream(IMAGE, 10, picture())}, "problem pace", "rate_hz: 10"),
        ({"/image": stream(IMAGE, 20, picture("odd"))}, "problem content", "'odd'"),
        ({"/image": stream(IMAGE, 30, picture(), keep=lambda at: at % 3)}, "problem lost", "33%"),
        ({"/image": stream(IMAGE, 20, picture(width=420), reliable=False)}, "warning lost", "QoS"),
        ({"/cmd_vel": listener(TWIST)}, "problem type", f"write type: {TWIST}"),
        ({"/cmd_vel": listener(STAMPED, "/lcil_recorder")}, "problem listener", "nobody"),
        ({"/cmd_vel": listener(STAMPED, "/rosbag2_recorder")}, "problem listener", "nobody"),
        ({"/cmd_vel": listener(STAMPED, demands=("a deadline",))}, "problem qos", "a deadline"),
        ({"/cmd_vel_teleop": stream(TWIST)}, "problem type", f"teleop_type: {TWIST}"),
        (shared("/nav"), "problem publisher", "/nav"),
        (shared("/lcil_control", "/lcil_control"), "problem publisher", "2 control nodes"),
    ],
)
def test_each_fault_is_named_alone_with_its_mend(changes, start, part):
    (found,) = complaints(changes, WITH_CAMERA)
    assert found.startswith(start) and part in found


def test_without_a_teleop_topic_one_quiet_publisher_is_the_human():
    text = CART.replace("    teleop_topic: cmd_vel_teleop\n", "")
    assert complaints(shared("/joy"), text)[0].startswith("warning publisher")
    assert complaints(shared("/joy", "/nav"), text)[0].startswith("problem publisher")
    assert complaints(shared("/nav", heard=stream(STAMPED).heard), text)[0].startswith("problem")


@pytest.mark.parametrize(
    ("changes", "more", "part"),
    [
        ({}, {"parameters": {"/forward": {"joints": ["b", "a"]}}}, "b, a, not a, b"),
        ({}, {"parameters": {"/forward": {"interface_name": "velocity"}}}, "as velocity"),
        ({}, {"active": {"/forward": False}}, "not active"),
        ({"/leader": stream(JOINTS, values=joints("1", "2"))}, {}, "teleop_joints"),
        ({"/joint_states": stream(JOINTS, values=joints("a"))}, {}, "no joint 'b'"),
    ],
)
def test_an_arm_is_checked_against_its_controller(changes, more, part):
    (found,) = complaints(changes | {"/robot_description": description()}, ARM, **more)
    assert found.startswith("problem") and part in found


def test_a_trajectory_controller_wants_all_its_joints_and_the_desired_state():
    kind = "trajectory_msgs/msg/JointTrajectory"
    text = ARM.replace(f"type: {ARRAY}", f"type: {kind}")

    def found(**known):
        parameters = {"/forward": {"joints": ["a", "b", "c"], **known}}
        return complaints(
            {"/forward/commands": listener(kind, "/forward")}, text, parameters=parameters
        )

    assert found(allow_partial_joints_goal=True) == []
    assert "has the joints a, b, c" in found(allow_partial_joints_goal=False)[0]
    assert "interpolate_from_desired_state" in found(interpolate_from_desired_state=False)[0]


def test_joints_may_come_from_two_publishers():
    split = stream(JOINTS, 40, lambda time: joints("a" if round(time * 40) % 4 else "b"))
    assert complaints({"/joint_states": split}, ARM) == []


def test_rates_and_stamps_are_judged_in_simulated_time():
    """The simulator runs at a tenth of real time, so 2 Hz is 20 Hz."""
    slow = stream(ODOMETRY, 2, lambda time: {"header.stamp.nanosec": round(time * 1e8) + 1}, None)
    assert complaints({"/odom": slow, "/clock": clock(lambda time: time / 10)}, CART, True) == []
    for changes, cause in [
        ({}, "nothing publishes /clock"),
        ({"/clock": clock(lambda time: 5)}, "stands still"),
        ({"/clock": clock(lambda time: time % 1)}, "jumps back"),
    ]:
        (found,) = complaints(changes, CART, True)
        assert cause in found
    assert f"{NOW:.1f} s ahead" in complaints({"/clock": clock()}, CART, True)[0]


def test_an_empty_graph_points_at_the_network():
    settings = {"ROS_DOMAIN_ID": "30", "ROS_LOCALHOST_ONLY": "1"}
    found = diagnose(cart(), survey({}, environment=settings), False)[-1]
    assert "/odom" in found.message
    assert "ROS_DOMAIN_ID=30" in found.mend and "hides other machines" in found.mend


@pytest.mark.parametrize("share", [0, 0.2, 0.5, 0.8])
def test_lost_frames_are_counted(share):
    rng = np.random.default_rng(0)
    kept = np.flatnonzero(rng.random(600) >= share)
    stamps = kept / 30 + rng.normal(0, 0.0005, len(kept))
    assert lost_share(stamps) == pytest.approx(share, abs=0.05)


def test_jitter_is_not_loss():
    assert lost_share(np.arange(300) / 30 + np.random.default_rng(0).uniform(0, 0.03, 300)) < 0.05


def test_each_requirement_is_found_where_it_is_installed():
    assert shortcomings() == []


def test_libraries_that_are_missing_or_too_old_are_named():
    lacks = shortcomings("pyyaml>=1\nno-such-library>=1\nnumpy>=999  # why\n")
    assert lacks == ["no-such-library: missing", f"numpy: version {np.__version__}, not >=999"]


@pytest.mark.parametrize("arguments", [["doctor", "--robot", "yard", "--json"], ["run"]])
def test_an_installed_program_explains_a_python_without_libraries(arguments):
    text = (ROOT / "cmake/program.py.in").read_text().replace("@entry_module@", "lcil_ros.cli.main")
    command = [sys.executable, "-S", "-c", text, *arguments]
    ended = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    said = json.loads(ended.stdout)["findings"][0]["message"] if ended.stdout else ended.stderr
    assert bool(ended.stdout) == ("--json" in arguments)
    assert ended.returncode == 1 and "torch" in said and "Traceback" not in ended.stderr


def test_a_report_keeps_a_name_from_steering_the_terminal(capsys):
    assert report([problem("content", "arm", "no joint '\x1b[2J'", "rename it")], False) == 1
    assert "\x1b" not in capsys.readouterr().out and report([], True) == 0


def test_of_the_nodes_that_fail_alike_only_the_first_says_so(monkeypatch, tmp_path):
    assert is_news("no model") and is_news("no model")
    monkeypatch.setenv("LCIL_COMPLAINTS", str(tmp_path))
    assert [is_news(text) for text in ("no model", "no model", "no disk")] == [True, False, True]
