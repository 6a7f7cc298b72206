import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import FixedPolicy, cart
from lcil_ros.control.asking import Alarm, Calibration
from lcil_ros.control.controller import CONNECTING_S, Controller
from lcil_ros.core import Ending, Frame, Mode, Outcome
from lcil_ros.errors import LcilError, SensorError

PERIOD = 0.05
STALE = SensorError("odometry is stale")


class Rig:
    def __init__(self):
        self.policy, self.now = FixedPolicy(), 0.0
        alarm = Alarm(Calibration(("deviation",), (np.ones((30, 1)),) * 20))
        self.controller = Controller(cart(), self.policy, alarm)

    def tick(self, frame=None):
        self.now += PERIOD
        return self.controller.tick(frame or Frame({}), self.now)

    def ticks(self, count):
        return [self.tick() for _ in range(count)]

    def steer(self, *wanted):
        return self.controller.steer("base", np.array(wanted), self.now)

    def running(self):
        self.controller.order("go", self.now)
        assert self.ticks(12)[-1].send["base"].tolist() == [0.4, 1.0]
        return self


def test_nothing_is_sent_until_a_command_comes():
    assert not any(step.send for step in Rig().ticks(20))


def test_each_step_of_a_sequence_starts_when_the_last_is_done():
    rig = Rig()
    rig.controller.order("go then go", 0.0)
    rig.policy.done = True
    first, second = rig.ticks(2)
    assert (first.mode, first.outcome) == (Mode.RUNNING, None) and not first.send["base"].any()
    assert second.outcome is Outcome.DONE


def test_a_cancel_drops_the_later_steps_and_carry_on_keeps_them():
    rig = Rig()
    rig.controller.order("go then go", 0.0)
    rig.policy.doubt = 50.0
    assert rig.tick().outcome is Outcome.ASKED
    assert rig.controller.order("hello", rig.now).mode is Mode.ASKING
    assert rig.controller.carry_on(rig.now).detail == "started 'go', then 'go'"
    rig.controller.cancel("stop")
    assert rig.controller.carry_on(rig.now).outcome is Outcome.REFUSED
    assert rig.controller.order("go", rig.now).detail == "started 'go'"


def test_the_policy_is_held_to_the_speed_and_acceleration_limits():
    rig = Rig()
    rig.policy.action = np.array([9.0, -9.0])
    rig.controller.order("go", 0.0)
    sent = np.array([step.send["base"] for step in rig.ticks(6)])
    np.testing.assert_allclose(sent[:, 0], [0.1, 0.2, 0.3, 0.4, 0.5, 0.5])
    np.testing.assert_allclose(sent[:, 1], -4 * sent[:, 0])


def change(**attributes):
    def cause(rig):
        vars(rig.policy).update(attributes)
        return rig.tick()

    return cause


@pytest.mark.parametrize(
    ("cause", "outcome"),
    [
        (lambda rig: rig.tick(STALE), Outcome.FAULT),
        (change(action=np.array([np.nan, 0])), Outcome.FAULT),
        (change(doubt=np.inf), Outcome.FAULT),
        (change(predict=None), Outcome.FAULT),
        (change(done=True), Outcome.DONE),
        (change(doubt=100.0), Outcome.ASKED),
        (lambda rig: rig.steer(np.nan, 0), Outcome.FAULT),
        (lambda rig: rig.controller.order("fly", rig.now), Outcome.ASKED),
        (lambda rig: rig.controller.cancel("cancelled"), Outcome.INTERRUPTED),
        (lambda rig: rig.controller.stop(), Outcome.INTERRUPTED),
    ],
)
def test_every_end_sends_a_short_run_of_stops_and_then_nothing(cause, outcome):
    rig = Rig().running()
    steps = [cause(rig), *rig.ticks(20)]
    assert steps[0].outcome is outcome
    assert (steps[0].request is not None) == (outcome is Outcome.ASKED)
    assert [step.send["base"].tolist() for step in steps[:6]] == [[0, 0]] * 6
    assert not any(step.send for step in steps[6:])


def test_a_command_waits_for_sensors_only_just_after_the_start():
    rig = Rig()
    rig.controller.order("go", 0.0)
    steps = [rig.tick(STALE) for _ in range(round(CONNECTING_S / PERIOD) + 2)]
    assert steps[10].mode is Mode.RUNNING and not steps[10].send
    assert Outcome.FAULT in [step.outcome for step in steps[-2:]]


def test_a_run_that_never_ends_asks():
    rig = Rig().running()
    assert "no progress" in next(step for step in rig.ticks(220) if step.request).request.reason


def test_a_human_overrides_at_once_and_the_policy_does_not_come_back():
    rig = Rig().running()
    step = rig.steer(-0.3, 0.0)
    assert (step.mode, step.outcome) == (Mode.TELEOP, Outcome.INTERRUPTED)
    assert step.send["base"][0] < 0 and step.send["base"][1] == 0
    assert rig.controller.order("go", rig.now).outcome is Outcome.REFUSED
    steps = rig.ticks(30)
    assert steps[-1].mode is Mode.IDLE and not rig.controller.held.any()


