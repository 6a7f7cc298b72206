"""lcil demo: the built-in robot with every node, on a ROS domain of its own."""

import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from lcil_ros.cli.running import end_on_signals
from lcil_ros.errors import InputError, LcilError, choices
from lcil_ros.nodes.isolation import isolate, joining_hint
from lcil_ros.nodes.processes import NodeProcesses, require_ros
from lcil_ros.progress import tell

# The first start downloads the text encoder.
_START_S = 600.0
_WORLDS = ["yard", "house"]


def demo(scripted: bool, world: str, data: Path | None, domain: int | None, **console: Any) -> None:
    if world not in _WORLDS or (scripted and world != "yard"):
        raise InputError(
            f"the demo has no world '{world}'{' with a script' * scripted}; {choices(_WORLDS)}"
        )
    require_ros()
    domain = isolate(domain=domain)
    from lcil_ros.cli.prompt import Prompt
    from lcil_ros.cli.story import play_story
    from lcil_ros.nodes.client import Operator

    end_on_signals()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="lcil-demo-")))
        quiet = ["--ros-args", "--log-level", "warn"]
        nodes = stack.enter_context(NodeProcesses(extra=quiet))
        nodes.start_robot(robot=world, data=data or scratch, model=world, **console)
        nodes.start("simulator", world=world)
        tell(f"Starting the {world}. {joining_hint(domain)}")
        operator = stack.enter_context(Operator(check=nodes.check))
        with suppress(KeyboardInterrupt):
            operator.wait(lambda: operator.statuses, "the control node", _START_S)
            if scripted:
                play_story(operator)
            else:
                Prompt(operator).converse()
            return
        if scripted:
            raise LcilError("the story was interrupted")
