"""A demonstration while it is being recorded. The caller never waits for the disk in between."""

import errno
import threading
from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path

from lcil_ros.core import Ending
from lcil_ros.episodes.health import StreamWatch
from lcil_ros.episodes.writer import EpisodeWriter

_SAVE_PERIOD_S = 0.2
_MAX_BACKLOG_BYTES = 512 * 2**20
# Well above what a float loses on the seconds since 1970.
_LEAST_STEP_S = 1e-6
# No such time passes between two readings: the clock has been set.
_LEAP_S = 60.0

# A topic as the robot file names it, the serialised message, and when it came.
Arrival = tuple[str, bytes, float]


class ForwardClock:
    """Follows a clock, but goes on where that jumps back or stands: a bag is read in time order."""

    def __init__(self) -> None:
        self._latest = self._given = 0.0

    def __call__(self, now: float) -> float:
        step, self._latest = now - self._latest, now
        passed = step if _LEAST_STEP_S < step < _LEAP_S else _LEAST_STEP_S
        self._given = max(now, self._given + passed)
        return self._given


class Take:
    """Can be recovered from the moment that it exists. `failure` is set if writing has ended.

    One thread writes, and another waits for the disk, so that a slow disk holds up neither.
    """

    def __init__(
        self, writer: EpisodeWriter, watch: StreamWatch, earlier: Iterable[Arrival] = ()
    ) -> None:
        self.writer, self.watch = writer, watch
        self.failure: OSError | None = None
        self._backlog: deque[Arrival] = deque()
        self._bytes_in = self._bytes_out = 0
        self._ending = threading.Event()
        try:
            for arrival in earlier:
                self.add(*arrival)
            self._write_backlog()
            writer.make_recoverable()
        except OSError:
            writer.discard()
            raise
        self._threads = [
            threading.Thread(target=self._repeat, args=[work], daemon=True)
            for work in (self._write_backlog, writer.sync)
        ]
        for thread in self._threads:
            thread.start()

    def add(self, topic: str, raw: bytes, now: float) -> None:
        self.watch.hear(topic, now)
        if self._bytes_in - self._bytes_out > _MAX_BACKLOG_BYTES:
            self.failure = self.failure or OSError(
                errno.ENOBUFS, "the disk is too slow; use a faster one, or compressed images"
            )
        if not self.failure:
            self._bytes_in += len(raw)
            self._backlog.append((topic, raw, now))

    def keep(self, ending: Ending) -> Path:
        """If this raises, what has reached the disk is left to be recovered."""
        self._stop()
        try:
            if self.failure:
                raise self.failure
            self._write_backlog()
            self.writer.info.streams = self.watch.counts
            return self.writer.keep(ending)
        finally:
            self.writer.abandon()

    def discard(self) -> None:
        self._stop()
        self.writer.discard()

    def _stop(self) -> None:
        self._ending.set()
        for thread in self._threads:
            thread.join()

    def _repeat(self, work: Callable[[], None]) -> None:
        try:
            while not self._ending.wait(_SAVE_PERIOD_S):
                work()
        except OSError as error:
            self.failure = error

    def _write_backlog(self) -> None:
        for _ in range(len(self._backlog)):
            topic, raw, now = self._backlog.popleft()
            self.writer.write(topic, raw, now)
            self._bytes_out += len(raw)
        self.writer.hand_over()
