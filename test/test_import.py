import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import yaml

from helpers import outside
from lcil_ros.episodes.folder import list_episodes, read_info
from lcil_ros.episodes.replay import read_episode
from lcil_ros.robot.messages import MessageTypes, stamp_fields
from recordings import (
    EPOCH_NS,
    JOINTS,
    ROVER,
    TWIST,
    import_bag,
    rover,
    run,
    speed_at,
    standard_types,
    write_bag,
)


def only_episode(folder):
    [path] = list_episodes(folder / "data")
    return read_episode(path)[1]


def assert_labels(episode, speed, start=0.0):
    """A tick's label is what the robot was doing by the next one."""
    assert episode.shown.all() and len(episode) > 10
    wanted = [speed(start + (tick + 1) / 10) for tick in episode.ticks[:-1]]
    np.testing.assert_allclose(episode.actions[:-1, 0], wanted)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return write_bag(tmp_path_factory.mktemp("bags") / "plain", rover())


@pytest.mark.parametrize(("stops_after", "said"), [(np.inf, "until the next"), (1.0, "at most")])
def test_a_speed_lasts_as_long_as_the_robot_followed_it(capsys, tmp_path, stops_after, said):
    bag = write_bag(tmp_path / "bag", rover(stops_after))
    status, _, notes = import_bag(capsys, tmp_path, bag, ROVER, "--also", "go ahead")
    assert status == 0 and f"{said}, as /odom shows" in notes
    episode = only_episode(tmp_path)
    assert_labels(episode, lambda time: speed_at(time, stops_after))
    assert episode.sentences == ("drive on", "go ahead") and episode.ticks[0] == 5
    np.testing.assert_allclose(episode.observations["odometry"][:, 0], episode.held[:, 0], 1e-6)


def test_without_a_measured_speed_the_stops_decide_or_the_user(capsys, tmp_path):
    stopping = write_bag(tmp_path / "stopping", rover(measures=False))
    assert "until the next, assumed" in import_bag(capsys, tmp_path, stopping)[2]
    assert_labels(only_episode(tmp_path), speed_at)
    shutil.rmtree(tmp_path / "data")
    commands = {0.55: 0.2, 2.55: 0.4}
    bag = write_bag(tmp_path / "bag", rover(commands=commands, measures=False))
    status, _, error = import_bag(capsys, tmp_path, bag)
    assert status == 2 and "--hold" in error
    assert import_bag(capsys, tmp_path, bag, ROVER, "--hold", 0.7)[0] == 0
    assert_labels(only_episode(tmp_path), lambda time: speed_at(time, 0.7, commands))


def test_a_range_keeps_the_command_from_before_it(capsys, plain, tmp_path):
    options = ("--start", 1.5, "--end", 4, "--outcome", "partial")
    assert import_bag(capsys, tmp_path, plain, ROVER, *options)[0] == 0
    episode = only_episode(tmp_path)
    assert_labels(episode, speed_at, start=1.5)
    assert len(episode) == 26 and not episode.finished


def test_a_humble_bag_in_a_namespace_with_the_other_twist(capsys, tmp_path):
    bag = write_bag(tmp_path / "bag", rover(space="/fleet/r1"), "sqlite3", version=8)
    with closing(sqlite3.connect(bag / "bag.db3", isolation_level=None)) as database:
        database.execute("DROP TABLE message_definitions")
        database.execute("INSERT INTO topics VALUES (9, '/own', 'own/msg/Own', 'cdr', '', '')")
        database.execute("INSERT INTO messages VALUES (999, 9, ?, x'00')", [EPOCH_NS])
    status, _, notes = import_bag(capsys, tmp_path, bag, ROVER.replace("/Twist", "/TwistStamped"))
    assert status == 0 and "under /fleet/r1" in notes
    assert_labels(only_episode(tmp_path), speed_at)
    own = ROVER.replace("odom, type: nav_msgs/msg/Odometry", "/own, type: own/msg/Own, fields: [a]")
    assert "source the workspace" in import_bag(capsys, tmp_path, bag, own)[2]


IDL = """\
================================================================================
IDL: own/msg/Tank
// generated from rosidl_adapter/resource/msg.idl.em
#include "own/msg/Level.idl"
module own { module msg {
  typedef double double__2[2];
  module Tank_Constants { const uint8 FULL = 1; };
  @verbatim (language="comment", text="A tank")
  struct Tank { own::msg::Level level; double__2 valves; };
}; };
================================================================================
IDL: own/msg/Level
module own { module msg { struct Level { @default (value=0.0) float litres; }; }; };
"""
MSG = f"own/Level level\nfloat64[2] valves\n{'=' * 80}\nMSG: own/Level\nfloat32 litres\n"


