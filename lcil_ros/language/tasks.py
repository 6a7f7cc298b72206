"""Which taught task a sentence names, if any.

Similarity cannot decide this: "do not go to the red box" is closer to "go to the red box" than
most paraphrases are. So a new wording is taken only if the teacher's own wordings vouch for it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import permutations

from lcil_ros.language.words import words

_COURTESY = frozenset({
    "a", "an", "the", "please", "kindly", "now", "just", "robot", "hey", "ok", "okay", "um", "uh",
    "could", "would", "can", "will", "you",
})  # fmt: skip
_MAX_PHRASE_WORDS = 3
_MAX_SWAPS = 2

Words = tuple[str, ...]


def key_words(text: str) -> Words:
    """The words that carry meaning. A final "a" is a name, as in "go to dock A"."""
    said = words(text)
    last = len(said) - 1
    kept = [w for at, w in enumerate(said) if w not in _COURTESY or (w, at) == ("a", last)]
    return tuple(kept or said)


def group_into_tasks(labels: Sequence[Sequence[str]]) -> tuple[list[list[str]], list[int]]:
    """Episodes that share a sentence show the same task.

    Takes each episode's sentences. Returns each task's sentences and each episode's task.
    """
    groups: list[dict[Words, str]] = []
    for sentences in labels:
        own = {tuple(words(sentence)): sentence for sentence in sentences}
        linked = [group for group in groups if group.keys() & own.keys()]
        if not linked:
            groups.append(own)
            continue
        for other in [*linked[1:], own]:
            linked[0].update(other | linked[0])
        groups = [group for group in groups if not any(group is gone for gone in linked[1:])]
    task_of = {key: task for task, group in enumerate(groups) for key in group}
    return (
        [list(group.values()) for group in groups],
        [task_of[tuple(words(sentences[0]))] for sentences in labels],
    )


class TaughtTasks:
    """Learns which phrases mean the same from wordings of one task that differ only in them.

    Taught "go to the red box", "approach the red box" and "go to the red crate", it also takes
    "approach the red crate". A swap that two tasks show holds for every task.
    """

    def __init__(self, tasks: Sequence[Sequence[str]]) -> None:
        self._sentences = [sentence for task in tasks for sentence in task]
        self._verbatim = {tuple(words(s)): at for at, task in enumerate(tasks) for s in task}
        self._tasks_of: dict[Words, set[int]] = defaultdict(set)
        gaps: dict[tuple[int, Words, Words], set[Words]] = defaultdict(set)
        for task, sentences in enumerate(tasks):
            for wording in map(key_words, sentences):
                self._tasks_of[wording].add(task)
                for before, phrase, after in _phrases(wording):
                    gaps[task, before, after].add(phrase)
        self._swaps: dict[Words, dict[Words, set[int]]] = defaultdict(dict)
        for (task, _, _), phrases in gaps.items():
            for one, other in permutations(phrases, 2):
                self._swaps[one].setdefault(other, set()).add(task)

    def match(self, text: str) -> int | str:
        """The index of the task that `text` names, or the reason why it names none."""
        if (verbatim := self._verbatim.get(tuple(words(text)))) is not None:
            return verbatim
        found = self._reachable_tasks(key_words(text))
        if len(found) == 1:
            return found.pop()
        reason = "this could mean more than one task" if found else "this was never taught"
        (nearest,) = get_close_matches(text.casefold(), self._sentences, n=1, cutoff=0)
        return f"{reason}; the nearest taught command is '{nearest}'"

    def _reachable_tasks(self, heard: Words) -> set[int]:
        """The tasks that the fewest swaps lead to."""
        # Each rewording, with the tasks that its swaps tie it to.
        reached: set[tuple[Words, frozenset[int]]] = {(heard, frozenset())}
        for swaps in range(_MAX_SWAPS + 1):
            if swaps:
                reached = {
                    (before + other + after, ties | shown if len(shown) == 1 else ties)
                    for wording, ties in reached
                    for before, phrase, after in _phrases(wording)
                    for other, shown in self._swaps.get(phrase, {}).items()
                }
            found = {
                t for said, ties in reached for t in self._tasks_of.get(said, ()) if ties <= {t}
            }
            if found:
                break
        return found


def _phrases(wording: Words) -> Iterator[tuple[Words, Words, Words]]:
    """Each short run of words but the whole, with the words before and after it."""
    for length in range(1, min(_MAX_PHRASE_WORDS, len(wording) - 1) + 1):
        for start in range(len(wording) - length + 1):
            yield wording[:start], wording[start : start + length], wording[start + length :]
