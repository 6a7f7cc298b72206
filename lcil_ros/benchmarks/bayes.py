"""Our Bayesian layers beside bayesian-torch's, as the yard's action module."""

import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lcil_ros.benchmarks.peer import peer
from lcil_ros.benchmarks.step import few_takes
from lcil_ros.benchmarks.yard import use_one_core
from lcil_ros.core import Array
from lcil_ros.policies.bayesian import Perceptron
from lcil_ros.policies.engine import DRAWS, exported
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.policies.model import load_model
from lcil_ros.policies.network import HIDDEN
from lcil_ros.training.descent import descend
from lcil_ros.training.loss import KL_WEIGHT
from lcil_ros.training.trainer import BATCH

_TAKES, _UNSEEN_TAKES = 60, 12
_STEPS, _RATES = (70, 100, 140, 200, 280, 400, 560, 800), (4e-3, 1.2e-2)
# Good enough is within this factor of the held-out error that both reach in the longest training.
_SLACK = 1.05


class _Module(nn.Module):
    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.head = Perceptron(widths, bayesian=True)

    def hidden_weights(self) -> list[Tensor]:
        return [layer.mean for layer in self.head.stages[:-1]]

    def forward(self, inputs: Tensor) -> list[Tensor]:
        outputs = self.head(inputs, self.drawn)
        return [outputs.mean(0), outputs.std(0)]


def measure(seed: int) -> dict[str, float]:
    """Each side's time is that of its shortest training, at any rate, that is good enough."""
    use_one_core()
    data = _rows(seed)
    widths = [data["inputs"].shape[1], HIDDEN, HIDDEN, data["wanted"].shape[1]]
    kl_weight = KL_WEIGHT / len(data["inputs"])
    ours = partial(_trained, data, widths, kl_weight)
    with tempfile.TemporaryDirectory() as scratch, peer("bayesian_torch_peer") as call:
        np.savez(path := Path(scratch, "rows.npz"), allow_pickle=False, **data)
        call("load", str(path), widths)

        def theirs(steps: int, rate: float) -> list[float]:
            return list(call("train", steps, BATCH, rate, kl_weight))

        enough = _SLACK * max(_best(side, _STEPS[-1])[1] for side in (ours, theirs))
        (ours_s, error, step_ms), (peer_s, peer_error) = (
            next(found for steps in _STEPS if (found := _best(side, steps))[1] <= enough)
            for side in (ours, theirs)
        )
        peer_ms = call("step_ms", DRAWS)
    return {
        "bayes_train_ratio": peer_s / ours_s,
        "bayes_step_ratio": peer_ms / step_ms,
        "bayes_train_s": ours_s,
        "bayes_error": error,
        "bayes_step_ms": step_ms,
        "bayes_peer_train_s": peer_s,
        "bayes_peer_error": peer_error,
        "bayes_peer_step_ms": peer_ms,
    }


def _best(side: Callable[[int, float], list[float]], steps: int) -> list[float]:
    return min((side(steps, rate) for rate in _RATES), key=lambda found: found[1])


def _rows(seed: int) -> dict[str, Array]:
    policy, given = ImitationPolicy(model := load_model("yard")), list[Array]()
    model.network.head.register_forward_pre_hook(lambda _, inputs: given.append(inputs[0].numpy()))
    takes = few_takes(seed, _TAKES)[1]
    for take in takes:
        policy.start(policy.instruction(take.sentences[0], policy.task_of(take.sentences[0]) or 0))
        policy.predict_all(list(take.frames()))
    wanted = [model.manifest.preprocessor.action.apply(take.actions) for take in takes]
    return {
        f"{kind}{name}": np.concatenate(rows[part])
        for kind, part in (("", slice(_UNSEEN_TAKES, None)), ("unseen_", slice(_UNSEEN_TAKES)))
        for name, rows in (("inputs", given), ("wanted", wanted))
    }


def _trained(
    data: dict[str, Array], widths: list[int], kl_weight: float, steps: int, rate: float
) -> list[float]:
    """The seconds, the held-out error, and the milliseconds of one step with every draw."""
    torch.manual_seed(0)
    module, (inputs, wanted) = (
        _Module(widths),
        (torch.tensor(data[k]) for k in ("inputs", "wanted")),
    )

    def loss() -> Tensor:
        rows = torch.randint(len(inputs), (BATCH,))
        error = functional.smooth_l1_loss(module.head(inputs[rows]), wanted[rows], beta=0.2)
        return error + kl_weight * module.head.kl()

    started = time.perf_counter()
    descend(module, loss, steps, rate, None)
    seconds, module.drawn = time.perf_counter() - started, module.head.draw(DRAWS)
    run, misses, times = exported(module, [data["inputs"][:1]]), [], []
    for row, action in zip(data["unseen_inputs"], data["unseen_wanted"], strict=True):
        started = time.perf_counter()
        mean = run([row[None]])[0]
        times.append(time.perf_counter() - started)
        misses.append(mean - action)
    return [seconds, float(np.abs(misses).mean()), 1000 * statistics.median(times)]
