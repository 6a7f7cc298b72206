"""Checks whether a model can be trusted with new combinations of taught parts."""

from collections.abc import Callable, Sequence

import numpy as np

from lcil_ros.episodes.episode import Episode
from lcil_ros.language.combinations import combinations
from lcil_ros.language.tasks import TaughtTasks
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.policies.model import Model
from lcil_ros.training.calibration import replay

# Against the error of the model that was shown the task, and of the best wrong sentence.
_MAX_GROWTH, _SLACK, _MIN_LEAD = 1.5, 0.05, 1.5
_MAX_EPISODES = 10


def trusted_combinations(
    model: Model, episodes: Sequence[Episode], train: Callable[[list[Episode]], Model]
) -> list[str]:
    """The untaught combinations that may go to the sentence encoder.

    One taught task that is itself such a combination is held out whole, and a second model is
    trained without it. That model must drive it nearly as well as `model` does, and far better than
    under a sentence that it is made from and that is driven otherwise. Nothing is trained if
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
    own = [episode for episode in episodes if episode.name in tasks[task].episodes]
    chosen = ([one for one in own if one.name in model.manifest.held_out] or own)[:_MAX_EPISODES]
    without = ImitationPolicy(train([e for e in episodes if e.name not in tasks[task].episodes]))

    def error(policy: ImitationPolicy, told: int) -> float:
        text = tasks[told].sentences[0]
        return float(np.mean([replay(policy, episode, 0, text).error for episode in chosen]))

    shown = ImitationPolicy(model)
    unseen, allowed = error(without, task), _MAX_GROWTH * error(shown, task) + _SLACK
    unlike = [source for source in probe.sources if error(shown, source) > allowed]
    if unseen > allowed or any(error(without, one) < _MIN_LEAD * unseen for one in unlike):
        return []
    return sorted({one.sentence for one in wanted if one.slots == probe.slots})
