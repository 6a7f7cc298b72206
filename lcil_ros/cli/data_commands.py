"""The arguments of lcil import, export and episodes."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from lcil_ros.cli.options import Data, RobotFile

app = typer.Typer(rich_markup_mode=None)
episodes = typer.Typer(
    help="List, plot, relabel, delete and restore episodes.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
app.add_typer(episodes, name="episodes")

_CHOICE = "A name, or a part of it that no other episode has"
Also = Annotated[list[str] | None, Option(metavar="TEXT", help="Another wording; repeatable")]
Episodes = Annotated[list[str], Argument(metavar="EPISODE...", help=_CHOICE)]


@app.command("import")
def import_bag(
    bag: Annotated[Path, Argument(help="A rosbag2 folder, or one .mcap or .db3 file")],
    robot: RobotFile,
    command: Annotated[str, Option(metavar="TEXT", help="What the recording shows")],
    data: Data,
    also: Also = None,
    start: Annotated[float, Option(metavar="S", help="Seconds from the bag's start")] = 0.0,
    end: Annotated[float | None, Option(metavar="S", help="By default the bag's end")] = None,
    hold: Annotated[
        float | None,
        Option(metavar="S", help="How long the robot follows a speed, or inf; measured by default"),
    ] = None,
    outcome: Annotated[
        str, Option(help="finished, or partial if the task is not done")
    ] = "finished",
    namespace: Annotated[
        str | None, Option(help="The robot's namespace in the bag; found by default")
    ] = None,
) -> None:
    """Turn a rosbag2 recording into an episode."""
    from lcil_ros.cli.exchange import import_recording

    import_recording(
        bag, robot, [command, *(also or [])], data, start, end, hold, outcome, namespace
    )


@app.command()
def export(
    data: Data,
    out: Annotated[Path, Option("--out", "-o", metavar="DIR", help="A new or empty folder")],
    file_format: Annotated[str, Option("--format", help="lerobot: LeRobotDataset v3")] = "lerobot",
) -> None:
    """Write the demonstrations as a LeRobot dataset."""
    from lcil_ros.cli.exchange import export

    export(data, out, file_format)


@episodes.command("list")
def list_episodes(
    data: Data,
    deleted: Annotated[bool, Option("--deleted", help="Those that can be restored")] = False,
    as_json: Annotated[bool, Option("--json", help="Print a JSON array")] = False,
) -> None:
    """List the episodes, oldest first."""
    from lcil_ros.cli.episodes import list_episodes

    list_episodes(data, deleted, as_json)


@episodes.command()
def show(
    episode: Annotated[str, Argument(help=_CHOICE)],
    data: Data,
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="FILE", help="PNG, SVG or PDF; by default NAME.png, here"),
    ] = None,
) -> None:
    """Plot an episode's pictures, actions and state."""
    from lcil_ros.cli.episodes import show

    show(data, episode, out)


@episodes.command()
def relabel(
    names: Episodes,
    data: Data,
    command: Annotated[
        str | None, Option(metavar="TEXT", help="The sentence, in place of all earlier ones")
    ] = None,
    also: Also = None,
    outcome: Annotated[str | None, Option(help="finished, partial or interrupted")] = None,
) -> None:
    """Change what episodes are said to show, or how they ended."""
    from lcil_ros.cli.episodes import relabel

    relabel(data, names, command, also or [], outcome)


@episodes.command()
def delete(names: Episodes, data: Data) -> None:
    """Move episodes to the data folder's deleted/."""
    from lcil_ros.cli.episodes import delete

    delete(data, names)


@episodes.command()
def restore(names: Episodes, data: Data) -> None:
    """Bring deleted episodes back."""
    from lcil_ros.cli.episodes import restore

    restore(data, names)
