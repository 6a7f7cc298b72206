"""Progress, remarks and figures for a person. Users' text is never read as markup."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from rich import progress
from rich.console import Console

Item = TypeVar("Item")
# Called with the steps done, the steps in all, and the recent loss.
Progress = Callable[[int, int, float], None]

_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def tell(text: str) -> None:
    _console.print(text)


def print_figures(measured: dict[str, float], as_json: bool) -> None:
    """The one thing here that goes to stdout."""
    figures = {key: round(float(value), 4) for key, value in measured.items()}
    lines = (f"{key:44}{value:g}" for key, value in figures.items())
    print(json.dumps(figures, allow_nan=False) if as_json else "\n".join(lines))


def track(items: Sequence[Item], what: str) -> Iterable[Item]:
    quiet = not _console.is_terminal
    return progress.track(items, what, console=_console, transient=True, disable=quiet)


@contextmanager
def training_progress(what: str = "Training") -> Iterator[Progress]:
    """A bar on a terminal, and a line for each tenth anywhere else."""
    with progress.Progress(console=_console, disable=not _console.is_terminal) as bar:
        task = bar.add_task(what)

        def advance(done: int, steps: int, loss: float) -> None:
            bar.update(task, completed=done, total=steps, description=f"{what}, loss {loss:.3f}")
            if bar.disable and 10 * done // steps > 10 * (done - 1) // steps:
                tell(f"{what}: step {done} of {steps}, loss {loss:.3f}")

        yield advance
