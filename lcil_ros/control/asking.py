"""When to ask: a policy's doubts, averaged over m ticks and scaled by c, against a threshold."""

from collections import deque
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from scipy.special import stdtrit

from lcil_ros.core import Array, Uncertainty

REASONS = {"deviation": "the policy is unsure what to do"}
# Until episodes show otherwise, a doubt's peak is taken to vary by this much between them (the
# deviation of its logarithm). The belief weighs as much as this many episodes.
PRIOR_SPREAD = 0.3
PRIOR_EPISODES = 4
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
    """Turns each tick's doubts into one score. The threshold follows from the calibration."""

    def __init__(self, calibration: Calibration, settings: AskingSettings | None = None) -> None:
        self.calibration = calibration
        self._recent: deque[Array] = deque(maxlen=1000)
        self.configure(settings or AskingSettings())

    def configure(self, settings: AskingSettings) -> None:
        self.settings = settings
        names, traces = self.calibration.names, self.calibration.traces
        if settings.rule == "paper" and "deviation" in names:
            self._weights = np.array([float(name == "deviation") for name in names])
            self.threshold = float(np.concatenate(traces).mean(axis=0) @ self._weights)
        elif names:
            peaks = np.array([running_mean(trace, settings.m).max(axis=0) for trace in traces])
            bounds = _upper_bounds(peaks, settings.false_request_rate / len(names))
            # Each part is scaled to pass the threshold at its own bound, and the whole so that a
            # familiar episode's peak score is about 1.
            self.threshold = float(1 / max(np.median((peaks / bounds).max(axis=1)), _TINY))
            self._weights = self.threshold / bounds
        else:
            self._weights, self.threshold = np.zeros(0), 1.0

    def reset(self) -> None:
        self._recent.clear()

    def update(self, doubts: dict[str, float]) -> Uncertainty:
        names, m = self.calibration.names, self.settings.m
        self._recent.append(np.array([doubts[name] for name in names]))
        mean = np.sum(list(self._recent)[-m:], axis=0) / m
        parts = dict(zip(names, (self.settings.c * self._weights * mean).tolist(), strict=True))
        return Uncertainty(max(parts.values(), default=0.0), self.threshold, parts)


def _upper_bounds(peaks: Array, rate: float) -> Array:
    """What a new episode's peak passes with probability `rate`, for each column of `peaks`.

    This is Student's prediction bound on the logarithm. Unlike a quantile of the peaks, it
    exists for any number of episodes, and widens when they are few.
    """
    logs, count = np.log(peaks + _TINY), len(peaks)
    freedom = PRIOR_EPISODES + count - 1
    spread = np.sqrt((PRIOR_EPISODES * PRIOR_SPREAD**2 + count * logs.var(axis=0)) / freedom)
    margin = stdtrit(freedom, 1 - rate) * spread * np.sqrt(1 + 1 / count)
    return np.asarray(np.exp(logs.mean(axis=0) + margin))
