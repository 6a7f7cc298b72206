"""A clause as the words that carry its meaning, in a form in which two can be compared."""

import re
from dataclasses import dataclass
from functools import lru_cache

import snowballstemmer

from lcil_ros.language.entailment import is_way_of_going
from lcil_ros.language.phrasing import DETERMINERS

PARTICLES = frozenset({
    "to", "toward", "into", "onto", "in", "on", "at", "by", "for", "of", "with", "up", "down",
    "over", "off", "out", "along", "back", "inside", "near", "next", "beside", "and", "then",
})  # fmt: skip
# These change where or whether something is done, however alike the rest is.
TELLING = frozenset({
    "from", "away", "past", "behind", "under", "beyond", "between", "through", "around", "but",
    "until", "keep", "left", "right", "into",
})  # fmt: skip
_EMPTY = DETERMINERS | {",", "it", "yourself", "there", "number"}
_NUMBERS = [
    "zero", "one first", "two second", "three third", "four fourth", "five fifth", "six sixth",
    "seven seventh", "eight eighth", "nine ninth", "ten tenth", "eleven eleventh", "twelve twelfth",
]  # fmt: skip
_DIGITS = {word: str(number) for number, names in enumerate(_NUMBERS) for word in names.split()}
_GOING = re.compile(
    r"(?:(\w+)(?: (?:on|over|up|off|back|straight|your way|yourself))*|off) (?:to|towards?)(?= )"
    r"|(?:go|come|get|head) into(?= )"
)
_HEADING = re.compile(r"(\w+)(?: straight)? (\w+wards?|ahead|straight)")


@dataclass(frozen=True)
class Clause:
    """`said` holds the stems as they were said. `plain` and `terms` have "go to" for "drive to"."""

    plain: str
    terms: frozenset[str]
    said: frozenset[str]

    @staticmethod
    def of(phrase: str) -> "Clause":
        plain = phrase
        if (going := _GOING.match(phrase)) and (not going[1] or is_way_of_going(going[1])):
            plain = "go to" + phrase[going.end() :]
        elif (heading := _HEADING.fullmatch(phrase)) and is_way_of_going(heading[1]):
            plain = f"go {heading[2]}"
        return Clause(plain, frozenset(stems(plain)), frozenset(stems(phrase)))

    @property
    def names(self) -> set[str]:
        """Numbers and letters, as in "aisle 3" and "dock B"."""
        return {term for term in self.terms if len(term) == 1 or re.search(r"\d", term)}

    def swaps_roles_with(self, other: "Clause") -> bool:
        """As "put the cup on the plate" does with "put the plate on the cup"."""
        ours, theirs = _roles(self.plain), _roles(other.plain)
        moves = {(ours[term], theirs[term]) for term in ours.keys() & theirs.keys()}
        return any(one != two and (two, one) in moves for one, two in moves)


def stems(phrase: str) -> list[str]:
    """Without articles. An "a" that no noun follows is a name."""
    said = phrase.split()
    following = [*said[1:], ","]
    return [
        stem(word)
        for word, after in zip(said, following, strict=False)
        if word not in _EMPTY
        or (word == "a" and after in (",", "and", "then", "to", "after", "before"))
    ]


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    if word in PARTICLES | TELLING:
        return word
    return _DIGITS.get(word) or str(snowballstemmer.stemmer("english").stemWord(word))


def _roles(phrase: str) -> dict[str, str]:
    """For each stem after the verb that is said once, the preposition before it, if any."""
    terms, role, roles = stems(phrase)[1:], "", {}
    for at, term in enumerate(terms):
        if term in PARTICLES | TELLING - {"left", "right"}:
            # A particle straight after the verb, as in "pick up", governs nothing.
            role = term.removesuffix("to") or term if at else ""
        elif terms.count(term) == 1:
            roles[term] = role
    return roles
