import numpy as np
import pytest
from scipy import stats

from helpers import cart, cart_episode
from lcil_ros.control.asking import (
    PRIOR_EPISODES,
    PRIOR_SPREAD,
    Alarm,
    AskingSettings,
    Calibration,
    running_mean,
    upper_bounds,
)
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.training.calibration import replay
from lcil_ros.training.trainer import Recipe, train
from lcil_ros.training.yard_rig import YardRig

NAMES = ("deviation", "novelty")


def traces(rng, count):
    return tuple(rng.lognormal(rng.normal(0, 0.2, 2), 0.3, (40, 2)) for _ in range(count))


def asks(alarm, trace):
    return alarm.scores(trace).max() > alarm.threshold


def run(alarm, trace):
    alarm.reset()
    return [alarm.update(dict(zip(NAMES, row, strict=True))) for row in trace]


def test_the_running_mean_equals_a_convolution():
    trace = np.random.default_rng(0).random((30, 1))
    expected = np.convolve(trace[:, 0], np.full(7, 1 / 7))[:30]
    np.testing.assert_allclose(running_mean(trace, 7)[:, 0], expected)


def test_one_episode_gives_the_bound_of_the_prior():
    margin = stats.t.ppf(0.95, PRIOR_EPISODES) * PRIOR_SPREAD * np.sqrt(2)
    assert upper_bounds(np.array([[3.0]]), 0.05) == pytest.approx(3 * np.exp(margin))


@pytest.mark.parametrize("episodes", [5, 40])
def test_false_requests_keep_to_the_stated_rate(episodes):
    rng = np.random.default_rng(episodes)
    shares = []
    for rate in (0.05, 0.3):
        settings = AskingSettings(false_request_rate=rate)
        alarms = [Alarm(Calibration(NAMES, traces(rng, episodes)), settings) for _ in range(100)]
        shares.append(np.mean([asks(alarm, one) for alarm in alarms for one in traces(rng, 20)]))
        assert shares[-1] <= rate
    assert shares[1] > 2 * shares[0] > 0


def test_the_score_is_the_same_tick_by_tick_and_scales_with_c():
    calibration = Calibration(NAMES, traces(np.random.default_rng(0), 10))
    trace = calibration.traces[0]
    doubled = [one.score for one in run(Alarm(calibration, AskingSettings(c=2)), trace)]
    np.testing.assert_allclose(doubled, 2 * Alarm(calibration).scores(trace).max(axis=1))


def test_the_rule_of_the_paper_is_the_mean_deviation():
    calibration = Calibration(NAMES, traces(np.random.default_rng(0), 10))
    alarm = Alarm(calibration, AskingSettings(rule="paper"))
    assert alarm.threshold == pytest.approx(np.mean([one[:, 0] for one in calibration.traces]))


def test_confirmed_runs_raise_the_threshold_but_one_cannot_deafen_it():
    alarm = Alarm(Calibration(NAMES, (np.ones((30, 2)),) * 20))
    unusual, alarming = np.full((30, 2), 1.5), np.full((30, 2), 3.0)
    assert asks(alarm, unusual)
    run(alarm, 100 * alarming)
    alarm.confirm()
    assert asks(alarm, alarming)
    for _ in range(4):
        run(alarm, unusual)
        alarm.confirm()
    assert not asks(alarm, unusual) and asks(alarm, alarming)


def test_a_short_run_cannot_slip_out_by_ending():
    alarm = Alarm(Calibration(NAMES, (np.ones((30, 2)),) * 20))
    assert alarm.update({"deviation": 1, "novelty": 3}, ending=True).score > alarm.threshold


def peaks(model, episode):
    """Each part's highest score, as a share of the threshold."""
    alarm, replayed = Alarm(model.calibration), replay(ImitationPolicy(model), episode, 0)
    shares = alarm.scores(replayed.doubts).max(axis=0) / alarm.threshold
    return dict(zip(replayed.names, shares, strict=True))


def test_five_demonstrations_tell_a_changed_robot_from_the_usual_one():
    model = train(
        cart(), [cart_episode("go", 0.3, seed) for seed in range(5)], Recipe("bayes", steps=400)
    )
    assert all(max(peaks(model, cart_episode("go", 0.3, s)).values()) < 1 for s in range(5, 15))
    assert peaks(model, cart_episode("go", 0.3, 20, gain=0.3))["surprise"] > 1


def test_two_valid_ways_are_no_reason_to_ask():
    def either_way(seed):
        return cart_episode("leave", 0.3 * (-1) ** seed, seed)

    model = train(cart(), [either_way(seed) for seed in range(10)], Recipe("bayes", steps=400))
    assert all(max(peaks(model, either_way(seed)).values()) < 1 for seed in range(10, 20))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("tilted_camera", "the scene looks new"),
        ("wheel_slip", "the robot responds differently"),
        ("target_absent", "no progress"),
    ],
)
def test_a_request_says_why(shipped_model, change, reason):
    policy, alarm = ImitationPolicy(shipped_model), Alarm(shipped_model.calibration)
    runs = [
        YardRig(change=change).run(policy, alarm, "go to the red box", "red box", s)
        for s in range(5)
    ]
    assert [one.steps[-1].detail for one in runs].count(reason) >= 3
