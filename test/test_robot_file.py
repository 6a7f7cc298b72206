import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import CART, cart
from lcil_ros.errors import InputError
from lcil_ros.robot.robot_file import dump_robot, load_robot, parse_spec


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("rate_hz", "rate", ["unknown key 'rate'", "rate_hz"]),
        ("    fields:", "    feilds:", ["observations.odometry", "'feilds'", "fields"]),
        ("    limits:", "    #", ["actions.base", "'limits' is missing", "linear.x"]),
        ("[-0.5, 0.5]", "[0.5, -0.5]", ["limits.linear.x", "[lowest, highest]"]),
        ("[-0.5, 0.5]", "[-.inf, .inf]", ["limits.linear.x", "finite"]),
        ("[-0.5, 0.5]", "0.5", ["limits.linear.x", "[lowest, highest]"]),
        ("linear.x:", "linear.w:", ["linear.w", "angular.z"]),
        ("angular.z:", "linear.x:", ["'linear.x' is given twice"]),
        ("TwistStamped", "Pose", ["actions.base", "geometry_msgs/msg/Twist"]),
        ("msg/Odometry", "msg/Odometer", ["observations.odometry", "nav_msgs/msg/Odometry"]),
        ("position.x]", "position.q]", ["observations.odometry", "no 'q'", "x, y, z"]),
        ("rate_hz: 20", "rate_hz: 20\npaced_by: eye", ["paced_by", "odometry"]),
        ("rate_hz: 20", "rate_hz: 20\nversion: 2", ["version"]),
    ],
)
def test_a_mistake_is_named_with_its_place_and_the_choices(tmp_path, old, new, expected):
    (tmp_path / "robot.yaml").write_text(CART.replace(old, new))
    with pytest.raises(InputError) as refusal:
        load_robot(tmp_path / "robot.yaml")
    for part in ["robot.yaml", *expected]:
        assert part in str(refusal.value)


@pytest.mark.parametrize(
    "saved",
    [
        CART.encode("utf-8-sig"),
        CART.encode("utf-16"),
        CART.replace("\n", "\r\n").encode(),
        CART.replace("-0.5, 0.5", "-.5, 5e-1").replace("nav_msgs/msg/", "nav_msgs/").encode(),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, saved):
    (tmp_path / "robot.yaml").write_bytes(saved)
    assert load_robot(tmp_path / "robot.yaml") == cart()


def test_a_dumped_robot_reads_back():
    assert parse_spec(dump_robot(load_robot("yard")), "dump") == load_robot("yard")


def test_the_fingerprint_covers_what_a_model_sees_and_not_topics():
    assert cart(CART.replace("odom\n", "wheel/odom\n")).fingerprint == cart().fingerprint
    assert cart(CART.replace("position.x", "position.y")).fingerprint != cart().fingerprint


@given(st.integers(0, len(CART)), st.integers(0, 12), st.text(" \n:-[]{}&*!,.0ax'", max_size=6))
def test_any_edit_gives_a_robot_that_can_stop_or_a_refusal(at, length, inserted):
    try:
        robot = cart(CART[:at] + inserted + CART[at + length :])
    except InputError as refusal:
        assert str(refusal).startswith("cart")
    else:
        lowest, highest = robot.action_limits
        assert (lowest <= 0).all() and (highest >= 0).all()
