"""The English around a command: courtesy, corrections, sequences, and what is no command at all.

Only words of grammar are listed here, never a thing or an action. A phrase is lower-case words
and commas, with one space between each.
"""

import re
from collections.abc import Iterator

DETERMINERS = frozenset({"the", "a", "an", "some", "your", "that", "this", "those", "these"})
NEGATIONS = frozenset({
    "not", "no", "never", "dont", "cannot", "cant", "wont", "neither", "nor", "without", "except",
    "nothing", "nowhere",
})  # fmt: skip
_PREPOSITION = "to|towards?|into|onto|in|on|at|by|from|for|of|with"
_FILLER = r"u+[hm]+|e+r+m*|a+h+|h+m+|mm+|oh|you know|, like ,"
_COURTESY = (
    r"(?:pretty )?please|pl[sz]|kindly|(?:many )?thanks(?: a lot)?|thank you(?: very much)?|cheers"
    r"|for (?:me|us)|now|just|immediately|at once|if you (?:can|could|would|like|don't mind)"
    r"|when you(?: can| are ready|'re ready)|, (?:will|would|could|can) you$|, robot$|, ok(?:ay)?$"
)
_LEAD_IN = (
    r",|hey|hi|ok|okay|so|well|alright|all right|yes|yeah|robot|and|also|first(?:ly| of all)?"
    r"|(?:can|could|would|will|may) you(?: mind| possibly| be able to| be so kind as to)?"
    r"|do you (?:mind|think you c(?:an|ould))|why don't you|how about|excuse me"
    r"|(?:i|we)(?: want| need| would like|'d like) you to|let ?'?s|let us|(?:it's |it is )?time to"
    r"|you (?:should|must|need to|have to|can|may)|go ahead and|go and|try (?:to|and)|be sure to"
)
_CORRECTION = (
    r"no (?:, )?(?:wait|sorry|actually)|(?:wait|actually|sorry) (?:, )?no"
    r"|, (?:no|wait|sorry|rather|oops) ,|, no(?= the | to )"
    r"|i meant?|actually|(?:scratch|forget|cancel|make) that|or rather|on second thoughts?"
    r"|never mind|^(?:no|wait|sorry) ,"
)
_LINK = r"and|then|next(?! to)|after that|afterwards?|finally|lastly|followed by|,"
_SUBJECT = r"(?:you(?:'ve|'re| have| are)?(?: done| finished)? )?"
_ASKS = re.compile(
    r"(?:who|whose|what|when|where|why|how|which|is|are|was|were|am|does|did|has|had|shall|should"
    r"|(?:do|have|can|could|will|would|may) (?:i|you|we|they|he|she|it))\b"
)
_TELLS = re.compile(
    r"^(?:i|you|he|she|it|we|they|there|that|this|my|our|his|her|their|hello|goodbye|bye|good|nice"
    r"|great|sorry)\b|\b(?:is|are|was|were|has|had|did|will|would|should)\b"
)


def tidy(phrase: str) -> str:
    """Without fillers, stutters and courtesy."""
    phrase = _without(f"{_FILLER}|{_COURTESY}", phrase)
    phrase = re.sub(rf"\b(the|{_PREPOSITION})(?: ,)*(?: \1\b(?: ,)*)+", r"\1", phrase)
    phrase = re.sub(r"\b(the|to)(?: ,)+", r"\1", phrase)
    # "the box that is red" is "the red box".
    phrase = re.sub(r"\bthe (\w+) (?:that|which)(?: is|'s) (\w+)(?= ,|$)", r"the \2 \1", phrase)
    phrase = re.sub(r"(?<=\w) (?:that|which)(?: is|'s| are)\b", "", phrase)
    phrase = re.sub(rf"^(?:(?:{_LEAD_IN})(?: |$))+", "", phrase)
    return re.sub(r"(?: ?(?:,|\binstead))+$", "", phrase)


def corrected(phrase: str) -> tuple[str, str]:
    """What was taken back, if anything, and what stands."""
    *earlier, last = re.split(_whole(_CORRECTION), phrase)
    return next((part for part in map(tidy, reversed(earlier)) if part), ""), tidy(last)


def excluded(phrase: str) -> tuple[str, str]:
    """Splits "the red one, not the blue one" into what is wanted and what is not."""
    link = r"(?:, |and |but )*(?:not|instead of|rather than)"
    found = re.fullmatch(rf"(.+?) {link} ((?:(?:{_PREPOSITION}) )?the [^,]+|[^, ]+)", phrase)
    return (found[1], found[2]) if found else (phrase, "")


def pieces(phrase: str) -> list[str]:
    """Clauses at the even places, and the words that link them at the odd ones."""
    link = _whole(f"(?:{_LINK})(?: (?:{_LINK}))*")
    return [piece.strip() for piece in re.split(f"({link})", phrase)]


def has_clauses(phrase: str) -> bool:
    return len(list(filter(None, pieces(tidy(phrase))[::2]))) > 1


def in_order(phrase: str) -> Iterator[str]:
    """Rewrites "B after A" and "before B, A" as "A then B". A missing comma gives several."""
    word = r"after(?! that)|once|when|before(?! that)"
    if found := re.fullmatch(rf"(.+ (?:then|and) )?({word}) {_SUBJECT}(.+)", phrase):
        lead, link, rest = found[1] or "", found[2], found[3]
        for gap in re.finditer(" , " if rest.count(",") == 1 else " ", rest):
            one, other = rest[: gap.start()], tidy(rest[gap.end() :])
            if "," not in other and (link != "before" or len(pieces(other)) == 1):
                yield lead + (f"{other} then {one}" if link == "before" else f"{one} then {other}")
    elif found := re.fullmatch(rf"(.+?)(?: ,)? ({word}) {_SUBJECT}(.+)", phrase):
        one, link, other = found.groups()
        if link == "before":
            yield f"{one} then {other}"
        # In "A then B after C", nothing says whether C comes before A.
        elif " then " not in one and "," not in one:
            yield f"{other} then {one}"
    else:
        yield from filter(None, [_first_put_first(phrase)])


def _first_put_first(phrase: str) -> str:
    """Makes "B then A" of "A, but first B" and "A, B first". It is "" where that is unclear."""
    parts = pieces(re.sub(r" but(?: before that)?(?: (first) ,)?", r" , \1", phrase))
    clauses = [clause for clause in parts[::2] if clause]
    marked = [bool(re.search(r"^first\b|(?<!the) first$", clause)) for clause in clauses]
    if " but before that" in phrase and len(clauses) == 2:
        marked[1] = True
    plain = [re.sub(r"^first\b|(?<!the) first$", "", clause).strip() for clause in clauses]
    if marked == [False, True] and plain[1] and "then" not in parts[1]:
        return f"{plain[1]} then {plain[0]}"
    if any(marked[1:]):
        return ""
    return phrase.replace(clauses[0], plain[0], 1) if any(marked) else phrase


def objection(phrase: str) -> str:
    """Why a tidy phrase is no command, or "" if it may be one."""
    if any(word in NEGATIONS or word.endswith("n't") for word in phrase.split()):
        return "this says what not to do"
    if _ASKS.match(phrase):
        return "this is a question, not a command"
    if not phrase or _TELLS.search(phrase):
        return "this is a remark, not a command"
    if re.search(_whole("or|either|if|unless|whether|maybe|perhaps"), phrase):
        return "this leaves open what to do"
    return ""


def _whole(pattern: str) -> str:
    return rf"(?<![^ ])(?:{pattern})(?![^ ])"


def _without(pattern: str, phrase: str) -> str:
    return " ".join(re.sub(_whole(pattern), "", phrase).split())