@pytest.mark.parametrize(
    ("encoding", "text"), [("ros2msg", MSG), ("ros2idl", IDL)], ids=["msg", "idl"]
)
def test_a_type_that_only_the_bag_defines(capsys, tmp_path, encoding, text):
    types = MessageTypes()
    types.learn("own/msg/Tank", MSG)
    values = {"level.litres": 2.5, "valves": np.array([3.0, 4.0])}
    tank = [(tick / 10, "/tank", "own/msg/Tank", values) for tick in range(61)]
    bag = write_bag(tmp_path / "bag", rover() + tank, "sqlite3", types=types)
    with closing(sqlite3.connect(bag / "bag.db3", isolation_level=None)) as database:
        change = "UPDATE message_definitions SET encoding = ?, encoded_message_definition = ?"
        database.execute(f"{change} WHERE topic_type = 'own/msg/Tank'", [encoding, text])
    seen = "tank: {topic: tank, type: own/msg/Tank, fields: [level, valves]}"
    robot = ROVER.replace("odometry: {topic: odom, type: nav_msgs/msg/Odometry}", seen)
    assert import_bag(capsys, tmp_path, bag, robot)[0] == 0
    assert (only_episode(tmp_path).observations["tank"] == [2.5, 3, 4]).all()


@pytest.mark.parametrize(
    ("change", "options", "said"),
    [
        (("topic: odom", "topic: odometry"), (), "/cmd_vel  geometry_msgs/msg/Twist  3 messages"),
        (("nav_msgs/msg/Odometry", "sensor_msgs/msg/Imu"), (), "is a nav_msgs/msg/Odometry in"),
        (("Odometry}", "Odometry, max_age_s: 0.02}"), (), "give it max_age_s: 0.1"),
        (("rate_hz: 10", "rate_hz: 10\npaced_by: odometry"), (), "comes at 25 Hz"),
        (("", ""), ("--start", 9), "it lasts 6.0 s"),
        (("", ""), ("--end", "nan"), "it lasts 6.0 s"),
        (("", ""), ("--start", 5), "tells the robot to move"),
        (("", ""), ("--namespace", "r2"), "no messages on /r2/odom"),
    ],
)
def test_a_refusal_names_the_mend_and_leaves_nothing(
    capsys, plain, tmp_path, change, options, said
):
    status, _, error = import_bag(capsys, tmp_path, plain, ROVER.replace(*change), *options)
    assert status == 2 and said in error
    assert not list(tmp_path.glob("data/*/*"))


def test_odd_commands_and_gaps_are_told_of_and_never_mislabelled(capsys, tmp_path):
    commands = {0.55: 0.9, 2.55: 0.4, 4.55: 0.0}
    messages = [one for one in rover(commands=commands) if not 1 < one[0] < 1.6]
    messages += [(3.05, "/cmd_vel", TWIST, {"linear.x": np.nan})]
    messages += [(3.35, "/cmd_vel", TWIST, {"linear.x": 0.4, "linear.y": 0.1})]
    status, _, notes = import_bag(capsys, tmp_path, write_bag(tmp_path / "bag", messages))
    assert status == 0 and "linear.x reached 0.9" in notes and "linear.y was commanded" in notes
    episode = only_episode(tmp_path)
    assert_labels(episode, lambda time: speed_at(time, commands=commands))
    assert set(range(5, 50)) - set(episode.ticks) == {13, 14, 15, 31, 32, 33}
    assert read_info(list_episodes(tmp_path / "data")[0]).streams["odometry"].gaps == 1


def test_the_same_bag_is_imported_once(capsys, plain, tmp_path):
    assert import_bag(capsys, tmp_path, plain)[0] == 0
    copy = write_bag(tmp_path / "copy", rover(), "sqlite3")
    assert import_bag(capsys, tmp_path, copy)[1].startswith("nothing was added")
    assert "with other labels" in import_bag(capsys, tmp_path, plain, ROVER, "--hold", 1)[2]
    assert "another robot's" in import_bag(capsys, tmp_path, plain, ROVER.replace("10", "20"))[2]
    assert len(list_episodes(tmp_path / "data")) == 1


ARRAY, TRAJECTORY = "std_msgs/msg/Float64MultiArray", "trajectory_msgs/msg/JointTrajectory"


def arm_robot(**group):
    seen = {"topic": "joint_states", "type": JOINTS, "joints": ["a", "b"]}
    arm = {"topic": "go", "joints": ["a", "b"], "limits": {"a": [-2, 2], "b": [-2, 2]}} | group
    return yaml.safe_dump(
        {"name": "arm", "rate_hz": 10, "observations": {"joints": seen}, "actions": {"arm": arm}}
    )


def joints(time, topic, a, field="position"):
    return time, topic, JOINTS, {"name": ["b", "a"], field: np.array([-a, a])}


