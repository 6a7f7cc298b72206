"""When a human's driving shows a command: after a request, or on taking over from the policy."""

from dataclasses import dataclass

from lcil_ros.core import FREE_DRIVING, Ending, Showing

# A lesson is over once the human has left the robot at rest for this long.
REST_S = 3.0


@dataclass
class Pending:
    """A command that was broken off. `task` is its taught wording, if it has one.

    The answer to a trip to a place is free driving: it adds a way, and not a skill.
    """

    command: str
    task: str
    progress: tuple[float, ...]
    asked: bool
    last_motion: float
    is_trip: bool = False
    driven: bool = False


class Lessons:
    """`showing` is the latest lesson. It goes out with every tick, and the recorder follows it."""

    def __init__(self) -> None:
        self.pending: Pending | None = None
        self.showing = Showing()

    def expect(self, pending: Pending) -> None:
        self.close(Ending.PARTIAL)
        self.pending = pending

    def human_moves(self, now: float) -> bool:
        """Notes a human's motion, and says whether it began a lesson."""
        if (pending := self.pending) is None:
            return False
        began, pending.driven, pending.last_motion = not pending.driven, True, now
        if began:
            # The taught wording ties the episode to its task, however the command was put.
            sentences = tuple(dict.fromkeys([pending.task, pending.command]))
            sentences = (FREE_DRIVING,) if pending.is_trip else sentences
            self.showing = Showing(self.showing.number + 1, sentences, pending.progress)
        return began

    def expire(self, now: float) -> Ending | None:
        """Ends a lesson after a rest. A request that nobody has answered waits for ever.

        An answer to a request shows the task to its end. A takeover may be only a nudge, and to
        learn that the task ends there would be wrong.
        """
        pending = self.pending
        if not pending or self.waiting or abs(now - pending.last_motion) < REST_S:
            return None
        return self.close(Ending.FINISHED if pending.asked else Ending.PARTIAL)

    @property
    def waiting(self) -> bool:
        return bool(self.pending and self.pending.asked and not self.pending.driven)

    def close(self, ending: Ending) -> Ending | None:
        """Drops the pending command. Returns `ending` if a lesson was going on."""
        pending, self.pending = self.pending, None
        if not (pending and pending.driven):
            return None
        self.showing = Showing(self.showing.number, ending=ending)
        return ending
