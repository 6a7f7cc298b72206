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
# The robot may ask again after it has learned, and is then shown again.
_MAX_ROUNDS = 3


def play_story(operator: Operator) -> None:
    yard, seeds = YardClient(operator), count(1000)

    def give(text: str) -> Outcome:
        yard.reset(next(seeds))
        outcome, message = yard.execute(text)
        print(f"> {text}\n{describe(outcome, message)}", flush=True)
        if outcome is Outcome.DONE:
            print(yard.whereabouts, flush=True)
        if outcome is not Outcome.ASKED and not (outcome is Outcome.DONE and yard.is_at(text)):
            raise LcilError(f"the robot did not carry out '{text}'")
        return outcome

    if give(KNOWN) is not Outcome.DONE or give(NEW) is not Outcome.ASKED:
        raise LcilError("the robot should obey the first command, and ask about the second")
    for _ in range(_MAX_ROUNDS):
        before = operator.status.model
        shown = int(yard.answer_request(NEW))
        while shown < DEMONSTRATIONS:
            yard.reset(next(seeds))
            shown += yard.demonstrate([NEW])
        print(f"Shown {shown} times by teleop.", flush=True)
        started = time.monotonic()
        operator.wait_until_learned(before)
        print(f"Learned in {time.monotonic() - started:.0f} s, without a restart.", flush=True)
        if give(NEW) is Outcome.DONE:
            return
    raise LcilError(f"the robot still asks about '{NEW}'")
