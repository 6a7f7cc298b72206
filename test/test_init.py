import numpy as np
import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from helpers import outside
from lcil_ros.cli.drafting import init
from lcil_ros.errors import InputError, LcilError
from lcil_ros.files import share_folder
from lcil_ros.inspection.blocks import FILL_IN
from lcil_ros.inspection.drafting import draft_robot
from lcil_ros.inspection.roles import sensor_topics
from lcil_ros.robot.robot_file import load_robot, parse_spec
from surveys import (
    ARRAY,
    IMAGE,
    JOINTS,
    ODOMETRY,
    STAMPED,
    TWIST,
    description,
    joints,
    listener,
    picture,
    stream,
    survey,
)

TRAJECTORY = "trajectory_msgs/msg/JointTrajectory"
FORWARD = {"/forward": {"joints": ["b", "a"], "interface_name": "position"}}


def draft(topics, **more):
    return draft_robot(survey(topics, **more), "robot", "a test")


def robot(topics, **more):
    return parse_spec(draft(topics, **more).text, "draft")


def unfinished(topics, **more):
    text = draft(topics, **more).text
    with pytest.raises(InputError):
        parse_spec(text, "draft")
    return yaml.safe_load(text)


def arm(**more):
    return {
        "/joint_states": stream(JOINTS, values=joints("a", "b", "c")),
        "/forward/commands": listener(ARRAY, "/forward"),
        "/robot_description": description(),
    } | {f"/{name}": topic for name, topic in more.items()}


@pytest.mark.parametrize("path", sorted(share_folder().glob("config/*.yaml")), ids=str)
def test_each_shipped_robot_loads_by_its_name(path):
    assert load_robot(path.stem).name == path.stem


def test_a_live_base_is_refused_until_its_limits_are_filled_in():
    topics = {
        "/odom": stream(ODOMETRY, 2),
        "/camera/image_raw": stream(IMAGE, 15, picture()),
        "/camera/depth/image_raw": stream(IMAGE, 30, picture("16UC1", channels=2)),
        "/cmd_vel": listener(STAMPED),
        "/cmd_vel_unstamped": listener(TWIST),
    }
    unfinished(topics)
    done = parse_spec(draft(topics).text.replace(f"{FILL_IN}, {FILL_IN}", "-1, 1"), "draft")
    assert (done.rate_hz, done.paced_by) == (15, "camera")
    assert (done.actions["base"].topic, done.actions["base"].type) == ("cmd_vel", STAMPED)
    assert done.observations["odom"].max_age_s == 1.25
    assert done.observations["camera_depth"].is_depth


def test_a_drive_controller_states_its_limits():
    stated = {"linear.x.max_velocity": 0.4, "linear.x.min_velocity": -0.1}
    stated |= {"angular.z.max_velocity": 1.0, "angular.z.min_velocity": np.nan}
    found = robot({"/drive/cmd_vel": listener(STAMPED, "/drive")}, parameters={"/drive": stated})
    assert found.actions["base"].limits == {"linear.x": (-0.1, 0.4), "angular.z": (-1, 1)}


def test_one_of_two_robots_is_never_picked_by_chance():
    topics = {f"/{name}/cmd_vel": listener(TWIST) for name in ("r1", "r2")}
    topics |= {f"/{name}/odom": stream(ODOMETRY) for name in ("r1", "r2")}
    assert unfinished(topics)["actions"]["base"]["topic"] == FILL_IN
    one = unfinished(topics, namespace="/r2")
    assert one["actions"]["base"]["topic"] == "/r2/cmd_vel"
    assert [seen["topic"] for seen in one["observations"].values()] == ["/r2/odom"]


def test_an_arm_takes_its_order_from_the_controller_and_its_limits_from_the_urdf():
    topics = arm(leader=stream(JOINTS, values=joints("a", "b")))
    topics["/leader/robot_description"] = description(
        '<robot><joint name="a" type="revolute"><limit lower="-9" upper="9"/></joint></robot>'
    )
    found = robot(topics, parameters=FORWARD)
    action = found.actions["forward"]
    assert (action.fields, action.command, action.teleop_topic) == (
        ["b", "a"],
        "position",
        "leader",
    )
    assert action.limits == {"a": (-1.5, 1), "b": (0, 0.04)}
    assert action.speeds == {"a": 1, "b": 0.05}
    assert list(found.observations) == ["joints"] and found.observations["joints"].angles == ["c"]
    assert any("URDF" in notice for notice in draft(topics, parameters=FORWARD).notices)


def test_velocities_are_limited_by_speed_and_by_place():
    parameters = {"/forward": {"joints": ["a"], "interface_name": "velocity"}}
    action = robot(arm(), parameters=parameters).actions["forward"]
    assert (action.limits, action.position_limits) == ({"a": (-1, 1)}, {"a": (-1.5, 1)})


