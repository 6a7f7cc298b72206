"""test/released/ was written by version 0.1.0, and must never be written again."""

from pathlib import Path

import numpy as np

from lcil_ros.episodes.replay import load_episodes


def test_a_released_episode_opens_whole():
    robot, (episode,) = load_episodes(Path(__file__).parent / "released", print)
    assert robot.fingerprint == {
        "rate_hz": "10",
        "observations.camera": "an image of 16x16",
        "observations.odometry": (
            "pose.pose.position.x, pose.pose.orientation.z, pose.pose.orientation.w"
        ),
        "observations.mast": "position of pan, tilt",
        "observations.scan": "a scan in 2 bins",
        "actions.base": "linear.x, angular.z",
    }
    assert episode.sentences == ("drive to the door", "go to the door")
    assert episode.finished and episode.shown.all()
    go, rest = [[0.2, -0.5], [0.25, -0.5]], [[0.0, 0.0]]
    np.testing.assert_allclose(episode.actions, go + rest + go + 3 * rest, atol=1e-6)
    np.testing.assert_allclose(episode.held, rest + go + rest + go + 2 * rest, atol=1e-6)
    for tick, (frame, _) in enumerate(episode.frames(), start=2):
        assert (frame.arrays["camera"] == np.full((16, 16, 3), [200, 100, tick])).all()
        np.testing.assert_allclose(frame.arrays["odometry"], [tick / 8, 0.6, 0.8])
        assert frame.arrays["mast"].tolist() == [-tick / 4, 0.5]
        assert frame.arrays["scan"].tolist() == [1, 4]
