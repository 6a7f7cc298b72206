"""An expert's steps as labels, and the linear rules that some of their numbers follow."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from lcil_ros.core import Array
from lcil_ros.episodes.episode import Episode
from lcil_ros.errors import InputError
from lcil_ros.policies.model import Manifest
from lcil_ros.policies.steps import END, MAX_NAMES, StepLabels, StepShape, StepsHead
from lcil_ros.procedures import Steps
from lcil_ros.training.endings import done_labels

NO_PROCEDURE = (
    "no episode carries a procedure, so there is none to clone. Name its topic under 'procedure' "
    "in the robot file and record an expert (docs/procedures.md), or leave out --policy"
)
# The one step of a tick that a human drove, in a task that an expert has shown too.
BY_HAND = Steps(("as shown",))
# A rule has at most this many terms, and leaves at most this share of its number's variance.
_MAX_TERMS, _MAX_LEFT = 3, 0.02
_MIN_ROWS, _MAX_ROWS = 20, 3000
# A number that varies by less than this share of its deviation in all steps is constant.
_TINY = 0.02
_ALIKE, _MIN_REACH = 0.95, 0.01


def shape_of(episodes: Sequence[Episode], auxiliary: bool) -> StepShape:
    if not (shown := [one for episode in episodes for one in episode.steps if one and one.names]):
        raise InputError(NO_PROCEDURE)
    return StepShape(
        length=max(len(one.names) for one in shown),
        width=max(one.numbers.shape[1] for one in shown),
        has_start=any(len(one.start) for one in shown),
        auxiliary=auxiliary,
    )


def mark_steps(manifest: Manifest, episodes: Sequence[Episode], tasks: Sequence[int]) -> None:
    """A task's names only grow, so that each keeps its place."""
    for at, task in enumerate(manifest.tasks if manifest.steps else []):
        own = [one for one, its in zip(episodes, tasks, strict=True) if its == at]
        if task.steps or any(one.steps for one in own):
            ticks = (steps for one in own for steps in _each_tick(one, manifest.rate_hz))
            names = (name for steps in ticks for name in steps.names)
            task.steps = list(dict.fromkeys([*task.steps, *names]))
        if len(task.steps) > MAX_NAMES:
            raise InputError(
                f"'{task.sentences[0]}' has steps of {len(task.steps)} names, and may have "
                f"{MAX_NAMES}; put what varies in a step's numbers, and not in its name"
            )


def step_labels(
    manifest: Manifest, episodes: Sequence[Episode], tasks: Sequence[int], actions: Tensor
) -> StepLabels | None:
    """`actions` has a row for each tick of the episodes."""
    if not (shape := manifest.steps):
        return None
    names = np.full((len(actions), shape.length), END)
    numbers = np.full((len(actions), shape.length + 1, max(shape.width, 1)), np.nan, np.float32)
    row_tasks = np.repeat(tasks, list(map(len, episodes)))
    ticks = ((one.name, steps) for one in episodes for steps in _each_tick(one, manifest.rate_hz))
    for row, (episode, steps) in enumerate(ticks):
        known, count = manifest.tasks[row_tasks[row]].steps, min(len(steps.names), shape.length)
        if not (known and count):
            continue
        if (width := steps.numbers.shape[1]) not in (0, shape.width):
            raise InputError(
                f"{episode} has steps of {width} numbers, and others have {shape.width}; "
                "give every step the same count"
            )
        names[row, :count] = [known.index(name) for name in steps.names[:count]]
        numbers[row, :count, :width] = steps.numbers[:count]
        numbers[row, -1, : len(steps.start)] = steps.start
    stored = [torch.from_numpy(one).to(actions.device) for one in (row_tasks, names, numbers)]
    return StepLabels(*[*stored, actions])


def _each_tick(episode: Episode, rate_hz: float) -> list[Steps]:
    """No step is left once the robot has come to its last rest, whatever the expert says."""
    pairs = zip(episode.steps or [None] * len(episode), done_labels(episode, rate_hz), strict=True)
    return [Steps(()) if is_done else steps or BY_HAND for steps, is_done in pairs]


