"""The arguments of lcil init and doctor."""

import typer

app = typer.Typer(rich_markup_mode=None)
