"""How well a model fits episodes that it was not trained on, and what to demonstrate next."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lcil_ros.control.asking import Alarm
from lcil_ros.core import Array
from lcil_ros.episodes.episode import Episode
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.policies.model import Model, Task
from lcil_ros.training.calibration import replay

ENOUGH_DEMONSTRATIONS = 5
_MAX_EPISODES_PER_TASK = 10
# An error this many times another is clearly larger.
_CLEARLY = 1.25


@dataclass(frozen=True)
class TaskFit:
    """Errors are in standard deviations of the action. `scores` has (ticks,) for each episode.

    `other_error` is the error when the policy is told another task, and None if there is none.
    `unseen` is false where no episode could be held out.
    """

    task: Task
    unseen: bool
    error: float
    other_error: float | None
    scores: list[Array]

    @property
    def command(self) -> str:
        return self.task.sentences[0]

    @property
    def uses_sentence(self) -> bool:
        return self.other_error is None or self.other_error > _CLEARLY * self.error


@dataclass(frozen=True)
class Evaluation:
    fits: list[TaskFit]
    threshold: float
    untaught: list[str]

    @property
    def figures(self) -> dict[str, float]:
        peaks = np.array([scores.max() for fit in self.fits for scores in fit.scores])
        others = [fit.other_error for fit in self.fits if fit.other_error is not None]
        return {
            "episodes": len(peaks),
            "error": float(np.mean([fit.error for fit in self.fits])),
            **({"error_with_another_sentence": float(np.mean(others))} if others else {}),
            "would_ask": float(np.mean(peaks > self.threshold)),
            "threshold": self.threshold,
        }

    @property
    def advice(self) -> list[str]:
        """What to demonstrate next, the most pressing first."""
        usual = np.median([fit.error for fit in self.fits])
        lines = [
            f"'{text}' was recorded, but this model was not taught it." for text in self.untaught
        ]
        for fit in sorted(self.fits, key=lambda fit: -fit.error):
            if (missing := ENOUGH_DEMONSTRATIONS - len(fit.task.episodes)) > 0:
                lines.append(f"Show '{fit.command}' at least {missing} more times.")
            elif not fit.uses_sentence:
                lines.append(
                    f"'{fit.command}' is driven much the same under another sentence. Show it "
                    "and the other commands from the same starts."
                )
            elif fit.error > _CLEARLY * usual:
                lines.append(f"'{fit.command}' fits worse than the rest. Show it from more starts.")
            elif any(scores.max() > self.threshold for scores in fit.scores):
                lines.append(f"The robot would ask during '{fit.command}'. Show it in more scenes.")
        worst = max(self.fits, key=lambda fit: fit.error).command
        return lines or [f"Nothing stands out. More of '{worst}' would help most."]


def evaluate(model: Model, episodes: Sequence[Episode]) -> Evaluation:
    policy, alarm, tasks = ImitationPolicy(model), Alarm(model.calibration), model.manifest.tasks
    named = [policy.task_of(episode.sentences[0]) for episode in episodes]
    trained, fits = set(model.manifest.trained_on), []
    for at, task in enumerate(tasks):
        own = [episode for episode, index in zip(episodes, named, strict=True) if index == at]
        unseen = [episode for episode in own if episode.name not in trained]
        if not (chosen := (unseen or own)[-_MAX_EPISODES_PER_TASK:]):
            continue
        runs = [replay(policy, episode, at) for episode in chosen]
        others = [index for index in range(len(tasks)) if index != at] * len(chosen)
        told_otherwise = [
            replay(policy, episode, other, tasks[other].sentences[0]).error
            for episode, other in zip(chosen, others, strict=False)
        ]
        fits.append(
            TaskFit(
                task,
                bool(unseen),
                float(np.mean([run.error for run in runs])),
                float(np.mean(told_otherwise)) if told_otherwise else None,
                [alarm.scores(run.doubts).max(axis=1, initial=0) for run in runs],
            )
        )
    untaught = [e.sentences[0] for e, task in zip(episodes, named, strict=True) if task is None]
    return Evaluation(fits, alarm.threshold, list(dict.fromkeys(untaught)))
