"""The ticks of many episodes in one table, and chains of later ticks drawn from it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from lcil_ros.core import Array
from lcil_ros.episodes.episode import Episode
from lcil_ros.errors import InputError
from lcil_ros.policies.inputs import Preprocessor
from lcil_ros.robot.spec import Robot

CHAIN = 4
# The mean time to a goal in seconds. A share of the goals is as far as a discount of 0.99 at 10 Hz.
NEAR_S, FAR_S, FAR_SHARE = 0.8, 10.0, 0.1
_SPEEDS = ("twist", "velocity", "acceleration", "effort")
# A stretch goes on across faults that last no longer than this.
_MAX_GAP_S = 0.3


def scales_for(robot: Robot, episodes: Sequence[Episode]) -> Preprocessor:
    """Of the observations that tell where the robot is. Its speed is no part of a place."""
    if robot.is_position.any():
        raise InputError("places are for robots that take speeds, and this one takes positions")
    telling = [
        name
        for name, seen in robot.observations.items()
        if not (seen.paths and all(any(word in path for word in _SPEEDS) for path in seen.paths))
    ]
    if not telling:
        raise InputError("to learn places, the robot file needs a camera, a scan or a pose")

    def told(episode: Episode) -> Episode:
        observations = {name: episode.observations[name] for name in telling}
        rotations = {name: one for name, one in episode.rotations.items() if name in telling}
        return replace(episode, observations=observations, rotations=rotations)

    return Preprocessor.fit(list(map(told, episodes)))


class Drives:
    """Only ticks in motion count, so that a wait makes no place seem far, and each place's tick.

    `last` gives, for each row, the last row of its unbroken stretch. `places` has each name's row.
    """

    def __init__(self, episodes: Sequence[Episode], scales: Preprocessor, rate_hz: float) -> None:
        self.scales, self.rate_hz, self._episodes = scales, rate_hz, episodes
        kept = list(map(_telling_ticks, episodes))
        starts = np.cumsum([0, *map(len, kept)])
        parts = list(zip(episodes, kept, strict=True))
        self._owners = np.repeat(range(len(kept)), np.diff(starts))
        self._ticks = np.concatenate(kept)
        self.states = np.concatenate(
            [scales.raw_state(e.observations, len(e))[k] for e, k in parts]
        )
        self.actions = scales.action.apply(np.concatenate([e.actions[k] for e, k in parts]))
        self.shown = np.concatenate([e.shown[k] for e, k in parts])
        self.pose_frame = next((e.pose_frame for e in reversed(episodes) if e.pose_frame), "")
        self.poses = np.concatenate([self._poses(e)[k] for e, k in parts], dtype=np.float32)
        self.places: dict[str, int] = {}
        for (episode, ticks), start in zip(parts, starts, strict=False):
            for name, tick in episode.places.items():
                # In the order in which they were last said.
                self.places.pop(name, None)
                self.places[name] = int(start + ticks.searchsorted(tick))
        ends = np.flatnonzero(np.concatenate([self._ends(*part) for part in parts]))
        self.last = ends[ends.searchsorted(np.arange(len(self)))]
        self._openers = np.flatnonzero(self.last > np.arange(len(self)))

    def __len__(self) -> int:
        return len(self._ticks)

    @property
    def seconds(self) -> float:
        return len(self._openers) / self.rate_hz

    def pictures(self, rows: Array) -> list[Array]:
        """uint8 (rows, height, width, 3) for each camera."""
        places = (
            [(self._episodes[self._owners[row]], self._ticks[row]) for row in rows]
            if self.scales.cameras
            else []
        )
        return [
            np.array([e.observations[name][k] for e, k in places]) for name in self.scales.cameras
        ]

    def batches(self, rows: Array, size: int) -> Iterator[tuple[list[Array], Array]]:
        """The pictures and raw states of these rows, a few at a time."""
        for start in range(0, len(rows), size):
            yield self.pictures(some := rows[start : start + size]), self.states[some]

    def chains(
        self, count: int, rng: np.random.Generator, far_share: float, newest: int = 0
    ) -> Array:
        """(count, CHAIN) rows. Each is a goal of the one before it, at a geometric offset.

        With `newest`, they are all among that many last rows.
        """
        skipped = self._openers.searchsorted(len(self) - newest) if newest else 0
        first = rng.choice(self._openers[skipped:], count)
        seconds = np.where(rng.random((count, CHAIN)) < far_share, FAR_S, NEAR_S)
        offsets = rng.geometric(np.minimum(1 / (seconds * self.rate_hz), 1))
        offsets[:, 0] = first
        return np.minimum(offsets.cumsum(axis=1), self.last[first, None])

    def _poses(self, episode: Episode) -> Array:
        known = episode.poses is not None and episode.pose_frame == self.pose_frame
        return np.asarray(episode.poses) if known else np.full((len(episode), 3), np.nan)

    def _ends(self, episode: Episode, kept: Array) -> Array:
        ticks = np.arange(len(episode)) if episode.ticks is None else episode.ticks
        missed = (ticks - np.arange(len(episode)))[kept]
        return np.diff(missed, append=np.inf) > _MAX_GAP_S * self.rate_hz


def _telling_ticks(episode: Episode) -> Array:
    telling = episode.actions.any(axis=1) | episode.held.any(axis=1)
    telling[[0, *episode.places.values()]] = True
    return np.flatnonzero(telling)
