"""lcil demo --scripted: obey, ask, be shown, learn, succeed. All of it goes through ROS."""

from itertools import count
from pathlib import Path

from lcil_ros.cli.training import train_model
from lcil_ros.core import Outcome
from lcil_ros.errors import LcilError
from lcil_ros.msg import DemonstrationRequest
from lcil_ros.nodes import graph
from lcil_ros.nodes.client import Operator
from lcil_ros.nodes.processes import NodeProcesses
from lcil_ros.nodes.yard_client import YardClient
from lcil_ros.training.yard_rig import LESSONS, YardRig

KNOWN, NEW = "go to the red box", "go to the yellow ball"
DEMONSTRATIONS = 5


def play_story(operator: Operator, nodes: NodeProcesses, data: Path) -> None:
    yard, seeds = YardClient(operator), count(1000)
    requests = operator.listen(DemonstrationRequest, graph.REQUEST)

    def obey(text: str) -> None:
        yard.reset(next(seeds))
        outcome, message = yard.execute(text)
        print(f"> {text}\n{message}. {yard.whereabouts}", flush=True)
        if outcome is not Outcome.DONE or not yard.is_at(text):
            raise LcilError(f"the robot did not carry out '{text}'")

    obey(KNOWN)
    yard.execute(NEW)
    operator.wait(lambda: requests, "a demonstration request")
    print(f"> {NEW}\nThe robot asks to be shown: {requests[-1].reason}", flush=True)
    for shown in range(1, DEMONSTRATIONS + 1):
        yard.reset(next(seeds))
        while not yard.demonstrate([NEW]):
            yard.reset(next(seeds))
        print(f"Shown by teleop, {shown} of {DEMONSTRATIONS}", flush=True)
    YardRig().record(data, LESSONS[:30], 0)
    train_model(data, data / "model", "lcil", "auto", 0, None, None)
    nodes.stop("control")
    nodes.start("control", robot="yard", model=data / "model")
    operator.wait(lambda: NEW in operator.status.taught, "the new model")
    obey(NEW)
