"""One episode as a figure: a strip of each camera's pictures, the actions and the state."""

import io
import warnings
from textwrap import fill

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from lcil_ros.core import Array, Driver
from lcil_ros.episodes.columns import action_names, state_names
from lcil_ros.episodes.rebuilding import Rebuilt

_PICTURES = 8
_MOST_LINES = 12
_MOST_POINTS = 4000
_SHADES = {"a sensor's fault": "tab:red", "the policy drove": "tab:blue"}


def plot_episode(rebuilt: Rebuilt, title: str, file_format: str) -> bytes:
    """Shows every tick, also those that training trims or leaves out."""
    # A dollar sign in a sentence is not mathematics.
    with rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        file = io.BytesIO()
        _figure(rebuilt, title).savefig(file, format=file_format)
    return file.getvalue()


def _figure(rebuilt: Rebuilt, title: str) -> Figure:
    robot, ticks = rebuilt.robot, rebuilt.ticks
    times = np.array([tick.time - ticks[0].time for tick in ticks])
    faulty = np.array(list(map(bool, rebuilt.faults)))
    rows = np.flatnonzero(~faulty)
    seen = rebuilt.take_rows(rows.tolist()) if len(rows) else {}
    cameras = {name: arrays for name, arrays in seen.items() if arrays.ndim > 2}
    widths = {name: arrays.shape[1] for name, arrays in seen.items() if name not in cameras}
    held, names = np.array([tick.held for tick in ticks], float), action_names(robot)
    # Without a measurement, a position is a placeholder.
    held[np.outer(faulty, robot.is_position)] = np.nan
    curves = [(group, held[:, part], names[part]) for group, part in robot.action_slices.items()]
    for name, entries in state_names(robot, rebuilt.types, widths).items():
        values = np.full((len(ticks), widths[name]), np.nan, np.float32)
        values[rows] = seen[name]
        curves.append((name, values, [entry.removeprefix(f"{name}.") for entry in entries]))

    figure = Figure(figsize=(12, 1 + 1.7 * (len(cameras) + len(curves))), layout="constrained")
    figure.suptitle("\n".join(fill(line, 130, max_lines=2) for line in title.splitlines()))
    panels = figure.subplots(len(cameras) + len(curves), squeeze=False)[:, 0]
    for axes, (name, pictures) in zip(panels, cameras.items(), strict=False):
        _strip(axes, name, pictures, times[rows])
    marks = [faulty, np.array([tick.held_by is Driver.POLICY for tick in ticks])]
    for at, (axes, curve) in enumerate(zip(panels[len(cameras) :], curves, strict=True)):
        name, values, labels = curve
        _curves(axes, times, values, labels)
        axes.set(ylabel=f"action: {name}" if at < len(robot.actions) else name)
        for marked, colour in zip(marks, _SHADES.values(), strict=True):
            edges = np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)
            spans = [(start, end - start) for start, end in times.take(edges, mode="clip")]
            axes.broken_barh(
                spans, (0, 1), transform=axes.get_xaxis_transform(), color=colour, alpha=0.15
            )
        axes.set_xlim(0, times[-1] or 1)
    panels[-1].set_xlabel("seconds")
    shades = [Patch(color=colour, alpha=0.15, label=label) for label, colour in _SHADES.items()]
    if used := [patch for patch, marked in zip(shades, marks, strict=True) if marked.any()]:
        figure.legend(handles=used, loc="outside lower center", ncols=2, frameon=False)
    return figure


def _strip(axes: Axes, name: str, pictures: Array, times: Array) -> None:
    chosen = np.linspace(0, len(pictures) - 1, _PICTURES).round().astype(int)
    axes.imshow(np.hstack(list(pictures[chosen])))
    middles = (np.arange(_PICTURES) + 0.5) * pictures.shape[2]
    axes.set_xticks(middles, [f"{time:.1f} s" for time in times[chosen]])
    axes.set(ylabel=name, yticks=[])


def _curves(axes: Axes, times: Array, values: Array, labels: list[str]) -> None:
    if len(labels) > _MOST_LINES:
        every = slice(None, None, -(-len(times) // _MOST_POINTS))
        cells = (times[every], np.arange(len(labels)), values[every].T)
        mesh = axes.pcolormesh(*cells, shading="nearest", rasterized=True)
        axes.figure.colorbar(mesh, cax=axes.inset_axes((1.01, 0, 0.015, 1)))
        return
    lines = axes.plot(times, values, drawstyle="steps-post", linewidth=1)
    columns = 1 + len(labels) // 7
    axes.legend(lines, labels, loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, ncols=columns)
