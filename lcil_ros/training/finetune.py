"""Teaches a model new episodes, with old ones mixed in so that it does not forget."""

from collections.abc import Sequence

import numpy as np
import torch

from lcil_ros.episodes.episode import Episode
from lcil_ros.language.tasks import TaughtTasks, group_into_tasks
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.policies.model import Manifest, Model
from lcil_ros.policies.network import Network
from lcil_ros.policies.steps import BY_TASK
from lcil_ros.progress import Progress
from lcil_ros.training.calibration import replay
from lcil_ros.training.dataset import Dataset
from lcil_ros.training.extents import mark_extents
from lcil_ros.training.gestures import mark_gestures
from lcil_ros.training.steps import mark_steps
from lcil_ros.training.trainer import complete, describe_tasks, optimise, vocabulary

# Without a camera a step costs a tenth as much, and with chunks twice as much.
STEPS, STEPS_WITHOUT_CAMERA, STEPS_OF_CHUNKS = 450, 1500, 250
# Steps of a broken-off attempt count, up to this share. The newest episode needs the rest.
_MAX_CREDIT = 1 / 3
LEARNING_RATE = 2e-3
# Five new demonstrations are too few to spare one.
_TRAINED_PER_HELD_OUT = 6
# Old episodes of each task that are mixed in. This bounds time and memory.
MAX_REHEARSED, MAX_CHECKED = 40, 10
# How much the error on old episodes may grow, as a factor: over all commands, and for any one.
MAX_GROWTH, MAX_TASK_GROWTH = 1.2, 1.6
_ERROR_SLACK = 0.02


class FineTuning:
    """`start` may be an earlier attempt on fewer episodes, whose work is then not lost."""

    def __init__(
        self,
        model: Model,
        old: Sequence[Episode],
        new: Sequence[Episode],
        start: "FineTuning | None" = None,
    ) -> None:
        known = model.manifest
        self._model, self._episodes = model, [*old, *new]
        self.new = {episode.name for episode in new}
        taught = TaughtTasks([task.sentences for task in known.tasks])
        labels = [task.sentences for task in known.tasks]
        for episode in self._episodes:
            # A new wording of a taught task belongs to that task.
            same = taught.match(episode.sentences[0])
            labels.append(
                [*episode.sentences, *(labels[same][:1] if isinstance(same, int) else [])]
            )
        wordings, tasks = group_into_tasks(labels)
        self._tasks = tasks[len(known.tasks) :]
        described = describe_tasks(wordings, new, self._tasks[len(old) :], known.rate_hz)
        for task, at in zip(known.tasks, tasks, strict=False):
            described[at].episodes[:0] = task.episodes
            described[at].longest_s = max(described[at].longest_s, task.longest_s)
            described[at].extent, described[at].steps = task.extent, list(task.steps)
        held_out = [
            name
            for task in described
            for name in [name for name in task.episodes if name in self.new][
                _TRAINED_PER_HELD_OUT :: _TRAINED_PER_HELD_OUT + 1
            ]
        ]
        now = TaughtTasks(wordings)
        self.manifest = known.model_copy(
            update={
                "tasks": described,
                "combinations": [one for one in known.combinations if now.match(one) is None],
                "vocabulary": list(dict.fromkeys([*known.vocabulary, *vocabulary(wordings)])),
                "trained_on": known.trained_on + [e.name for e in new if e.name not in held_out],
                "held_out": known.held_out + held_out,
            }
        )
        mark_gestures(self.manifest, self._episodes, self._tasks)
        mark_extents(self.manifest, self._episodes, self._tasks)
        mark_steps(self.manifest, self._episodes, self._tasks)
        torch.manual_seed(known.seed)
        self.network = _grown(start or model, self.manifest)
        self._steps_done: int = start._steps_done if start else 0

    def run(self, progress: Progress | None = None, steps: int | None = None) -> Model:
        def counted(done: int, total: int, loss: float) -> None:
            self._steps_done += 1
            if progress:
                progress(done, total, loss)

        usual = STEPS if self.network.eyes else STEPS_WITHOUT_CAMERA
        steps = steps or (STEPS_OF_CHUNKS if self.network.flow else usual)
        steps -= min(self._steps_done, int(_MAX_CREDIT * steps))
        rng = np.random.default_rng([self.manifest.seed, len(self.manifest.trained_on)])
        device = next(self.network.parameters()).device
        dataset = Dataset(self.manifest, self._episodes, self._tasks, device, self.new)
        optimise(self.network, dataset, steps, LEARNING_RATE, rng, counted)
        return complete(self.manifest, self.network, dataset, self._episodes, self._tasks, rng)

    def objection(self, tuned: Model) -> str:
        """Why `tuned` is worse than the model that it came from, or "" if it is not."""
        if not all(np.isfinite(trace).all() for trace in tuned.calibration.traces):
            return "its doubts are not finite"
        old = [episode for episode in self._episodes if episode.name not in self.new]
        before, after = (task_errors(model, old, self._model) for model in (self._model, tuned))
        for task, error in before.items():
            if not after[task] <= MAX_TASK_GROWTH * error + _ERROR_SLACK:
                return f"its error on '{task}' rose from {error:.2f} to {after[task]:.2f}"
        was, now = (float(np.mean(list(errors.values()))) for errors in (before, after))
        if not now <= MAX_GROWTH * was + _ERROR_SLACK:
            return f"its error on the earlier commands rose from {was:.2f} to {now:.2f}"
        return ""


def rehearsed(manifest: Manifest) -> list[str]:
    """The old episodes to mix in and to check on, evenly from each task's whole past."""
    held_out, chosen = set(manifest.held_out), []
    for task in manifest.tasks:
        for kind, most in ((False, MAX_REHEARSED), (True, MAX_CHECKED)):
            names = [name for name in task.episodes if (name in held_out) == kind]
            places = np.linspace(0, len(names) - 1, min(most, len(names))).round().astype(int)
            chosen += [names[at] for at in places]
    return chosen


def task_errors(model: Model, episodes: Sequence[Episode], judge: Model) -> dict[str, float]:
    """For each task of `judge`, on what that held out or, where it held out nothing, was taught."""
    policy, errors = ImitationPolicy(model), {}
    for task in judge.manifest.tasks:
        own = [episode for episode in episodes if episode.name in task.episodes]
        chosen = [episode for episode in own if episode.name in judge.manifest.held_out] or own
        index = policy.task_of(task.sentences[0])
        if chosen and isinstance(index, int):
            errors[task.sentences[0]] = float(
                np.mean([replay(policy, e, index).error for e in chosen])
            )
    return errors


def _grown(source: Model | FineTuning, manifest: Manifest) -> Network:
    """A copy of the source's network, with room for the manifest's new words and tasks."""
    device = next(source.network.parameters()).device
    network = manifest.build_network().to(device)
    weights = network.state_dict()
    words = [0, *(1 + manifest.vocabulary.index(word) for word in source.manifest.vocabulary)]
    tasks = [
        next(at for at, task in enumerate(manifest.tasks) if first in task.sentences)
        for first in (task.sentences[0] for task in source.manifest.tasks)
    ]
    rows = dict.fromkeys(
        ["decoder.embedding.weight", "decoder.out.weight", "decoder.out.bias"], words
    )
    rows |= dict.fromkeys(["one_hot.weight", *(f"steps.{name}" for name in BY_TASK)], tasks)
    for name, tensor in source.network.state_dict().items():
        weights[name][rows.get(name, ...)] = tensor
    return network
