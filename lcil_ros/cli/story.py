"""lcil demo --scripted: obey, ask, be shown, learn, succeed. All of it goes through ROS."""

import time
from itertools import count

from lcil_ros.cli.running import describe
from lcil_ros.core import Outcome
from lcil_ros.errors import LcilError
from lcil_ros.nodes.client import Operator
from lcil_ros.nodes.yard_client import YardClient

KNOWN, NEW = "go to the red box", "go to the yellow ball"
DEMONSTRATIONS = 5
# After it has learned, the robot may ask again, or miss. It is then shown again.
_MAX_ROUNDS = 3


def play_story(operator: Operator) -> None:
    yard, seeds = YardClient(operator), count(1000)

    def give(text: str) -> Outcome:
        yard.reset(next(seeds))
        outcome, message = yard.execute(text)
        print(f"> {text}\n{describe(outcome, message)}", flush=True)
        if outcome is Outcome.DONE:
            print(yard.whereabouts, flush=True)
        if outcome not in (Outcome.ASKED, Outcome.DONE):
            raise LcilError(f"the robot did not carry out '{text}'")
        return outcome

    obeyed = give(KNOWN) is Outcome.DONE and yard.is_at(KNOWN)
    if not obeyed or (outcome := give(NEW)) is not Outcome.ASKED:
        raise LcilError("the robot should obey the first command, and ask about the second")
    for _ in range(_MAX_ROUNDS):
        before = operator.status.model
        shown = int(outcome is Outcome.ASKED and yard.answer_request(NEW))
        while shown < DEMONSTRATIONS:
            yard.reset(next(seeds))
            shown += yard.demonstrate([NEW])
        print(f"Shown {shown} times by teleop.", flush=True)
        started = time.monotonic()
        operator.wait_until_learned(before)
        print(f"Learned in {time.monotonic() - started:.0f} s, without a restart.", flush=True)
        if (outcome := give(NEW)) is Outcome.DONE and yard.is_at(NEW):
            return
    raise LcilError(f"the robot has not learned '{NEW}'")
