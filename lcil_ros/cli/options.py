"""Options that several subcommands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Data = Annotated[Path, Option(metavar="DIR", help="The folder of episodes")]
Device = Annotated[str, Option(help="auto, cpu or cuda")]
Json = Annotated[bool, Option("--json", help="Print one flat JSON object")]
Namespace = Annotated[str, Option(help="The robot's ROS namespace")]
Seed = Annotated[int, Option(min=0, max=2**31, help="Seeds every random choice")]
RobotFile = Annotated[str, Option(help="A robot file, or the name of one in config/")]
