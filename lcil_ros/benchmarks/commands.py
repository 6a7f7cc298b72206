"""Does the robot take what it was taught in other words, and nothing else?"""

import time
from dataclasses import dataclass
from itertools import islice, product

import numpy as np
import torch

from lcil_ros.benchmarks.report import outside_data
from lcil_ros.core import Refusal
from lcil_ros.language.meaning import Meaning
from lcil_ros.language.tables import by_task, read_phrases, read_table
from lcil_ros.progress import tell

MANY = 500


@dataclass(frozen=True)
class Verdict:
    """Each of `expected` and `found` is tasks joined by ">", "stop" or "refuse"."""

    expected: str
    found: str
    seconds: float

    @property
    def wrong_motion(self) -> bool:
        return self.found not in (self.expected, "stop", "refuse")


def outcome(meaning: Meaning, names: list[str], text: str) -> str:
    if isinstance(decision := meaning.decide(text), Refusal):
        return "refuse"
    return ">".join(names[order.task] for order in decision) or "stop"


def judge(tasks: dict[str, list[str]], cases: list[list[str]]) -> list[Verdict]:
    """`cases` holds what is expected, and the sentence."""
    meaning, verdicts = Meaning(list(tasks.values())), []
    for expected, text in cases:
        started = time.perf_counter()
        found = outcome(meaning, list(tasks), text)
        verdicts.append(Verdict(expected, found, time.perf_counter() - started))
        if found != expected:
            tell(f"'{text}': {found}, not {expected}")
    return verdicts


def accuracy(verdicts: list[Verdict]) -> float:
    """Of the sentences that should be taken."""
    return float(np.mean([v.found == v.expected for v in verdicts if v.expected != "refuse"]))


def measure(seed: int) -> dict[str, float]:
    torch.set_num_threads(1)
    folder = outside_data("sentences")
    small, heard = (
        read_phrases(folder / "taught.tsv"),
        read_table(folder / "heard.tsv", "expect", "sentence"),
    )
    calvin = read_table(folder / "calvin.tsv", "split", "task", "sentence")
    taught, tested = ([row[1:] for row in calvin if row[0] == split] for split in ("train", "test"))
    huric = [["refuse", text] for (text,) in read_table(folder / "huric.tsv", "sentence")]
    sets = {
        "heard": judge(small, heard),
        "calvin": judge(by_task(taught), tested),
        "huric": judge(small, huric),
        "huric_calvin": judge(by_task(taught), huric),
    }
    many = [*taught, *([task, text] for task, own in small.items() for text in own)]
    errands = product(["carry", "scan", "weigh", "label", "wrap"], ["parcel", "tray"], range(1, 99))
    many += [[text := "{} {} {}".format(*one), text] for one in islice(errands, MANY - len(many))]
    crowded = judge(by_task(many), [*heard, *tested, *huric])
    every = [verdict for verdicts in sets.values() for verdict in verdicts]
    accuracies = {f"{name}_accuracy": accuracy(sets[name]) for name in ("heard", "calvin")}
    p50, p95 = np.max([_milliseconds(every), _milliseconds(crowded)], axis=0)
    return {
        "accuracy": min(accuracies.values()),
        **accuracies,
        "wrong_motion": float(np.mean([verdict.wrong_motion for verdict in every])),
        **{f"{name}_wrong_motions": sum(v.wrong_motion for v in own) for name, own in sets.items()},
        "sentences": len(every),
        "decide_p50_ms": p50,
        "decide_p95_ms": p95,
        "decide_500_p50_ms": _milliseconds(crowded)[0],
    }


def _milliseconds(verdicts: list[Verdict]) -> list[float]:
    return list(np.percentile([1000 * verdict.seconds for verdict in verdicts], [50, 95]))