def test_a_joystick_at_rest_does_not_block_commands():
    rig = Rig()
    for _ in range(15):
        rig.steer(0.0, 0.0)
        rig.tick()
    assert rig.controller.order("go", rig.now).mode is Mode.RUNNING
    assert rig.steer(0.0, 0.0).mode is Mode.RUNNING


def test_a_stop_holds_against_everything_until_resumed():
    rig = Rig().running()
    rig.controller.stop()
    assert rig.controller.order("go", rig.now).outcome is Outcome.REFUSED
    assert not rig.steer(0.3, 0.0).send
    assert rig.controller.cancel("cancelled").mode is Mode.STOPPED
    assert rig.controller.resume().mode is Mode.IDLE
    assert not any(step.send["base"].any() for step in rig.ticks(20) if step.send)


def asking():
    rig = Rig().running()
    rig.policy.doubt = 5.0
    assert any(step.request for step in rig.ticks(10))
    return rig


def drive(rig, ticks):
    for _ in range(ticks):
        rig.steer(0.2, 0.0)
        rig.tick()


@pytest.mark.parametrize(
    ("start", "ending"), [(asking, Ending.FINISHED), (lambda: Rig().running(), Ending.PARTIAL)]
)
def test_driving_after_a_request_or_a_takeover_is_a_lesson_until_a_rest(start, ending):
    rig = start()
    drive(rig, 5)
    rig.ticks(40)
    drive(rig, 5)
    showing = rig.controller.lessons.showing
    assert (showing.number, showing.sentences) == (1, ("go",)) and showing.progress[0] >= 12
    rig.ticks(80)
    drive(rig, 5)
    showing = rig.controller.lessons.showing
    assert (showing.number, showing.sentences, showing.ending) == (1, (), ending)


def test_a_request_outlasts_time_and_a_joystick_at_rest():
    rig = asking()
    rig.steer(0.0, 0.0)
    assert rig.ticks(500)[-1].mode is Mode.ASKING and rig.controller.command == "go"


def test_cancel_drops_the_request_and_spoils_a_lesson():
    rig = asking()
    drive(rig, 5)
    rig.controller.cancel("cancelled")
    drive(rig, 5)
    assert rig.controller.lessons.showing.ending is Ending.INTERRUPTED
    assert rig.ticks(20) and rig.controller.carry_on(rig.now).outcome is Outcome.REFUSED


def test_carry_on_excuses_this_doubt_for_this_run_only():
    rig = asking()
    assert rig.controller.carry_on(rig.now).mode is Mode.RUNNING
    assert rig.ticks(30)[-1].mode is Mode.RUNNING
    rig.policy.doubt = 20.0
    assert rig.ticks(10)[-1].mode is Mode.ASKING
    rig.policy.doubt = 5.0
    rig.controller.order("go", rig.now)
    assert rig.ticks(10)[-1].mode is Mode.ASKING


def test_carry_on_never_runs_an_untaught_command():
    rig = Rig()
    rig.controller.order("fly", 0.0)
    assert rig.controller.carry_on(0.0).outcome is Outcome.ASKED


def test_a_model_is_swapped_only_between_commands_and_a_run_confirmed_only_once():
    rig = Rig().running()
    controller = rig.controller
    assert not controller.swap(FixedPolicy(), controller.alarm)
    rig.policy.done = True
    rig.tick()
    controller.confirm()
    with pytest.raises(LcilError, match="no finished run"):
        controller.confirm()
    assert len(controller.alarm.confirmed) == 1
    assert controller.swap(FixedPolicy(), controller.alarm)


EVENTS = {
    "carry on": lambda rig: rig.controller.carry_on(rig.now),
    "tick": Rig.tick,
    "stale": lambda rig: rig.tick(STALE),
    "go": lambda rig: rig.controller.order("go", rig.now),
    "fly": lambda rig: rig.controller.order("fly", rig.now),
    "cancel": lambda rig: rig.controller.cancel("cancelled"),
    "stop": lambda rig: rig.controller.stop(),
    "resume": lambda rig: rig.controller.resume(),
}


@given(
    st.lists(
        st.sampled_from([*EVENTS, *["tick"] * 6]) | st.tuples(st.floats(), st.floats(-3, 3)),
        min_size=20,
        max_size=80,
    )
)
def test_no_series_of_events_gives_an_unsafe_command(events):
    rig, at_tick = Rig(), np.zeros(2)
    for event in events:
        if event in ("tick", "stale"):
            at_tick = rig.controller.held
        step = EVENTS[event](rig) if event in EVENTS else rig.steer(*event)
        sent = step.send.get("base", np.zeros(2))
        assert (
            np.abs(sent) <= np.minimum([0.5, 2.0], np.abs(at_tick) + np.array([0.1, 0.4]) + 1e-9)
        ).all()
        if sent.any():
            assert step.mode is Mode.TELEOP or (step.mode, event) == (Mode.RUNNING, "tick")
