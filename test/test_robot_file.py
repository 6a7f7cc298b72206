import random
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

from capped import run_capped
from helpers import CART, cart
from lcil_ros.errors import InputError
from lcil_ros.robot.robot_file import dump_robot, load_robot, parse_spec
from sensor_data import TYPES

TAGS = ["int", "float", "bool", "timestamp", "binary", "set", "omap", "map", "seq"]
RICH = CART.replace(
    "actions:",
    """\
  depth: {topic: depth, type: sensor_msgs/Image, grid: [4, 3], max_range_m: 5}
  joints: {topic: joints, type: sensor_msgs/JointState, joints: [a, b], angles: [b]}
actions:
  arm: {topic: arm, type: sensor_msgs/JointState, limits: {a: [-1, 1]}, speeds: 1}""",
)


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


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("type: sensor_msgs/Image, max_range_m: 3", "without a 'grid'"),
        ("type: sensor_msgs/Image, grid: [4, 3], size: [32, 32]", "'size' does not apply"),
        ("type: sensor_msgs/JointState, joints: [a], angles: [b]", "'b' is not in 'joints'"),
        ("type: geometry_msgs/Pose2D, fields: [x], angles: [phi]", "angles: 'phi'"),
    ],
)
def test_a_key_that_would_do_nothing_is_refused(tmp_path, keys, expected):
    text = CART.replace("observations:", f"observations:\n  other: {{topic: t, {keys}}}")
    (tmp_path / "robot.yaml").write_text(text)
    with pytest.raises(InputError, match=expected):
        load_robot(tmp_path / "robot.yaml")


def test_anchors_and_numbered_joints_work():
    arm = "left: &arm {topic: l, type: sensor_msgs/JointState, joints: [1, 2]}"
    text = CART.replace("observations:", f"observations:\n  {arm}\n  right: {{<<: *arm, topic: r}}")
    right = cart(text).observations["right"]
    assert (right.topic, right.joints) == ("r", ["1", "2"])


def fuzz_robot_files(rounds):
    def laughs(form):
        lines = [f"a{n + 1}: &a{n + 1} " + form % ", ".join([f"*a{n}"] * 9) for n in range(30)]
        return "\n".join(["a0: &a0 {x: 1}", *lines])

    bombs = [laughs("[%s]"), laughs("{<<: [%s]}"), "a: &a [*a]", "a: &a {<<: *a}"]
    bombs += ["[" * 200_000, "{a: " * 50_000, "- " * 100_000, "? " * 100_000]
    numbers = ["9" * 200_000, "9" * 900, "0x" + "f" * 900, "1" + ":59" * 60_000, "1e999"]
    numbers += ["1" + ":59" * 300 + ".0", "2001-13-45", "!!python/object/apply:print [1]"]
    numbers += [f"!!{tag} {text}" for tag in TAGS for text in ("x", "''", "[1]", "{a: b}")]
    for text in bombs + [CART.replace("20", number) for number in numbers]:
        with pytest.raises(InputError) as refusal:
            cart(text)
        assert len(str(refusal.value)) < 2000
    words = re.split(r"(\s+|[][{},:])", RICH)
    others = [*words, *numbers[1:3], *numbers[4:], "&a ", "*a ", "<<", "~", "[]", "{}", "-1", "\0"]
    rng = random.Random(0)
    with TemporaryDirectory() as folder:
        for changes in [0, *rng.choices([1, 2, 3], k=rounds)]:
            edited = list(words)
            for at in rng.sample(range(len(words)), changes):
                edited[at] = rng.choice(others)
            (path := Path(folder, "robot.yaml")).write_text("".join(edited))
            try:
                assert load_robot(path, TYPES).actions
            except InputError as refusal:
                assert changes and "robot.yaml" in str(refusal)


def test_any_file_gives_a_robot_or_a_short_refusal_within_the_caps():
    run_capped(fuzz_robot_files, 150, memory_mb=128)