def fit_rules(head: StepsHead, vectors: Tensor, shown: StepLabels) -> None:
    """Fills the head's buffers from the training rows."""
    ways = (shown.actions - head.held(vectors)).square().mean(0).sqrt().clamp(min=_MIN_REACH)
    head.reach.copy_(ways.where(head.relative > 0, 1))
    states = vectors[:, : head.state].cpu().numpy()
    tasks, names, numbers = (one.cpu().numpy() for one in (shown.tasks, shown.names, shown.numbers))
    names = np.column_stack([names, np.full(len(names), END)])
    units = np.ma.masked_invalid(numbers).std(axis=(0, 1)).filled(0)
    units[:2] = units[:2].max()
    units = np.where(units > 1e-6, units, 1)
    rules, spreads = np.zeros(head.rules.shape), np.ones(head.spreads.shape)
    is_ruled, is_placed = np.zeros(head.has_gap.shape, bool), np.zeros(head.is_placed.shape)
    for task, name, column in np.ndindex(*spreads.shape):
        is_given = (tasks == task)[:, None] & (names == name) & np.isfinite(numbers[..., column])
        rows, places = (one[:: 1 + len(one) // _MAX_ROWS] for one in np.nonzero(is_given))
        if len(rows):
            causes, values = states[rows], numbers[rows, places, column]
            rule = (
                None if head.shape.auxiliary else sparse_rule(causes, values, _TINY * units[column])
            )
            is_ruled[task, name, column] = rule is not None
            rule = np.append(0 * causes[0], values.mean()) if rule is None else rule
            rules[task, :, name, column] = rule
            left = values - causes @ rule[:-1] - rule[-1]
            spreads[task, name, column] = max(left.std(), _TINY * units[column])
    has_gap = is_ruled & is_ruled[:, END:]
    for task in np.flatnonzero(has_gap[:, :END].any(axis=(1, 2))):
        used = (rules[task, :-1] * has_gap[task]).any(axis=(1, 2))
        is_placed[task] = _moves_with(states[tasks == task], used)
    counts = [
        1 + names[(tasks == t)[:, None] & (names < END)].max(initial=-1) for t in range(len(rules))
    ]
    fitted = counts, rules, spreads, has_gap, is_placed, units
    buffers = head.counts, head.rules, head.spreads, head.has_gap, head.is_placed, head.units
    for buffer, values in zip(buffers, fitted, strict=True):
        buffer.copy_(torch.as_tensor(values))


def sparse_rule(causes: Array, values: Array, tiny: float) -> Array | None:
    """(n + 1,) weights, the constant last, if a few of the (rows, n) `causes` give the `values`.

    Terms are added greedily, and only while they matter, so that causes which merely go together
    in the takes stay out of it.
    """
    left, others = values - values.mean(dtype=float), causes - causes.mean(axis=0, dtype=float)
    variance, chosen = left.var(), list[int]()
    while len(chosen) < min(_MAX_TERMS, causes.shape[1]) and left.std() > tiny:
        sizes = np.einsum("ij,ij->j", others, others) + 1e-6
        best = int(((left @ others) ** 2 / sizes).argmax())
        along = others[:, best] / np.sqrt(sizes[best])
        after = left - along * (along @ left)
        if left.var() < _MAX_LEFT * variance and after.var() > left.var() / 10:
            break
        left, others, chosen = after, others - np.outer(along, along @ others), [*chosen, best]
    if len(values) < _MIN_ROWS or left.var() > max(_MAX_LEFT * variance, tiny**2):
        return None
    rule, terms = np.zeros(causes.shape[1] + 1), np.c_[causes[:, chosen], np.ones(len(values))]
    rule[[*chosen, -1]] = np.linalg.lstsq(terms, values, rcond=None)[0]
    return rule


def _moves_with(states: Array, used: Array) -> Array:
    """(n,): whether each column of the states is all but one of the `used` ones."""
    scaled = (states - states.mean(axis=0)) / (states.std(axis=0) + 1e-6)
    return np.asarray((np.abs(scaled.T @ scaled[:, used]) > _ALIKE * len(states)).any(axis=1))
