"""The taught tasks, and the wordings of them that the teacher's own sentences vouch for."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations

from lcil_ros.language.phrasing import tidy
from lcil_ros.language.words import phrase_of, words

_MAX_PHRASE_WORDS = 3
_MAX_SWAPS = 2

Words = tuple[str, ...]


def key_words(text: str) -> Words:
    """Without courtesy and articles. A final "a" is a name, as in "go to dock A"."""
    said = words(tidy(phrase_of(text)))
    kept = [word for word in said[:-1] if word not in ("a", "an", "the")]
    return (*kept, *said[-1:]) or tuple(words(text))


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


def with_wordings(known: Sequence[Sequence[str]], wordings: Mapping[str, str]) -> list[list[str]]:
    """Each command's sentences, and then the explained wordings that stand for one of them."""
    taught = TaughtTasks(known)
    fresh = {new: old for new, old in wordings.items() if taught.verbatim(new) is None}
    return [[*own, *(new for new, old in fresh.items() if old in own)] for own in known]


class TaughtTasks:
    """Learns which phrases mean the same from wordings of one task that differ only in them.

    Taught "go to the red box", "approach the red box" and "go to the red crate", it also takes
    "approach the red crate". A swap that two tasks show holds for every task.
    """

    def __init__(self, tasks: Sequence[Sequence[str]]) -> None:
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

    def verbatim(self, text: str) -> int | None:
        """The index of the task that has these very words."""
        return self._verbatim.get(tuple(words(text)))

    def match(self, text: str) -> int | None:
        """The index of the one task that `text` is known to name."""
        found = self.vouched(text)
        return found.pop() if len(found) == 1 else None

    def vouched(self, text: str) -> set[int]:
        """The tasks that the fewest swaps lead to."""
        if (task := self.verbatim(text)) is not None:
            return {task}
        # Each rewording, with the tasks that its swaps tie it to.
        reached: set[tuple[Words, frozenset[int]]] = {(key_words(text), frozenset())}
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