def trajectory(time, points):
    kind, types = f"{TRAJECTORY}Point", standard_types()
    values = [
        {"positions": np.array([-a, a]), **stamp_fields("time_from_start", due)}
        for due, a in points.items()
    ]
    built = [types.decode(kind, types.encode(kind, one)) for one in values]
    return time, "/go", TRAJECTORY, {"joint_names": ["b", "a"], "points": built}


def stepped(time):
    return 0.25 if time < 1.05 else 0.5 if time < 2.55 else 1.0


STEPS = {1.05: 0.5, 2.55: 1.0}
POSITIONS = {"command": "position", "speeds": 1.0}
LEADER = {"type": ARRAY, "teleop_topic": "leader", "teleop_type": JOINTS, **POSITIONS}
SENT = [(at, "/go", ARRAY, {"data": np.array([a, -a])}) for at, a in STEPS.items()]
LED = [joints(at, "/leader", a) for at, a in STEPS.items()]
ARMS = {
    "array": ({"type": ARRAY, **POSITIONS}, SENT, stepped),
    "state": (
        {"type": JOINTS, **POSITIONS},
        [joints(t, "/go", a) for t, a in STEPS.items()],
        stepped,
    ),
    "leader alone": (LEADER, LED, stepped),
    "leader and follower": (LEADER, [*SENT, joints(0.5, "/leader", 2.0)], stepped),
    "trajectory": (
        {"type": TRAJECTORY, **POSITIONS},
        [trajectory(1.0, {1.0: 1.25, 2.0: 0.25}), trajectory(2.5, {1.0: 1.75})],
        lambda t: (
            0.25
            if t < 1
            else np.interp(
                t + 0.1,
                *([[1, 2, 3], [0.25, 1.25, 0.25]] if t < 2.5 else [[2.5, 3.5], [0.75, 1.75]]),
            )
        ),
    ),
    "velocities": (
        {"type": JOINTS, "command": "velocity"},
        [joints(at, "/go", a, "velocity") for at, a in {1.05: 0.5, 2.55: 0.0}.items()],
        lambda time: 0.5 * (1.05 < time < 2.55),
    ),
}


@pytest.mark.parametrize("kind", ARMS)
def test_an_arms_labels_are_its_commands(capsys, tmp_path, kind):
    group, commands, wanted = ARMS[kind]
    measured = [joints(at / 20, "/joint_states", 0.25) for at in range(81)]
    bag = write_bag(tmp_path / "bag", measured + commands)
    status, _, notes = import_bag(capsys, tmp_path, bag, arm_robot(**group))
    assert status == 0, notes
    episode = only_episode(tmp_path)
    assert_labels(episode, wanted)
    np.testing.assert_allclose(episode.actions[:, 1], -episode.actions[:, 0])


def test_a_gamepad_labels_only_while_its_dead_man_is_held(capsys, tmp_path):
    def joy(time):
        buttons = np.array([0.55 < time < 2.55], np.int32)
        return time, "/joy", "sensor_msgs/msg/Joy", {"axes": np.float32([0.5]), "buttons": buttons}

    messages = [one for one in rover() if one[1] == "/odom"] + [joy(at / 10) for at in range(60)]
    robot = ROVER + "    teleop_topic: joy\n    teleop_type: sensor_msgs/msg/Joy\n"
    robot += "    joy: {deadman: 0, axes: {linear.x: 0}}\n"
    status, _, notes = import_bag(capsys, tmp_path, write_bag(tmp_path / "bag", messages), robot)
    assert status == 0 and "the bag lacks cmd_vel" in notes
    assert_labels(only_episode(tmp_path), lambda time: 0.25 * (0.55 < time < 2.55))


TURTLE = ROVER.replace("0.5", "2.0").replace(
    "{topic: odom, type: nav_msgs/msg/Odometry}",
    "{topic: pose, type: turtlesim/msg/Pose, fields: [linear_velocity, angular_velocity, theta]}",
)
WALKER = ROVER.replace("10", "5\npaced_by: scan").replace(
    "actions:", "  scan: {topic: scan, type: sensor_msgs/msg/LaserScan, max_age_s: 0.5}\nactions:"
)


@pytest.mark.parametrize(
    ("name", "robot"),
    [("turtlesim_jazzy_mcap", TURTLE), ("walker_humble_sqlite", WALKER)],
    ids=["turtlesim", "walker"],
)
def test_a_public_bag_imports_and_trains(capsys, tmp_path, name, robot):
    assert import_bag(capsys, tmp_path, outside(f"bags/{name}"), robot)[0] == 0
    episode = only_episode(tmp_path)
    # Both robots report their speeds, so the labels can be held against what they did.
    misses = np.abs(episode.observations["odometry"][1:, :2] - episode.actions[:-1]).max(axis=1)
    assert len(episode) > 130 and np.mean(misses < 0.1) > 0.9
    model = tmp_path / "model"
    assert run(capsys, "train", "--data", tmp_path / "data", "--out", model, "--steps", 5)[0] == 0
    assert (model / "manifest.json").is_file()
