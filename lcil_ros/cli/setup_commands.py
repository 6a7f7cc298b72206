"""The arguments of lcil init and doctor."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from lcil_ros.cli.options import Namespace, RobotFile

app = typer.Typer(rich_markup_mode=None)
Seconds = Annotated[float, Option(min=1, max=120, help="How long to listen to each topic")]


@app.command()
def init(
    out: Annotated[Path, Option("-o", "--out", metavar="FILE", help="The robot file to write")],
    bag: Annotated[
        Path | None, Option(metavar="PATH", help="A rosbag2 recording, in place of the live graph")
    ] = None,
    namespace: Annotated[str, Option(help="Take only the topics under this namespace")] = "",
    seconds: Seconds = 3.0,
) -> None:
    """Draft a robot file from the live graph or a bag. Nothing moves."""
    from lcil_ros.cli.drafting import init

    init(out, bag, namespace, seconds)


@app.command()
def doctor(
    robot: RobotFile,
    namespace: Namespace = "",
    use_sim_time: Annotated[bool, Option("--use-sim-time", help="Follow /clock")] = False,
    seconds: Seconds = 3.0,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object")] = False,
) -> None:
    """Say why a robot would not work, and how to mend that. Nothing moves."""
    from lcil_ros.cli.doctor import doctor

    doctor(robot, namespace, use_sim_time, seconds, as_json)
