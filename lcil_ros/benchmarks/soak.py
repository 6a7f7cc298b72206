"""Half an hour of commands, recordings and new models through the real nodes, and their memory."""

import tempfile
import time
from contextlib import suppress
from itertools import count

import numpy as np
import psutil

from lcil_ros.errors import LcilError
from lcil_ros.nodes.isolation import isolate
from lcil_ros.nodes.processes import NodeProcesses, require_ros
from lcil_ros.progress import tell
from lcil_ros.worlds.yard.teacher import TAUGHT_TARGETS, sentence

MINUTES = 30
# The first rounds fill caches. The rounds after them are compared with as many at the end.
_SETTLING_ROUNDS, _COMPARED_ROUNDS = 2, 3
_LEARNER_STEPS, _COMMANDS_A_ROUND = 60, 3


def measure(seed: int) -> dict[str, float]:
    """A round is three commands, a take, its new model, and a roll-back."""
    require_ros()
    isolate()
    from std_srvs.srv import Trigger

    from lcil_ros.nodes import graph
    from lcil_ros.nodes.client import Operator
    from lcil_ros.nodes.yard_client import YardClient

    options = ["--ros-args", "-p", f"steps:={_LEARNER_STEPS}", "--log-level", "warn"]
    rng, layouts, sizes, swaps = np.random.default_rng(seed), count(1000 * seed), [], 0
    with (
        tempfile.TemporaryDirectory() as data,
        NodeProcesses(extra=options) as nodes,
        Operator(check=nodes.check) as operator,
    ):
        nodes.start_robot(console=True, robot="yard", model="yard", data=data)
        watched = {name: psutil.Process(one.pid) for name, one in nodes.running.items()}
        nodes.start("simulator")
        operator.wait(
            lambda: "idle" in [one.state for one in operator.learning], "the learner", 600
        )
        yard, trained, until = (
            YardClient(operator),
            operator.status.model,
            time.monotonic() + 60 * MINUTES,
        )
        while time.monotonic() < until:
            for target in rng.choice(TAUGHT_TARGETS, _COMMANDS_A_ROUND):
                yard.reset(next(layouts))
                yard.execute(f"please {sentence(target, rng)}")
            yard.execute("cancel")
            yard.reset(next(layouts))
            # A new model that is worse is refused, which is part of the life of a learner too.
            with suppress(LcilError):
                if yard.demonstrate([f"go to the {target}"]):
                    operator.wait_until_learned(trained)
                    operator.call(Trigger, graph.ROLL_BACK)
                    operator.wait(lambda: operator.status.model == trained, "the roll-back")
                    swaps += 2
            sizes.append([one.memory_info().rss / 1e6 for one in watched.values()])
            tell(f"{swaps} swaps; MB: {dict(zip(watched, map(round, sizes[-1]), strict=True))}")
    first = np.median(sizes[_SETTLING_ROUNDS:][:_COMPARED_ROUNDS], axis=0)
    last = np.median(sizes[-_COMPARED_ROUNDS:], axis=0)
    figures = {"soak_growth": max(last / first - 1), "soak_rounds": len(sizes), "soak_swaps": swaps}
    for name, before, after in zip(watched, first, last, strict=True):
        figures |= {f"soak_{name}_mb": after, f"soak_{name}_growth": after / before - 1}
    return figures
