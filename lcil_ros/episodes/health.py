"""Notices the streams of a recording that are slow or have gaps."""

from lcil_ros.episodes.folder import StreamCounts
from lcil_ros.robot.observations import Observation
from lcil_ros.robot.spec import Robot
from lcil_ros.robot.ticks import TICK_TOPIC

_USUAL_AGE_S = Observation.model_fields["max_age_s"].default
_TICKS_IN_A_GAP = 3
# A rate is taken over this much time and this many intervals, at least.
_WINDOW_S, _WINDOW_INTERVALS = 1.0, 3
# As a share of the rate that is expected.
_SLOW = 0.7


class StreamWatch:
    """Watches each observation, and the ticks. Times are in seconds, and never go back."""

    def __init__(self, robot: Robot) -> None:
        rate = robot.rate_hz
        self._streams: dict[str, _Stream] = {}
        for name, seen in robot.observations.items():
            # A longer max_age_s declares a sensor that is slower than the ticks, as lidars are.
            each_tick = seen.max_age_s <= _USUAL_AGE_S or name == robot.paced_by
            expected = rate if each_tick else min(rate, 2 / seen.max_age_s)
            self._streams[name] = _Stream(seen.topic, seen.max_age_s, expected, rate)
        tick_gap_s = max(_USUAL_AGE_S, _TICKS_IN_A_GAP / rate)
        self._streams[TICK_TOPIC] = _Stream(TICK_TOPIC, tick_gap_s, rate, rate)

    def hear(self, topic: str, now: float) -> None:
        """`topic` is as the robot file names it."""
        for stream in self._streams.values():
            if stream.topic == topic:
                stream.hear(now)

    def excuse(self, now: float) -> None:
        """For a listener that was busy until now: that is no gap of the streams'."""
        for stream in self._streams.values():
            stream.begin_afresh(now)

    def look(self, now: float) -> dict[str, str]:
        """What is wrong with which stream at present. A gap is counted even if it never ends."""
        found = {name: stream.look(now) for name, stream in self._streams.items()}
        return {name: f"{name} {problem}" for name, problem in found.items() if problem}

    @property
    def counts(self) -> dict[str, StreamCounts]:
        return {
            name: StreamCounts(**{key: round(value, 3) for key, value in stream.counts})
            for name, stream in self._streams.items()
        }

    @property
    def summary(self) -> str:
        return describe_streams(self.counts)


def describe_streams(streams: dict[str, StreamCounts]) -> str:
    """What was wrong with them, in one line, or ""."""
    parts = []
    for name, counts in streams.items():
        if counts.gaps:
            gaps = "a gap of" if counts.gaps == 1 else f"{counts.gaps} gaps of up to"
            parts.append(f"{name} had {gaps} {counts.longest_gap_s:.1f} s")
        if counts.slow_s:
            parts.append(
                f"{name} was slow for {counts.slow_s:.0f} s ({counts.rate_hz:.1f} Hz overall)"
            )
    return ", ".join(parts)


class _Stream:
    def __init__(self, topic: str, gap_s: float, expected_hz: float, tick_hz: float) -> None:
        self.topic, self.counts = topic, StreamCounts()
        self._gap_s, self._expected_hz, self._tick_hz = gap_s, expected_hz, tick_hz
        self._first = self._latest = self._window_began = 0.0
        self._intervals, self._in_gap, self._slowness = 0, False, ""

    def hear(self, now: float) -> None:
        if self.counts.messages:
            self.look(now)
            self._intervals += 1
        else:
            self._first = self._window_began = now
        if now > self._first:
            self.counts.rate_hz = self.counts.messages / (now - self._first)
        self.counts.messages += 1
        self._latest, self._in_gap = now, False
        if (took := now - self._window_began) >= _WINDOW_S and self._intervals >= _WINDOW_INTERVALS:
            self._judge(self._intervals / took, took)
            self.begin_afresh(now)

    def begin_afresh(self, now: float) -> None:
        self._latest, self._window_began, self._intervals = now, now, 0

    def look(self, now: float) -> str:
        if not self.counts.messages or (silence := now - self._latest) <= self._gap_s:
            return self._slowness
        self.counts.gaps += not self._in_gap
        self.counts.longest_gap_s = max(self.counts.longest_gap_s, silence)
        self._in_gap = True
        return f"has a gap: nothing on {self.topic} for over {self._gap_s:g} s"

    def _judge(self, rate_hz: float, took: float) -> None:
        self._expected_hz = max(self._expected_hz, min(rate_hz, self._tick_hz))
        self._slowness = ""
        if rate_hz < _SLOW * self._expected_hz:
            self.counts.slow_s += took
            self._slowness = f"is slow: {rate_hz:.1f} Hz instead of {self._expected_hz:.3g} Hz"
