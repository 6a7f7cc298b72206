"""Checks whether a model can be trusted with new combinations of taught parts."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from lcil_ros.core import Array
from lcil_ros.episodes.episode import Episode
from lcil_ros.language.combinations import Combination, combinations
from lcil_ros.language.tasks import TaughtTasks
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.policies.model import Model
from lcil_ros.training.calibration import replay

# Against the error of the model that was shown the task.
_MAX_GROWTH, _SLACK = 1.5, 0.05
# Two commands part ways at a tick where their actions differ by this many standard deviations.
_PARTING = 1.0
_MAX_EPISODES = 5


def trusted_combinations(
    model: Model, episodes: Sequence[Episode], train: Callable[[list[Episode]], Model]
) -> list[str]:
    """The untaught combinations that may go to the sentence encoder.

    One taught task that is itself such a combination is held out whole, and a second model is
    trained without it. That model must drive it nearly as well as `model` does, above all at the
    few ticks where it parts ways with the commands that it is made from. Nothing is trained if
    there is nothing to gain.
    """
    tasks = model.manifest.tasks
    taught = TaughtTasks([task.sentences for task in tasks])
    found = list(combinations([task.sentences[0] for task in tasks]))
    wanted = [one for one in found if not taught.vouched(one.sentence)]
    slots = {one.slots for one in wanted}
    probes = [(one, taught.verbatim(one.sentence)) for one in found if one.slots in slots]
    probe, task = next((pair for pair in probes if pair[1] is not None), (None, None))
    if probe is None or task is None or model.manifest.preset.condition != "sentence":
        return []
    if any(one.gesture for one in tasks):
        # A combination has no takes to say how far it goes.
        return []
    shown = ImitationPolicy(model)

    @cache
    def misses(policy: ImitationPolicy, driven: int, text: str) -> Array:
        own = [episode for episode in episodes if episode.name in tasks[driven].episodes]
        chosen = [one for one in own if one.name in model.manifest.held_out] or own
        runs = [replay(policy, episode, 0, text) for episode in chosen[:_MAX_EPISODES]]
        return np.concatenate([run.misses for run in runs])

    def parting(driven: int, text: str, policy: ImitationPolicy = shown) -> Array:
        """(ticks,): where `text` makes `policy` do otherwise than the task was learned."""
        gaps = misses(policy, driven, text) - misses(shown, driven, tasks[driven].sentences[0])
        return np.asarray(np.abs(gaps).max(axis=1) > _PARTING)

    def heeds_both_parts(one: Combination) -> bool:
        """If "ball" for "box" matters after "red", it must also matter after "blue"."""
        base, first, second = one.sources
        return all(
            parting(kept, one.sentence).any() or not parting(base, tasks[other].sentences[0]).any()
            for kept, other in ((first, second), (second, first))
        )

    text = tasks[task].sentences[0]
    decisive = np.any([parting(task, tasks[at].sentences[0]) for at in probe.sources], axis=0)
    if not decisive.any():
        return []
    without = ImitationPolicy(train([e for e in episodes if e.name not in tasks[task].episodes]))
    unseen, seen = (np.abs(misses(policy, task, text)).mean() for policy in (without, shown))
    if unseen > _MAX_GROWTH * seen + _SLACK or parting(task, text, without)[decisive].mean() > 0.1:
        return []
    alike = [one for one in wanted if one.slots == probe.slots]
    deaf = {one.sentence for one in alike if not heeds_both_parts(one)}
    return sorted({one.sentence for one in alike} - deaf)
