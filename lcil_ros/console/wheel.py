"""Which page drives, and for how long its word holds. It reads no clock."""

import math
from collections.abc import Callable, Sequence

from lcil_ros.control.hands import JOG_LASTS_S

# The server sends each page the time this often, and a page that drives answers each beat.
BEAT_S = 0.04
# A page's word holds for this long after the beat that it answers. So words that were held up on
# their way move nothing, and nor does a page that has ceased to hear.
HOLD_S = 0.24
# It also ends before the control node drops it, or the next word would start a robot that stopped.
_LONGEST_GAP_S = JOG_LASTS_S - BEAT_S
# Between two presses, the wheel stays with its page for this long.
KEEP_S = 2.0


class Wheel:
    """`send` takes a share of full speed for each field. `holder` is a page's number, or 0."""

    def __init__(self, fields: int, send: Callable[[Sequence[float]], None]) -> None:
        self._rest, self._send = [0.0] * fields, send
        self.holder, self._until, self._moving = 0, -math.inf, False
        # Pages that must let go before they drive again, so that the robot never starts by itself.
        self._barred: dict[int, str] = {}

    def drive(self, page: int, shares: Sequence[float], beat: float, now: float) -> str:
        """Says why the robot does not follow, or ""."""
        self.watch(now)
        if not any(shares):
            self._barred.pop(page, None)
            if page == self.holder:
                self._halt()
            return ""
        if page not in self._barred:
            if self.holder not in (0, page):
                self._barred[page] = "another page is driving"
            elif len(shares) != len(self._rest):
                self._barred[page] = "this page is for another robot; load it again"
            elif not beat <= now < beat + HOLD_S:
                self._barred[page] = "the connection is too slow to drive"
        if page in self._barred:
            return self._barred[page]
        self.holder, self._moving = page, True
        self._until = min(beat + HOLD_S, now + _LONGEST_GAP_S)
        self._send(shares)
        return ""

    def watch(self, now: float) -> None:
        if now >= self._until:
            self.take_away("the connection stalled")
        if now >= self._until + KEEP_S:
            self.holder = 0

    def take_away(self, reason: str) -> None:
        if self._moving:
            self._barred[self.holder] = reason
            self._halt()

    def leave(self, page: int) -> None:
        self._barred.pop(page, None)
        if page == self.holder:
            self._halt()
            self.holder = 0

    def _halt(self) -> None:
        if self._moving:
            self._moving = False
            self._send(self._rest)
