"""Options that several subcommands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Data = Annotated[Path, Option(metavar="DIR", help="The folder of episodes")]
Device = Annotated[str, Option(help="auto, cpu or cuda")]
Json = Annotated[bool, Option("--json", help="Print one flat JSON object")]
Namespace = Annotated[str, Option(help="The robot's ROS namespace")]
Console = Annotated[bool, Option(help="Serve the operator's page")]
ConsoleAddress = Annotated[
    str | None, Option(metavar="IP", help="127.0.0.1 by default; any other needs a token")
]
ConsolePort = Annotated[
    int | None, Option(min=1, max=65535, help="By default the first free one from 8642")
]
Seed = Annotated[int, Option(min=0, max=2**31, help="Seeds every random choice")]
RobotFile = Annotated[str, Option(help="A robot file, or the name of one in config/")]
