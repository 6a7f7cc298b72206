"""Which task a single clause rewords, if any.

Similarity only finds candidates. One is taken if the clause and a taught sentence imply each other,
and only if no word speaks against it: the inference model alone takes "dock" for "dock A".
"""

from collections import defaultdict
from collections.abc import Sequence

from lcil_ros.language.entailment import implications
from lcil_ros.language.pretrained import TEXT_ENCODER
from lcil_ros.language.terms import PARTICLES, TELLING, Clause
from lcil_ros.language.word_vectors import sentence_vectors

# Log odds. What was heard must imply what was taught. The way back may be weaker, since a
# rewording is often a little more exact; not so if it only adds words.
IMPLIES, IS_IMPLIED = 2.0, 0.0
_MIN_SIMILARITY = 0.35
# A clause of only a task's own words needs no judge if it is this near to one of its sentences.
_RECOMBINED = 0.6
_MAX_NEW_WORDS = 2
_JUDGED_TASKS, _JUDGED_SENTENCES = 2, 2
_SEARCHED_SENTENCES = 40


class Paraphrases:
    """`tasks` holds each task's tidy phrases."""

    def __init__(self, tasks: Sequence[Sequence[str]]) -> None:
        self._taught = [(at, Clause.of(one)) for at, task in enumerate(tasks) for one in task]
        self._vectors = sentence_vectors(TEXT_ENCODER, [clause.plain for _, clause in self._taught])
        self._words: dict[int, set[str]] = defaultdict(set)
        # For a sentence with one word left out: the words that fill the gap, and their tasks.
        gaps: dict[frozenset[str], set[tuple[int, str]]] = defaultdict(set)
        for task, clause in self._taught:
            self._words[task] |= clause.terms | clause.said
            gaps[clause.said].add((task, ""))
            for term in clause.said:
                gaps[clause.said - {term}].add((task, term))
        # The words that alone make a task's sentence another task's, and the words they replace.
        self._rivals: dict[int, set[str]] = defaultdict(set)
        self._marks: dict[int, set[str]] = defaultdict(set)
        for shared, fillers in gaps.items():
            for task, term in fillers if shared - PARTICLES else ():
                if others := {word for other, word in fillers if other != task}:
                    self._rivals[task] |= others - self._words[task]
                    self._marks[task].add(term)

    def nearest(self, phrase: str) -> list[int]:
        """Every task, the most alike first."""
        return list(dict.fromkeys(task for task, *_ in self._ranked(Clause.of(phrase))))

    def tasks_of(self, phrase: str) -> set[int]:
        """The tasks that the clause may mean. More than one makes it ambiguous."""
        heard = Clause.of(phrase)
        fitting = [
            (task, taught)
            for task, taught, similarity in self._ranked(heard)[:_SEARCHED_SENTENCES]
            if similarity > _MIN_SIMILARITY and self._may_mean(heard, task, taught)
        ]
        if same := {task for task, taught in fitting if taught.terms == heard.terms}:
            return same
        judged = [pair for pair in fitting if not self._drops_a_mark(heard, *pair)]
        recombined = {
            task
            for task, taught in judged
            if heard.terms <= self._words[task]
            and len(heard.terms) >= len(taught.terms)
            and _overlap(heard, taught) >= _RECOMBINED
        }
        if len(recombined) == 1:
            return recombined
        holding = {task for task, taught in fitting if heard.terms <= taught.terms | taught.said}
        found = _implied(heard, judged)
        return found | holding if len(found | holding) > 1 and not found & holding else found

    def _ranked(self, heard: Clause) -> list[tuple[int, Clause, float]]:
        similarities = (self._vectors @ sentence_vectors(TEXT_ENCODER, [heard.plain])[0]).tolist()
        rows = [(*pair, alike) for pair, alike in zip(self._taught, similarities, strict=True)]
        return sorted(rows, key=lambda row: -row[2] - _overlap(heard, row[1]))

    def _may_mean(self, heard: Clause, task: int, taught: Clause) -> bool:
        new = (heard.terms | heard.said - {"into"}) - self._words[task]
        return not (
            new & self._rivals[task]
            or (new & TELLING) - ({"into"} if "in" in taught.terms else set())
            or len(heard.terms - self._words[task] - PARTICLES) > _MAX_NEW_WORDS
            or heard.names - taught.names
            or heard.swaps_roles_with(taught)
        )

    def _drops_a_mark(self, heard: Clause, task: int, taught: Clause) -> bool:
        """Whether it leaves out what tells this task from another, with nothing in its place."""
        dropped = taught.terms - heard.terms
        replaced = heard.terms - taught.terms
        return bool(taught.names & dropped or (dropped & self._marks[task] and not replaced))


def _implied(heard: Clause, candidates: list[tuple[int, Clause]]) -> set[int]:
    """The tasks that mean the same, and of those the ones with the most words alike."""
    wordings: dict[int, list[Clause]] = defaultdict(list)
    for task, taught in candidates:
        wordings[task].append(taught)
    best, found = 0.0, set[int]()
    for task, own in list(wordings.items())[:_JUDGED_TASKS]:
        overlap = _overlap(heard, own[0])
        if (not found or overlap >= best) and _lies_between(heard, own):
            best, found = overlap, {task, *(found if overlap == best else ())}
    return found


def _lies_between(heard: Clause, own: list[Clause]) -> bool:
    """Whether it implies one wording of a task, and is implied by that one or another."""
    general = min(own, key=lambda taught: len(taught.terms - heard.terms))
    judged = list(dict.fromkeys([*own[:_JUDGED_SENTENCES], general]))
    if max(implications([(heard.plain, taught.plain) for taught in judged])) < IMPLIES:
        return False
    for taught in judged:
        adds = heard.terms - taught.terms - PARTICLES and not taught.terms - heard.terms - PARTICLES
        if implications([(taught.plain, heard.plain)])[0] > (IMPLIES if adds else IS_IMPLIED):
            return True
    return False


def _overlap(one: Clause, other: Clause) -> float:
    pairs = (one.terms, other.terms), (one.said, other.said)
    return max(len(ours & theirs) / max(len(ours | theirs), 1) for ours, theirs in pairs)