def test_an_array_s_meaning_and_order_are_never_guessed():
    action = unfinished(arm())["actions"]["forward"]
    assert action["command"] == action["joints"] == action["limits"] == FILL_IN
    topics = arm() | {"/forward/gripper_commands": listener(ARRAY, "/forward")}
    assert unfinished(topics, parameters=FORWARD)["actions"]["forward"]["joints"] == FILL_IN


@pytest.mark.parametrize("text", ["", "<robot", '<robot><joint name="a" type="revolute"/></robot>'])
def test_without_a_urdf_s_limits_none_are_written(text):
    action = unfinished(arm(robot_description=description(text)), parameters=FORWARD)["actions"]
    assert action["forward"]["limits"]["a"] == [FILL_IN, FILL_IN]


@pytest.mark.parametrize("running", ["forward", "scaled"])
def test_of_controllers_that_share_joints_the_active_one_is_taken(running):
    topics = arm() | {"/scaled/joint_trajectory": listener(TRAJECTORY, "/scaled")}
    active = {f"/{name}": name == running for name in ("forward", "scaled")}
    parameters = FORWARD | {"/scaled": {"joints": ["a", "b"]}}
    assert list(robot(topics, parameters=parameters, active=active).actions) == [running]


def test_a_split_joint_state_ages_as_its_slowest_publisher():
    split = stream(JOINTS, 40, lambda time: joints("a" if round(time * 40) % 10 else "b"))
    seen = robot(arm(joint_states=split), parameters=FORWARD).observations["joints"]
    assert sorted(seen.joints) == ["a", "b"] and seen.max_age_s == 0.65


def test_a_bag_s_commands_become_limits_only_with_a_notice():
    topics = {"/cmd_vel": stream(TWIST, values=lambda time: {"linear.x": 0.1 + time / 10})}
    assert robot(topics, is_bag=True).actions["base"].limits == {"linear.x": (0, 0.3)}
    written = draft(topics, is_bag=True)
    assert "NOT" in written.text and "NOT the robot's rated limits" in written.notices[0]
    unfinished(topics)


def test_each_camera_is_taken_once():
    compressed = "sensor_msgs/msg/CompressedImage"
    offered = {"/camera/depth/color/points": "sensor_msgs/msg/PointCloud2"}
    for name in ("camera/color", "camera/infra1", "camera/depth", "wrist"):
        offered[f"/{name}/image_raw"] = offered[f"/{name}/image_rect"] = IMAGE
        for transport in ("compressed", "compressedDepth", "zstd"):
            offered[f"/{name}/image_raw/{transport}"] = compressed
    assert sensor_topics(offered | {"/images/left": IMAGE, "/images/right": IMAGE}) == [
        "/camera/color/image_raw/compressed",
        "/camera/depth/image_raw/compressedDepth",
        *("/images/left", "/images/right"),
        "/wrist/image_raw/compressed",
    ]


@settings(max_examples=25)
@given(st.text(min_size=1, max_size=12))
@example("no")
@example("1e3")
@example("a: [b]\n# \x85\u2028")
def test_any_name_stays_text(name):
    topics = {
        "/on": stream(JOINTS, 2, joints(name)),
        "/null/commands": listener(ARRAY, "/null"),
    }
    parameters = {"/null": {"joints": [name], "interface_name": "position"}}
    text = draft(topics, parameters=parameters).text
    found = parse_spec(text.replace(f"{FILL_IN}, ", "0, ").replace(FILL_IN, "1"), "draft")
    assert found.actions["null"].fields == found.observations["joints"].joints == [name]
    assert found.observations["joints"].topic == "on"


def test_an_empty_graph_gives_no_file():
    with pytest.raises(LcilError, match="ROS_DOMAIN_ID"):
        draft({})


def test_no_file_is_overwritten(tmp_path):
    (path := tmp_path / "robot.yaml").write_text("mine")
    with pytest.raises(InputError, match="exists"):
        init(path, tmp_path, "", 1)
    assert path.read_text() == "mine"


@pytest.mark.parametrize(
    ("bag", "rate_hz", "topic", "fastest"),
    [
        ("turtlesim_jazzy_mcap", 20, "turtle1/cmd_vel", 2),
        ("walker_humble_sqlite", 5, "cmd_vel", 0.2),
    ],
)
def test_real_bags_give_whole_files(bag, rate_hz, topic, fastest, tmp_path):
    init(path := tmp_path / "robot.yaml", outside(f"bags/{bag}"), "", 1)
    found = parse_spec(path.read_text(), "draft")
    assert found.observations and found.rate_hz == rate_hz
    assert found.actions["base"].topic == topic
    assert found.actions["base"].limits["linear.x"] == (0, fastest)
