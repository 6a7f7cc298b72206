import numpy as np
import pytest
from numpy.testing import assert_allclose

from arms import ARM, LEADER, PERIOD, TYPES, Bench, joint_state
from helpers import CART, FixedPolicy, cart
from lcil_ros.benchmarks.faults_control import play_faults
from lcil_ros.control.controller import Controller
from lcil_ros.control.positions import PositionDrive
from lcil_ros.control.velocities import VelocityDrive
from lcil_ros.core import Driver, Ending, Frame, Mode, Outcome
from lcil_ros.robot.actions import JOY
from lcil_ros.robot.streams import Streams

STEP = 1.0 * PERIOD
PAD = f"""\
    teleop_topic: joy
    teleop_type: {JOY}
    joy: {{deadman: 0, axes: {{elbow: 0}}}}
"""


def leader(*pose, jitter=0.0):
    rng = np.random.default_rng(0)
    return lambda: joint_state(pose + rng.uniform(-jitter, jitter, 3))


def pad(axis, deadman=1):
    values = {"axes": np.array([axis], np.float32), "buttons": np.array([deadman], np.int32)}
    return lambda: TYPES.encode(JOY, values)


def test_an_idle_arm_is_sent_nothing_and_holds_its_measured_position():
    bench = Bench()
    assert bench.loop.record().held.tolist() == [0.3, 1.0, 1.0]
    bench.joints = np.array([0.0, 2.0, 0.5])
    bench.cancel()
    bench.tick(3)
    assert not bench.sent and bench.loop.record().held.tolist() == [0.0, 2.0, 0.5]


def test_the_policy_walks_from_the_measured_position_to_within_the_limits():
    bench = Bench(start=(-1.2, 1.0, 1.0))
    bench.policy.action = np.array([9.0, -9.0, 1.0])
    bench.go()
    bench.tick(60)
    ticks = np.arange(1, 61)
    expected = [np.minimum(-1.2 + ticks * STEP, 1), np.maximum(1 - ticks * STEP, 0.5), ticks**0]
    assert_allclose(bench.sent, np.transpose(expected), atol=1e-9)


@pytest.mark.parametrize(("period", "step"), [(0.01, 0.01), (0.2, STEP)])
def test_speeds_hold_for_early_and_late_ticks(period, step):
    bench = Bench()
    bench.go()
    bench.tick(4, period=period)
    assert_allclose(np.diff(bench.sent, axis=0)[:, 1], step)


def test_a_grip_outlasts_a_stop_and_the_next_command():
    bench = Bench()
    bench.floor = np.array([-9, -9, 0.7])
    bench.go()
    bench.tick(30)
    squeezing = bench.sent[-1]
    assert squeezing[2] == pytest.approx(0.2)
    bench.cancel()
    bench.tick(30)
    assert_allclose(bench.sent, [squeezing] * 6)
    bench.go()
    bench.tick()
    assert_allclose(bench.sent, [squeezing])


@pytest.mark.parametrize("rest", [1, 30])
def test_an_arm_that_was_moved_starts_from_where_it_is(rest):
    bench = Bench()
    bench.go()
    bench.tick(5)
    bench.cancel()
    bench.tick(rest)
    bench.joints = np.array([-0.5, 0.6, 1.8])
    bench.go()
    bench.tick()
    assert_allclose(bench.sent, [[-0.45, 0.65, 1.75]])


def test_a_joint_that_was_jammed_does_not_leap_to_its_old_command():
    bench = Bench()
    bench.policy.action, bench.floor = np.array([-1.0, 1.0, 1.0]), 0.3
    bench.go()
    bench.tick(30)
    bench.cancel()
    bench.tick(10)
    bench.go()
    bench.tick()
    assert bench.sent[0][0] == pytest.approx(0.3 - STEP)


@pytest.mark.parametrize(("elbow", "words"), [(-1.0, "something else"), (90.0, "in rad")])
def test_a_joint_state_that_leaps_ends_the_run_without_a_leap(elbow, words):
    bench = Bench()
    bench.go()
    bench.tick(3)
    bench.joints[1] = elbow
    step = bench.tick()
    assert step.outcome is Outcome.FAULT and words in step.detail
    assert bench.sent[-1][1] == pytest.approx(1 + 3 * STEP)


def test_each_arm_is_measured_by_its_own_topic():
    other = "  left: {topic: left, type: sensor_msgs/msg/JointState, joints: [elbow]}\n"
    bench = Bench(ARM.replace("observations:\n", f"observations:\n{other}") + "    state: joints\n")
    bench.loop.streams.push("left", joint_state([0.0, 2.0, 0.0]), bench.now)
    bench.tick()
    assert bench.controller.held.tolist() == [0.3, 1.0, 1.0]


def test_without_a_joint_state_a_leader_moves_nothing():
    bench = Bench()
    bench.reports = False
    bench.tick(10, leader(0, 1, 1))
    assert "no fresh joint state" in bench.steer(leader(1, 1, 1)()).detail
    bench.reports = True
    bench.tick(10, leader(1, 1, 1))
    assert not bench.sent


