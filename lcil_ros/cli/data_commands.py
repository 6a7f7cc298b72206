"""The arguments of lcil import, export and episodes."""

import typer

app = typer.Typer(rich_markup_mode=None)
