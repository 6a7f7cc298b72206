"""An evaluation as one HTML file with its plots inside."""

import base64
import io
from html import escape
from pathlib import Path
from textwrap import shorten

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from lcil_ros.files import write_atomically
from lcil_ros.policies.model import Manifest
from lcil_ros.training.evaluation import Evaluation

REPORT = "report.html"
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 50rem; margin: 2rem auto; padding: 1rem }
img { max-width: 100% } table { border-collapse: collapse; width: 100% }
th, td { text-align: left; padding: .2rem .6rem; border-bottom: 1px solid #ccc }
"""


def write_report(evaluation: Evaluation, manifest: Manifest, path: Path) -> None:
    rows = "".join(
        f"<tr><td>{escape(fit.command)}<td>{len(fit.task.episodes)}"
        f"<td>{len(fit.scores)} {'unseen' if fit.unseen else 'trained on'}<td>{fit.error:.2f}"
        f"<td>{'-' if fit.other_error is None else 'yes' if fit.uses_sentence else 'no'}"
        for fit in evaluation.fits
    )
    # A dollar sign in a sentence is not mathematics.
    with rc_context({"text.parse_math": False, "svg.hashsalt": "lcil"}):
        errors = _image(_errors(evaluation), "Errors by command")
        scores = _image(_scores(evaluation, manifest.rate_hz), "Scores over time")
    page = f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Model {manifest.id}</title><style>{_STYLE}</style>
<h1>Model {manifest.id}: {escape(manifest.policy)} for {escape(manifest.robot)}</h1>
<p>This replays recordings. Only a run on the robot shows whether a command succeeds.
<h2>What to demonstrate next</h2>
<ul>{"".join(f"<li>{escape(line)}" for line in evaluation.advice)}</ul>
<h2>Fit, and use of the sentence</h2>
<p>The error is the distance from the human's action, in standard deviations of the actions.
If it hardly grows under another command's sentence, the policy does not use the sentence.
<table><tr><th>Command<th>Demonstrations<th>Checked on<th>Error<th>Uses the sentence{rows}</table>
{errors}
<h2>The score against its threshold</h2>
<p>Each line is one episode. The robot would have asked in {evaluation.figures["would_ask"]:.0%}.
<p>{scores}
"""
    write_atomically(path, page)


def _errors(evaluation: Evaluation) -> Figure:
    fits, places = evaluation.fits, np.arange(len(evaluation.fits))
    figure = Figure((7, 1.4 + 0.35 * len(fits)), layout="constrained")
    axes = figure.subplots()
    axes.barh(places - 0.2, [fit.error for fit in fits], 0.4, label="its own sentence")
    axes.barh(places + 0.2, [fit.other_error or 0 for fit in fits], 0.4, label="another sentence")
    axes.set_yticks(places, [shorten(fit.command, 40) for fit in fits])
    axes.set(xlabel="error", ylim=(len(fits) - 0.5, -0.5))
    figure.legend(loc="outside upper right", ncols=2)
    return figure


def _scores(evaluation: Evaluation, rate_hz: float) -> Figure:
    figure = Figure((7, 3), layout="constrained")
    axes = figure.subplots()
    for scores in (scores for fit in evaluation.fits for scores in fit.scores):
        axes.plot(np.arange(len(scores)) / rate_hz, scores, color="C0", alpha=0.5, linewidth=1)
    axes.axhline(evaluation.threshold, color="C3", label="threshold")
    axes.set(xlabel="seconds", ylabel="score")
    axes.legend()
    return figure


def _image(figure: Figure, description: str) -> str:
    drawn = io.BytesIO()
    figure.savefig(drawn, format="svg", metadata={"Date": None, "Creator": None})
    data = base64.b64encode(drawn.getvalue()).decode()
    return f'<img alt="{description}" src="data:image/svg+xml;base64,{data}">'
