"""The `lcil` command. Each subcommand imports what it needs, so that `--help` stays quick."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from lcil_ros.cli import data_commands, setup_commands
from lcil_ros.cli.options import (
    Console,
    ConsoleAddress,
    ConsolePort,
    Data,
    Device,
    Json,
    Namespace,
    RobotFile,
    Seed,
)
from lcil_ros.errors import InputError, LcilError

app = typer.Typer(
    help="Teach a robot by driving it and saying what you do. It asks when it is unsure.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(setup_commands.app)
app.add_typer(data_commands.app)


@app.command()
def demo(
    scripted: Annotated[bool, Option("--scripted", help="Play the whole story unattended")] = False,
    world: Annotated[str, Option(help="yard, or house for going to places")] = "yard",
    data: Annotated[
        Path | None, Option(metavar="DIR", help="Keep what you teach here, and not just for now")
    ] = None,
    domain: Annotated[
        int | None, Option(min=0, max=232, help="The ROS domain; an unused one by default")
    ] = None,
    console: Console = True,
    console_address: ConsoleAddress = None,
    console_port: ConsolePort = None,
) -> None:
    """Start the built-in robot with every node, and its page in the browser."""
    from lcil_ros.cli.demo import demo

    demo(
        scripted,
        world,
        data,
        domain,
        console=console,
        console_address=console_address,
        console_port=console_port,
    )


@app.command()
def run(
    robot: RobotFile,
    data: Data,
    model: Annotated[str, Option(metavar="DIR", help="Without a model it can only record")] = "",
    device: Device = "auto",
    role: Annotated[
        str, Option(help="all, or robot on one machine and workstation on another")
    ] = "all",
    namespace: Namespace = "",
    params_file: Annotated[
        Path | None, Option(exists=True, dir_okay=False, help="A ROS parameter file")
    ] = None,
    use_sim_time: Annotated[bool, Option("--use-sim-time", help="Follow /clock")] = False,
    learn: Annotated[bool, Option(help="Fine-tune the model on each new demonstration")] = True,
    speech: Annotated[bool, Option("--speech", help="Take spoken commands too")] = False,
    console: Console = True,
    console_address: ConsoleAddress = None,
    console_port: ConsolePort = None,
) -> None:
    """Start the nodes for a robot, as bringup.launch.py does."""
    from lcil_ros.cli.running import run

    run(
        robot,
        namespace,
        params_file,
        use_sim_time,
        data=data,
        model=model,
        device=device,
        role=role.lower(),
        learn=learn,
        speech=speech,
        console=console,
        console_address=console_address,
        console_port=console_port,
    )


@app.command()
def sim(
    world: Annotated[str, Argument(help="yard, house, town, maze or metaworld")],
    seed: Seed = 0,
    namespace: Namespace = "",
    lessons: Annotated[
        Path | None,
        Option(metavar="DIR", help="Only write the teacher's demonstrations here, without ROS"),
    ] = None,
) -> None:
    """Publish a simulated robot as ROS topics."""
    from lcil_ros.cli.running import simulate

    simulate(world, seed, namespace, lessons)


@app.command()
def say(
    words: Annotated[list[str] | None, Argument(metavar="TEXT")] = None,
    audio: Annotated[Path | None, Option(metavar="WAV", help="A spoken command instead")] = None,
    image: Annotated[
        Path | None, Option(metavar="FILE", help="Go to where this picture was taken")
    ] = None,
    pose: Annotated[
        tuple[float, float, float] | None,
        Option(metavar="X Y HEADING", help="Go there; in m and rad"),
    ] = None,
    namespace: Namespace = "",
) -> None:
    """Give a command, and follow it to its end. Ctrl-C cancels it."""
    from lcil_ros.cli.running import say

    if sum(map(bool, (words, audio, image, pose))) > 1:
        raise InputError("give only one of a text, --audio, --image and --pose")
    say(" ".join(words or []), audio, image, pose, namespace)


@app.command()
def understand(
    clips: Annotated[list[Path] | None, Argument(metavar="[WAV...]")] = None,
    model: Annotated[str, Option(metavar="DIR", help="A model folder")] = "",
    phrases: Annotated[
        Path | None, Option(metavar="TSV", help="A table of task and sentence, in a model's place")
    ] = None,
    data: Annotated[
        Path | None, Option(metavar="DIR", help="Add what the model has learned in this folder")
    ] = None,
    audio: Annotated[bool, Option("--audio", help="Listen to the WAV files, not stdin")] = False,
    as_json: Annotated[bool, Option("--json", help="Print a JSON object for each")] = False,
) -> None:
    """Say what the robot would make of each line of stdin, or of each clip."""
    from lcil_ros.cli.understanding import understand

    if clips and not audio:
        raise InputError("give sentences on stdin, one to a line, or WAV files after --audio")
    understand(model, phrases, data, clips or ([] if audio else None), as_json)


@app.command()
def download(
    folder: Annotated[Path, Argument(metavar="DIR")],
    also: Annotated[list[str] | None, Option(help="Another model, by hub name; repeatable")] = None,
) -> None:
    """Put the pretrained models in a folder, for a robot without internet."""
    from lcil_ros.cli.understanding import download

    download(folder, also or [])


@app.command()
def record(
    text: Annotated[str, Argument(help="What you are about to show, in quotes")],
    also: Annotated[list[str] | None, Option(help="Another wording of it; repeatable")] = None,
    seconds: Annotated[
        float | None,
        Option(min=0.1, max=590, help="Keep the take after this long, or give an expert up"),
    ] = None,
    expert: Annotated[
        str, Option(metavar="FILE:CLASS", help="Let this Python expert drive, and show its working")
    ] = "",
    namespace: Namespace = "",
) -> None:
    """Record a demonstration. Drive with your own teleop, or with the keyboard."""
    from lcil_ros.cli.recording import record

    record([text, *(also or [])], seconds, expert, namespace)


@app.command()
def train(
    data: Data,
    out: Annotated[Path, Option(metavar="DIR", help="The model folder to write")],
    policy: Annotated[
        str, Option(help="lcil, contrastive, procedure, bayes, bc, cil or elcil")
    ] = "lcil",
    device: Device = "auto",
    seed: Seed = 0,
    steps: Annotated[
        int | None, Option(min=1, help="Gradient steps; by default they grow with the data")
    ] = None,
    text_encoder: Annotated[
        str | None, Option(help="A transformers encoder: a hub name or a folder")
    ] = None,
    chunks: Annotated[
        bool | None, Option(help="Draw chunks of actions; by default for arms, and takes that fork")
    ] = None,
    vision: Annotated[str, Option(help="cnn, or dinov2 for a frozen pretrained backbone")] = "cnn",
) -> None:
    """Train a model on the recorded demonstrations."""
    from lcil_ros.cli.training import train_model
    from lcil_ros.language.pretrained import TEXT_ENCODER
    from lcil_ros.training.trainer import Recipe

    recipe = Recipe(policy, seed, steps, device, text_encoder or TEXT_ENCODER, chunks, vision)
    train_model(data, out, recipe)


@app.command("eval")
def evaluate(
    model: Annotated[str, Option(metavar="DIR", help="A model folder")],
    data: Annotated[
        Path | None, Option(metavar="DIR", help="Episodes, if not where the model was trained")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="By default report-ID.html, in this folder")
    ] = None,
    as_json: Json = False,
) -> None:
    """Check a model on episodes that it was not trained on, and write a report."""
    from lcil_ros.cli.training import evaluate_model

    evaluate_model(model, data, report, as_json)


@app.command()
def confirm(namespace: Namespace = "") -> None:
    """Say that the last run went well, so that the robot asks less in runs like it."""
    from lcil_ros.cli.running import trigger

    trigger("lcil/confirm", namespace)


@app.command()
def rollback(namespace: Namespace = "") -> None:
    """Return the running robot to the model before the last one that it learned."""
    from lcil_ros.cli.running import trigger

    trigger("lcil/roll_back", namespace)


@app.command()
def bench(
    name: Annotated[
        str,
        Argument(help="Such as yard, speed or gpu; docs/benchmarks.md has them all"),
    ],
    as_json: Json = False,
    seed: Annotated[int, Option(min=0, max=99, help="Chooses other cases")] = 0,
) -> None:
    """Measure afresh."""
    from lcil_ros.benchmarks.report import run_benchmark

    run_benchmark(name, as_json, seed)


def main() -> None:
    try:
        app(prog_name="lcil")
    except LcilError as error:
        print(f"lcil: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:
        print(f"lcil: {error}", file=sys.stderr)
        sys.exit(2 if error.filename else 1)


if __name__ == "__main__":
    main()
