"""Replays familiar episodes through the policy, to see how much doubt is usual."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lcil_ros.control.asking import Calibration
from lcil_ros.core import Array
from lcil_ros.episodes.episode import Episode
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.training.endings import done_labels

_CHUNK = 128
# Trained episodes make up this number, where the held-out ones are fewer.
_ENOUGH_EPISODES = 40
_MIN_TRAINED_EPISODES = 15
_NEWEST_EPISODES = 5


@dataclass(frozen=True)
class Replay:
    """What a policy would have said in an episode, up to where a run would have ended.

    `doubts` is (ticks, len(names)). `misses` is (shown ticks, fields): the policy's action less
    the human's, in standard deviations of those. For a position, it is in the distance that the
    humans covered within a chunk.
    """

    names: tuple[str, ...]
    doubts: Array
    misses: Array

    @property
    def error(self) -> float:
        return float(np.abs(self.misses).sum() / max(self.misses.size, 1))


def replay(policy: ImitationPolicy, episode: Episode, task: int, text: str = "") -> Replay:
    """The policy is given `text`, or else the episode's own sentence."""
    manifest = policy.model.manifest
    policy.start(policy.instruction(text or episode.sentences[-1], task), episode.progress)
    length = len(episode) - max(0, done_labels(episode, manifest.rate_hz).sum() - 2)
    ticks = list(episode.frames())[:length]
    run = [
        step
        for at in range(0, length, _CHUNK)
        for step in policy.predict_all(ticks[at : at + _CHUNK])
    ]
    gaps = np.array([step.action for step in run]) - episode.actions[:length]
    gaps = gaps[episode.shown[:length]] / manifest.preprocessor.action.deviation
    if flow := policy.model.network.flow:
        gaps /= flow.reach[-1].where(flow.relative > 0, 1).cpu().numpy()
    doubts = np.array([list(step.doubts.values()) for step in run], np.float32)
    return Replay(tuple(run[0].doubts), doubts, gaps)


def calibrate(
    policy: ImitationPolicy, episodes: Sequence[Episode], tasks: Sequence[int]
) -> Calibration:
    """From the held-out episodes, and from trained ones too, since users have few of either.

    A model doubts less where it was trained. So those traces are raised by the ratio of the mean
    doubts, which even one held-out episode gives well.
    """
    held_out = set(policy.model.manifest.held_out)
    pairs = list(zip(episodes, tasks, strict=True))
    unseen = [replay(policy, *pair) for pair in pairs if pair[0].name in held_out]
    trained = [pair for pair in pairs if pair[0].name not in held_out]
    wanted = max(_MIN_TRAINED_EPISODES, _ENOUGH_EPISODES - len(unseen))
    # The very newest always count: they may be all that there is of a changed world.
    older, newest = trained[:-_NEWEST_EPISODES], trained[-_NEWEST_EPISODES:]
    chosen = older[:: max(1, len(older) // (wanted - _NEWEST_EPISODES))] + newest
    seen = [replay(policy, *pair) for pair in chosen]
    means = [
        np.concatenate([one.doubts for one in runs]).mean(axis=0) for runs in (unseen or seen, seen)
    ]
    raised = np.maximum(means[0] / np.maximum(means[1], 1e-9), 1)
    traces = [one.doubts for one in unseen] + [one.doubts * raised for one in seen]
    return Calibration(seen[0].names, tuple(traces))
