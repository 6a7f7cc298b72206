"""The experiments of Thakur et al. (2019): how few requests give the return of always asking?

The first of ten contexts is shown. Each later one gets one watched episode, and a request in it
brings ten demonstrations and a fine-tuning. The score is the return, summed over all ten contexts.
"""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure

from lcil_ros.benchmarks.bodies import demonstrate, robot_of, roll_out
from lcil_ros.benchmarks.pendulum import measure_pendulum
from lcil_ros.control.asking import Alarm, AskingSettings
from lcil_ros.episodes.episode import Episode
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.policies.model import Model
from lcil_ros.progress import tell
from lcil_ros.training.finetune import FineTuning, rehearsed
from lcil_ros.training.trainer import Recipe, train
from lcil_ros.worlds.contexts.bodies import FAMILIES, make_body
from lcil_ros.worlds.contexts.demonstrators import load_demonstrators

ORDERS, DEMONSTRATIONS, TRIALS = 5, 10, 3
PLOT = Path("contexts.svg")
SETTINGS = {
    f"c={c:g} m={m}": AskingSettings(c=c, m=m) for c, m in product([0.5, 1.0, 1.25], [10, 50])
}
DEFAULT = "c=1 m=10"
# A take with less than this share of the usual return is a fall, and is shown again.
_FALLEN = 0.7

Shown = tuple[int, ...]
# For each way to ask: its requests, and its summed return.
Results = dict[str, tuple[float, float]]


class Course:
    """One family's models, by the contexts that they were shown in turn."""

    def __init__(self, family: str, seed: int) -> None:
        self.worlds = [make_body(family, at) for at in range(len(FAMILIES[family].contexts))]
        self._demonstrators, self._seed = load_demonstrators(family), seed
        self._first_seed = 10**6 * (1 + seed)
        self.lessons, self.model = cache(self._lessons), cache(self._model)
        self.summed_return = cache(self._summed_return)

    def asked_in(self, order: Shown, settings: AskingSettings) -> Shown:
        shown = order[:1]
        for context in order[1:]:
            model = self.model(shown)
            watched = (ImitationPolicy(model), Alarm(model.calibration, settings))
            if roll_out(self.worlds[context], *watched, self._first_seed - 1 - context).asked:
                shown += (context,)
        return shown

    def trained_at_once(self, shown: Shown) -> Model:
        episodes = [episode for context in shown for episode in self.lessons(context)[0]]
        return train(robot_of(self.worlds[0]), episodes, Recipe("bayes", self._seed, device="cpu"))

    def earns(self, model: Model) -> float:
        policy, seeds = (
            ImitationPolicy(model),
            range(self._first_seed // 2, self._first_seed // 2 + TRIALS),
        )
        runs = [roll_out(world, policy, None, seed) for world in self.worlds for seed in seeds]
        return sum(run.earned for run in runs) / TRIALS

    def _summed_return(self, shown: Shown) -> float:
        return self.earns(self.model(shown))

    def _lessons(self, context: int) -> tuple[list[Episode], float]:
        """The kept takes, and the mean return of all takes."""
        first, teaching = (
            self._first_seed + 1000 * context,
            (self.worlds[context], self._demonstrators[context]),
        )
        takes = [demonstrate(*teaching, first + at) for at in range(DEMONSTRATIONS)]
        enough = _FALLEN * np.median([earned for _, earned in takes])
        while len(kept := [take for take, earned in takes if earned >= enough]) < DEMONSTRATIONS:
            takes.append(demonstrate(*teaching, first + len(takes)))
        return kept, float(np.mean([earned for _, earned in takes]))

    def _model(self, shown: Shown) -> Model:
        if len(shown) == 1:
            return self.trained_at_once(shown)
        before = self.model(shown[:-1])
        met = {one.name: one for context in shown[:-1] for one in self.lessons(context)[0]}
        old = [met[name] for name in rehearsed(before.manifest)]
        tuning = FineTuning(before, old, self.lessons(shown[-1])[0])
        tuned = tuning.run()
        return before if tuning.objection(tuned) else tuned


def measure(seed: int) -> dict[str, float]:
    jobs = list(product(FAMILIES, range(seed * ORDERS, (seed + 1) * ORDERS)))
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        ended = list(pool.map(one_order, *zip(*jobs, strict=True)))
    figures, curves = measure_pendulum(seed), dict[str, Results]()
    for at, family in enumerate(FAMILIES):
        orders = ended[at * ORDERS : (at + 1) * ORDERS]
        means = {way: np.mean([order[way] for order in orders], axis=0) for way in orders[0]}
        # Always asking gets whichever is better for it: one training, or nine fine-tunings.
        best = max(means["always"][1], means.pop("always at once")[1])
        figures[f"{family}_demonstrator_return"] = means.pop("demonstrators")[1]
        figures[f"{family}_always_return"] = means["always"][1] = best
        curves[family] = {way: (asks, earned / best) for way, (asks, earned) in means.items()}
        for way, prefix in [(DEFAULT, ""), *((w, f"{w}_") for w in ("never", "paper", "random"))]:
            requests, ratio = curves[family][way]
            figures[f"{family}_{prefix}requests"] = requests
            figures[f"{family}_{prefix}return_ratio"] = ratio
    _plot(curves)
    return figures


def one_order(family: str, seed: int) -> Results:
    torch.set_num_threads(1)
    course, rng = Course(family, seed), np.random.default_rng(seed)
    order = tuple(rng.permutation(len(course.worlds)).tolist())
    ways = {way: course.asked_in(order, settings) for way, settings in SETTINGS.items()}
    lucky = sorted(rng.choice(range(1, len(order)), len(ways[DEFAULT]) - 1, replace=False))
    ways |= {
        "paper": course.asked_in(order, AskingSettings(rule="paper")),
        "random": tuple(order[at] for at in [0, *lucky]),
        "never": order[:1],
        "always": order,
    }
    results: Results = {
        way: (len(shown), course.summed_return(shown)) for way, shown in ways.items()
    }
    results["always at once"] = (len(order), course.earns(course.trained_at_once(order)))
    results["demonstrators"] = (0, sum(course.lessons(context)[1] for context in order))
    tell(f"{family} {order}: " + "; ".join(f"{w}: {n:g}, {r:.0f}" for w, (n, r) in results.items()))
    return results


def _plot(curves: dict[str, Results]) -> None:
    figure = Figure((9, 3.6), layout="constrained")
    for axes, (family, ways) in zip(figure.subplots(1, len(curves)), curves.items(), strict=True):
        for way, point in ways.items():
            axes.plot(*point, "o" if way in SETTINGS else "x", label=way)
        axes.set(title=family, xlabel="requests", ylabel="return over that of always asking")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    figure.savefig(PLOT, metadata={"Date": None, "Creator": None})
    tell(f"The plot is {PLOT}")
