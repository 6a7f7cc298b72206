"""When to ask: a policy's doubts, averaged over m ticks and scaled by c, against a threshold."""

from collections import deque
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from scipy.special import stdtrit

from lcil_ros.core import Array, Uncertainty

REASONS = {
    "deviation": "the policy is unsure what to do",
    "novelty": "the scene looks new",
    "colour": "the scene looks new: it has a colour that was never seen",
    "blur": "the scene looks new: the picture is blurred",
    "pose": "this command was never shown from such a pose",
    "surprise": "the robot responds differently",
    "progress": "no progress",
}
# Until episodes show otherwise, a doubt's peak is taken to vary between them by this much (the
# deviation of its logarithm). The belief weighs as much as this many episodes.
PRIOR_SPREAD = 0.25
PRIOR_EPISODES = 4
# A peak counts as at most this many medians, so that one bad take cannot deafen the alarm.
MAX_PEAK = 2.5
# A policy strays a little further than the demonstrations on which the bounds are found.
STRAYING = 1.1
# After "carry on", a doubt must grow by this factor to ask again.
EXCUSE = 1.5
# A confirmed run counts as at most this far past the bound, so that one cannot deafen the alarm.
MAX_CONFIRMED_EXCESS = 1.25
MAX_CONFIRMED_RUNS = 200
_MAX_RUN_TICKS = 30_000
_TINY = 1e-9


class AskingSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    c: Annotated[float, Field(ge=0, description="Scales the score; 0 never asks")] = 1.0
    m: Annotated[int, Field(ge=1, le=1000, description="Ticks that a doubt is averaged over")] = 10
    false_request_rate: Annotated[
        float, Field(gt=0, le=0.5, description="Share of familiar runs that may end in a request")
    ] = 0.05
    rule: Annotated[
        Literal["calibrated", "paper"], Field(description="calibrated, or paper as a baseline")
    ] = "calibrated"


@dataclass(frozen=True)
class Calibration:
    """The doubts of a policy on familiar episodes: one (ticks, len(names)) trace each."""

    names: tuple[str, ...]
    traces: tuple[Array, ...]


def running_mean(trace: Array, m: int) -> Array:
    """Ticks before the first count as zero, so that one noisy first tick cannot ask."""
    sums = np.cumsum(trace, axis=0, dtype=np.float64)
    return np.concatenate([sums[:m], sums[m:] - sums[:-m]]) / m


class Alarm:
    """Turns each tick's doubts into one score.

    The threshold follows from the calibration, and from the runs in `confirmed`.
    """

    def __init__(
        self,
        calibration: Calibration,
        settings: AskingSettings | None = None,
        confirmed: tuple[Array, ...] = (),
    ) -> None:
        self.calibration, self.confirmed = calibration, confirmed
        self._run: deque[Array] = deque(maxlen=_MAX_RUN_TICKS)
        self.reset()
        self.configure(settings or AskingSettings())

    def configure(self, settings: AskingSettings) -> None:
        self.settings = settings
        names, traces = self.calibration.names, (*self.calibration.traces, *self.confirmed)
        if settings.rule == "paper" and "deviation" in names:
            self._weights = np.array([float(name == "deviation") for name in names])
            self.threshold = float(np.concatenate(traces).mean(axis=0) @ self._weights)
        elif names:
            peaks = np.array([self._peaks(trace) for trace in traces])
            bounds = STRAYING * upper_bounds(peaks, settings.false_request_rate / len(names))
            # Each part is scaled to pass the threshold at its own bound, and the whole so that a
            # familiar episode's peak score is about 1.
            self.threshold = float(1 / max(np.median((peaks / bounds).max(axis=1)), _TINY))
            self._weights = self.threshold / bounds
        else:
            self._weights, self.threshold = np.zeros(0), 1.0

    def reset(self) -> None:
        """Begins a run."""
        self._run.clear()
        self._excused = np.ones(len(self.calibration.names))

    def update(self, doubts: dict[str, float], ending: bool = False) -> Uncertainty:
        """A run that is `ending` before its m-th tick is judged by the ticks that it had."""
        names = self.calibration.names
        self._run.append(np.array([doubts[name] for name in names]))
        recent = self._recent()
        mean = recent.sum(axis=0) / (len(recent) if ending else self.settings.m)
        scores = self.settings.c * self._weights * mean / self._excused
        parts = dict(zip(names, scores.tolist(), strict=True))
        return Uncertainty(max(parts.values(), default=0.0), self.threshold, parts)

    def excuse(self) -> None:
        """For the rest of this run, the present level of each doubt is no reason to ask."""
        if self._run:
            levels = self.settings.c * self._weights * self._recent().max(axis=0) / self.threshold
            self._excused = np.maximum(self._excused, np.where(levels > 1, EXCUSE * levels, 1))

    def confirm(self) -> None:
        """Counts the latest run as familiar."""
        trace = np.array(self._run, np.float32)
        excess = self._peaks(trace) * self._weights / self.threshold / MAX_CONFIRMED_EXCESS
        tamed = (trace / np.maximum(excess, 1)).astype(np.float32)
        self.confirmed = (*self.confirmed, tamed)[-MAX_CONFIRMED_RUNS:]
        self.configure(self.settings)

    def scores(self, trace: Array) -> Array:
        """(ticks, parts): what `update` gives over a whole trace."""
        return self.settings.c * self._weights * running_mean(trace, self.settings.m)

    def _recent(self) -> Array:
        return np.array(list(islice(reversed(self._run), self.settings.m)))

    def _peaks(self, trace: Array) -> Array:
        return np.asarray(running_mean(trace, min(self.settings.m, len(trace))).max(axis=0))


def upper_bounds(peaks: Array, rate: float) -> Array:
    """What a new episode's peak passes with probability `rate`, for each column of `peaks`.

    This is Student's prediction bound on the logarithm, from the median and the spread above it:
    low peaks say nothing about high ones. Unlike a quantile, it exists for any number of
    episodes, and widens when they are few.
    """
    count, median = len(peaks), np.median(peaks, axis=0) + _TINY
    above = 2 * (np.log((peaks / median).clip(1, MAX_PEAK)) ** 2).sum(axis=0)
    variance = (PRIOR_EPISODES * PRIOR_SPREAD**2 + above) / (PRIOR_EPISODES + count - 1)
    margin = stdtrit(PRIOR_EPISODES + (count - 1) / 2, 1 - rate) * np.sqrt(1 + 1 / count)
    return np.asarray(median * np.exp(margin * np.sqrt(variance)))
