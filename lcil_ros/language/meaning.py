"""What a sentence asks of the robot. The control node and `lcil understand` both decide here."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from lcil_ros.core import Refusal
from lcil_ros.errors import InputError
from lcil_ros.language import phrasing
from lcil_ros.language.answers import begs_to_stop, is_stop
from lcil_ros.language.entailment import implications
from lcil_ros.language.paraphrase import Paraphrases
from lcil_ros.language.spelling import Speller
from lcil_ros.language.tasks import TaughtTasks
from lcil_ros.language.terms import PARTICLES, Clause, stem, stems
from lcil_ros.language.words import checked_sentence, phrase_of, words

MAX_STEPS = 10
# A taught sentence may itself have this many clauses, as "take it and turn it" has two.
_MAX_CLAUSES = 3
_NEAREST = 3
_UNTAUGHT, _AMBIGUOUS = "this was never taught", "this could mean more than one command"
_NOUN_PHRASE = re.compile(r"\b(?:the|an?|your|to)\b")


@dataclass(frozen=True)
class Order:
    """One step: the index of its task, and the words for it."""

    task: int
    text: str


# No orders at all is a stop.
Decision = list[Order] | Refusal


class Meaning:
    """`tasks` holds each task's taught sentences, the plainest first."""

    def __init__(self, tasks: Sequence[Sequence[str]]) -> None:
        self._tasks, self._taught = tasks, TaughtTasks(tasks)
        said = [word for task in tasks for text in task for word in words(text)]
        self._speller = Speller(said)
        self._forms = {stem(word): word for word in sorted(said, key=len, reverse=True)}
        phrases = [[phrasing.tidy(phrase_of(text)) or text for text in task] for task in tasks]
        self._paraphrases = Paraphrases(phrases)
        self._short_answers = _short_answers(phrases)
        implications([("warm", "up")])

    def decide(self, text: str) -> Decision:
        if is_stop(text):
            return []
        try:
            text = checked_sentence(text)
        except InputError as error:
            return Refusal(str(error))
        if (task := self._taught.verbatim(text)) is not None:
            return [Order(task, text)]
        phrase = " ".join(map(self._speller.mended, phrase_of(text).split()))
        if is_stop(phrase):
            return []
        decision = self._read(phrase)
        # In "turn right now" the word is needed, and in "go home right now" it is not.
        if isinstance(decision, Refusal) and (urgent := re.search(r" right (now|away)\b", phrase)):
            decision = self._read(phrase.replace(urgent[0], ""))
        if isinstance(decision, Refusal) and begs_to_stop(phrase):
            return []
        if isinstance(decision, Refusal):
            reason = decision.reason
            nearest = self._paraphrases.nearest(decision.untaught or phrase)[:_NEAREST]
            named = ", ".join(f"'{self._tasks[task][0]}'" for task in nearest)
            return Refusal(f"{reason}; nearest taught: {named}", decision.untaught)
        return decision

    def _read(self, phrase: str) -> Decision:
        said = [word for word in phrasing.tidy(phrase).split() if word != ","]
        strange = [word for word in said if not self._speller.knows(word)]
        if len(strange) >= max(2, len(said) / 3) or (strange and not "".join(said).isascii()):
            return Refusal("this is not English, and was not taught in these words")
        earlier, phrase = phrasing.corrected(phrase)
        if earlier:
            if len(phrasing.pieces(earlier)) > 1:
                return Refusal("it is unclear how much was taken back; say it all again")
            phrase = self._completed(phrase, earlier)
        wanted, unwanted = phrasing.excluded(phrase)
        # "Not the blue one" only confirms a choice, while "not yet" takes it back.
        contrast = set(stems(unwanted)) - set(stems(wanted)) - PARTICLES - {"1"}
        if contrast and ("the" in unwanted.split() or contrast <= self._forms.keys()):
            phrase = wanted
        if len(found := self._taught.vouched(phrase)) == 1:
            return [Order(found.pop(), phrase)]
        named = self._short_answers.get(tuple(stems(phrase)), set())
        if len(named) == 1 and not (earlier or phrasing.objection(phrase)):
            return [Order(task, self._tasks[task][0]) for task in named]
        refusals = []
        for ordered in phrasing.in_order(phrase):
            if not isinstance(decision := self._sequence(ordered), Refusal):
                return decision
            refusals.append(decision)
        if len(refusals) == 1:
            return refusals[0]
        return Refusal(phrasing.objection(phrase) or "the order of the steps is unclear")

    def _sequence(self, phrase: str) -> Decision:
        """Each clause is a step, unless it takes its neighbours to make a taught command."""
        phrase = re.sub(r"(?: ,)?(?: and| then)+ (?:stop|wait|stay)(?: t?here)?$", "", phrase)
        parts = phrasing.pieces(phrase)
        places = [at for at in range(0, len(parts), 2) if phrasing.tidy(parts[at])]
        if len(places) > MAX_STEPS:
            return Refusal(f"this has more than {MAX_STEPS} steps; give it in parts")

        def clause(first: int, last: int) -> str:
            text = phrasing.tidy(" ".join(parts[places[first] : places[last] + 1]))
            verb, _, rest = text.partition(" ")
            # As in "after turning left".
            if verb.endswith(("ing", "ed")) and verb not in self._forms.values():
                text = f"{self._forms.get(stem(verb), verb)} {rest}".strip()
            return self._completed(text, clause(first - 1, first - 1)) if first else text

        @cache
        def steps(first: int) -> Decision:
            if first == len(places):
                return []
            refusals = []
            for last in range(first, min(first + _MAX_CLAUSES, len(places))):
                if isinstance(order := self._order(clause(first, last)), Refusal):
                    refusals.append(order)
                elif isinstance(rest := steps(last + 1), Refusal):
                    refusals.insert(0, rest)
                else:
                    return [order, *rest]
            return refusals[0]

        if not places:
            return Refusal(phrasing.objection(""))
        for at in range(len(places)):
            if reason := phrasing.objection(clause(at, at)):
                return Refusal(reason)
        decision = steps(0)
        if isinstance(decision, Refusal) and decision.untaught and len(places) > 1:
            # With no step known, it is one new command. Otherwise the unknown step is.
            if all(isinstance(self._order(clause(at, at)), Refusal) for at in range(len(places))):
                return Refusal(_UNTAUGHT, phrase.replace(" ,", ","))
            return Refusal(f"'{decision.untaught}' was never taught", decision.untaught)
        return decision

    def _order(self, clause: str) -> Order | Refusal:
        found = self._tasks_of(clause)
        if len(found) == 1:
            return Order(found.pop(), clause)
        return Refusal(_AMBIGUOUS) if found else Refusal(_UNTAUGHT, clause)

    def _tasks_of(self, clause: str) -> set[int]:
        if found := self._taught.vouched(clause):
            return found
        english = all(map(self._speller.knows, clause.split()))
        return self._paraphrases.tasks_of(clause) if english else set()

    def _completed(self, fragment: str, before: str) -> str:
        """After "go to the red box", "the blue one" is "go to the blue box"."""
        said = before.split()
        fragment = re.sub(r"(?<=^the )(\w+) one$", lambda found: f"{found[1]} {said[-1]}", fragment)
        if (start := _NOUN_PHRASE.match(fragment)) and start[0] in said:
            return " ".join([*said[: said.index(start[0])], fragment])
        if self._taught.vouched(fragment):
            return fragment
        wholes = (" ".join([*said[:kept], fragment]) for kept in range(len(said), 0, -1))
        return next(filter(self._taught.vouched, wholes), fragment)


def _short_answers(tasks: list[list[str]]) -> dict[tuple[str, ...], set[int]]:
    """The tasks that "the red box" or "left" may stand for.

    Only a verb of going goes without saying, or one that is followed by a mere direction.
    """
    named: dict[tuple[str, ...], set[int]] = defaultdict(set)
    plain = set()
    for task, phrases in enumerate(tasks):
        for verb, *rest in filter(None, (stems(Clause.of(phrase).plain) for phrase in phrases)):
            while len(rest) > 1 and rest[0] in PARTICLES:
                del rest[0]
            named[tuple(rest)].add(task)
            if verb == "go" or rest in (["left"], ["right"], ["back"], ["forward"], ["backward"]):
                plain.add(tuple(rest))
    return {rest: own for rest, own in named.items() if rest and rest in plain}
