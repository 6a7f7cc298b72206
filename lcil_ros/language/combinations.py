"""Commands that can be put together from the parts of taught ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations, takewhile

from lcil_ros.language.words import words

_MAX_PART_WORDS = 3
# The search takes the cube of this.
_MAX_TASKS = 60


@dataclass(frozen=True)
class Combination:
    """From "red box", "blue box" and "red ball", which are its `sources`, follows "blue ball".

    `slots` says where the two parts begin.
    """

    sentence: str
    sources: tuple[int, int, int]
    slots: tuple[int, int]


def combinations(sentences: Sequence[str]) -> Iterator[Combination]:
    """Whether taught or not. `sentences` has one for each task."""
    taught = [words(sentence) for sentence in sentences[:_MAX_TASKS]]
    for base, said in enumerate(taught):
        swaps = [(at, swap) for at, other in enumerate(taught) if (swap := _swap(said, other))]
        for (one, (start, end, part)), (two, (later, stop, rest)) in permutations(swaps, 2):
            if end <= later:
                joined = [*said[:start], *part, *said[end:later], *rest, *said[stop:]]
                yield Combination(" ".join(joined), (base, one, two), (start, later))


def _alike(one: list[str], other: list[str]) -> int:
    """How many words they begin with in common."""
    return len(list(takewhile(bool, map(str.__eq__, one, other))))


def _swap(said: list[str], other: list[str]) -> tuple[int, int, list[str]] | None:
    """Where `said` must change to become `other`, and to what, if that is one short part."""
    start = _alike(said, other)
    shared = _alike(said[start:][::-1], other[start:][::-1])
    end, part = len(said) - shared, other[start : len(other) - shared]
    short = all(0 < length <= _MAX_PART_WORDS for length in (end - start, len(part)))
    return (start, end, part) if short and start + shared else None
