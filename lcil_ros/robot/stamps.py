"""How late a publisher's messages are, told from stamps whose clock need not be ours."""

import math
import struct
from dataclasses import dataclass

CLOCK, CLOCK_TYPE = "/clock", "rosgraph_msgs/msg/Clock"
# Two machines' clocks drift apart by far less than this share of the time that passes.
_DRIFT = 0.001
# A clock this near to ours is ours.
_SAME_CLOCK_S = 1.0
# How long stamps must run on after a jump for it to have been their clock that jumped.
_SETTLING_S = 1.0
# Messages seem early while /clock is held up. By more than this, a clock has jumped.
_MAX_EARLY_S = 10.0
# A clock that reads less counts from a start, as a simulator's does, and not from 1970.
_CALENDAR_S = 1e9


def header_stamp(raw: bytes) -> float:
    """Seconds, from the CDR bytes of a message that starts with a header; 0 if it is cut short."""
    if len(raw) < 12:
        return 0.0
    seconds, nanoseconds = struct.unpack_from("<iI" if raw[1] & 1 else ">iI", raw, 4)
    return float(seconds + nanoseconds * 1e-9)


@dataclass
class _Jump:
    delay_before: float
    run_since: float = 0.0


class Lateness:
    """Compares each message's delay with the least that this publisher has had.

    The offset between the two clocks cancels out, so any clock will do.
    """

    def __init__(self, max_age_s: float) -> None:
        self._max_age_s = max_age_s
        self._stamp = self._now = 0.0
        self._delay = 0.0
        self._repeated_s = 0.0
        self._jump: _Jump | None = None

    def of(self, stamp: float, now: float) -> float:
        """Seconds by which the message that arrives `now` is late. A zero stamp says nothing."""
        if not stamp:
            return 0.0
        if stamp == self._stamp:
            self._repeated_s += abs(now - self._now)
        elif self._stamp:
            self._advance(stamp - self._stamp, self._repeated_s + now - self._now)
            self._repeated_s = 0.0
        self._stamp, self._now = stamp, now
        return max(0.0, self._delay) + self._repeated_s

    @property
    def cause(self) -> str:
        if self._repeated_s:
            return "its stamp has stopped advancing"
        if self._jump:
            return "its stamps have jumped"
        return f"its messages come {self._delay:.2f} s later after their stamps than they did"

    def _advance(self, stamped: float, passed: float) -> None:
        offset = self._now - self._repeated_s - self._delay - self._stamp
        slip = passed - stamped - _DRIFT * abs(passed)
        # Our own clock cannot have paused without us, so there a slip is always a delay.
        paused = slip > self._max_age_s and abs(offset) > _SAME_CLOCK_S
        # A simulator's clock runs at any pace, so there a slip means nothing.
        if self._stamp < _CALENDAR_S <= self._now and stamped > 0:
            slip, paused = -stamped if self._jump else -self._delay, False
        if stamped < 0 or paused:
            self._jump = _Jump(self._jump.delay_before if self._jump else max(0.0, self._delay))
        elif self._jump:
            self._jump.run_since += stamped
        self._delay += slip
        if self._delay < 0:
            # Only being early for a while sets a new standard.
            jumped = passed < 0 or self._delay < -_MAX_EARLY_S
            self._delay *= 0 if jumped else math.exp(-passed / _SETTLING_S)
        if self._jump and self._jump.run_since >= _SETTLING_S:
            self._delay, self._jump = min(self._delay, self._jump.delay_before), None
