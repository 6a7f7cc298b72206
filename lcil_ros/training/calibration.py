"""Replays familiar episodes through the policy, to see how much doubt is usual."""

from collections.abc import Sequence

import numpy as np

from lcil_ros.control.asking import Calibration
from lcil_ros.core import Prediction
from lcil_ros.episodes.episode import Episode
from lcil_ros.policies.imitation import ImitationPolicy


def replay(policy: ImitationPolicy, episode: Episode, task: int, text: str) -> list[Prediction]:
    """What the policy would have said at each tick, had it been given `text`."""
    policy.start(policy.instruction(text, task))
    return [policy.predict(frame, held) for frame, held in episode.frames()]


def calibrate(
    policy: ImitationPolicy, episodes: Sequence[Episode], tasks: Sequence[int]
) -> Calibration:
    runs = [
        replay(policy, episode, task, episode.sentences[-1])
        for episode, task in zip(episodes, tasks, strict=True)
    ]
    names = tuple(runs[0][0].doubts)
    traces = [[[step.doubts[name] for name in names] for step in run] for run in runs]
    return Calibration(names, tuple(np.array(trace, np.float32) for trace in traces))