def test_a_leader_at_rest_neither_moves_the_arm_nor_takes_over():
    bench, resting = Bench(), leader(-0.8, 2.0, 0.0, jitter=0.02)
    bench.tick(20, resting)
    bench.tick(20)
    bench.tick(20, leader(0.8, 1.0, 0.0))
    bench.tick(20)
    assert not bench.sent and set(bench.modes) == {Mode.IDLE}
    bench.go()
    assert bench.tick(40, resting).mode is Mode.RUNNING


def test_a_leader_that_moves_takes_over_shows_the_command_and_lets_go():
    bench = Bench()
    bench.go()
    bench.tick(12, leader(-0.8, 2.0, 1.0))
    moved = leader(-1.0, 2.0, 1.0, jitter=0.002)
    assert bench.steer(moved()).outcome is Outcome.INTERRUPTED
    for _ in range(50):
        bench.steer(moved())
    assert bench.tick(36, moved).mode is Mode.TELEOP
    assert bench.loop.record().showing.sentences == ("go",)
    assert bench.tick(110, moved).mode is Mode.IDLE
    assert np.abs(np.diff(bench.sent, axis=0)).max() == pytest.approx(STEP)
    assert_allclose(bench.joints, [-1.0, 2.0, 1.0], atol=0.003)
    assert bench.loop.record().showing.ending is Ending.PARTIAL


def test_a_gamepad_jogs_only_while_its_dead_man_is_held():
    bench = Bench(ARM.replace(LEADER, PAD))
    bench.go()
    assert bench.tick(2, pad(1.0, deadman=0)).mode is Mode.RUNNING
    before = bench.joints
    bench.tick(10, pad(-0.5))
    assert bench.tick(10, pad(-0.5, deadman=0)).mode is Mode.IDLE
    assert_allclose(bench.joints - before, [0, -5 * STEP, 0], atol=1e-9)


def test_a_position_sent_straight_to_the_arm_is_the_label_until_the_next():
    bench = Bench(ARM.replace(LEADER, ""))
    bench.joints = np.array([0.6, 1.0, 0.7])
    bench.steer(bench.loop.commands["arm"].encode(np.array([0.6, 1.0, 0.0]), bench.now))
    bench.tick()
    assert bench.loop.record().held_by is Driver.HUMAN
    assert bench.tick(50).mode is Mode.IDLE
    assert not bench.sent and bench.loop.record().held.tolist() == [0.6, 1.0, 0.0]


def test_joint_velocities_die_away_at_a_position_limit():
    text = ARM.replace("position", "velocity").replace("0.5, 2.5", "-2, 2")
    bench = Bench(text.replace("speeds: 1.0", "position_limits: {elbow: [0.0, 1.5]}"))
    bench.go()
    for _ in range(80):
        bench.tick()
        bench.joints = bench.joints + bench.sent[-1] * PERIOD
    assert 1.49 < bench.joints[1] <= 1.5 and bench.sent[-1][0] == 0.9


@pytest.mark.parametrize("running", [False, True])
@pytest.mark.parametrize("text", [CART, CART.replace("    teleop_topic: cmd_vel_teleop\n", "")])
def test_after_one_key_press_the_label_is_what_a_driver_without_a_timeout_does(text, running):
    controller, pressed = Controller(cart(text), FixedPolicy()), np.array([-0.3, 0.0])
    if running:
        controller.order("go", 0.0)
    controller.tick(Frame({}), 0.0)
    driver = controller.steer("base", pressed, 0.01).send.get("base", pressed)
    assert driver[0] < 0
    for tick in range(1, 30):
        assert controller.held.tolist() == driver.tolist()
        driver = controller.tick(Frame({}), tick * PERIOD).send.get("base", driver)
    assert not driver.any()


def test_a_clock_that_jumps_back_or_stands_still_ends_the_run():
    bench = Bench()
    bench.go()
    bench.tick(3)
    assert "jumped back" in bench.tick(period=-5.0).detail
    bench.go()
    bench.tick()
    steps = [bench.loop.watch(bench.now, steady_s) for steady_s in (0.0, 0.2, 0.3, 0.4)]
    assert [step.outcome for step in steps] == [None, None, Outcome.FAULT, None]
    assert steps[-1].send and not bench.loop.is_due(bench.now)


def test_no_fault_gives_an_unsafe_command_or_a_late_stop():
    counts = play_faults(0, 300)
    assert counts["unsafe_commands"] == counts["late_stops"] == 0
    assert counts["moving_commands"] > 1000 and counts["stops_due"] > 10


def unlimited(drive, wanted):
    return wanted


@pytest.mark.parametrize(
    ("owner", "name", "broken", "key"),
    [
        (PositionDrive, "drive", unlimited, "unsafe_commands"),
        (VelocityDrive, "drive", unlimited, "unsafe_commands"),
        (Streams, "frame", lambda *_: Frame({}), "unsafe_commands"),
        (VelocityDrive, "stop", lambda *_: None, "late_stops"),
    ],
)
def test_the_judge_notices_a_broken_loop(monkeypatch, owner, name, broken, key):
    monkeypatch.setattr(owner, name, broken)
    assert play_faults(0, 80)[key] > 0
