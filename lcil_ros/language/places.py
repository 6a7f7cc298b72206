"""How places are named, and sent to."""

import re

from lcil_ros.core import FREE_DRIVING
from lcil_ros.errors import InputError
from lcil_ros.language.answers import is_stop
from lcil_ros.language.words import checked_sentence, words

# The commands that stand for a goal which came as a message.
GIVEN_PICTURE, GIVEN_POSE = "go to the given picture", "go to the given pose"
MAX_NAME_WORDS = 5
# "This is wrong" names nothing, so after "is" a name needs an article or an owner.
_NAMING = re.compile(
    r"\W*(?:(?:ok|okay|and|now)\W+)*(?:"
    r"(?:this(?: place| room| spot| here)? is|here is|here['\u2019]s"
    r"|we(?: are|['\u2019]re) (?:now )?(?:in|at))"
    r" ((?:the|my|our|\w+['\u2019]s) .+?)"
    r"|(?:call|name) this(?: place| room| spot)? (.+?))\W*",
    re.IGNORECASE,
)
_NOT_IN_A_NAME = {"not", "wrong", "way", "then", "and"}


def named_place(text: str) -> str | None:
    """The "the kitchen" of "this is the kitchen"."""
    found = _NAMING.fullmatch(text)
    name = found and (found[1] or found[2])
    return name if name and not _NOT_IN_A_NAME & set(words(name)) else None


def checked_name(name: str) -> str:
    """In lower case, so that a name which is heard and one which is typed are the same."""
    name = " ".join(words(checked_sentence(name)))
    if not 0 < len(name.split()) <= MAX_NAME_WORDS or name == "the":
        raise InputError(f"a place's name has one to {MAX_NAME_WORDS} words")
    if is_stop(command_for(name)) or command_for(name) in (GIVEN_PICTURE, GIVEN_POSE):
        raise InputError(f"'{name}' cannot be a place's name; choose another")
    return name


def same_place(name: str, other: str) -> bool:
    return name.removeprefix("the ") == other.removeprefix("the ")


def command_for(name: str) -> str:
    return f"go to {name}"


def is_free_driving(sentence: str) -> bool:
    return " ".join(words(sentence)) == FREE_DRIVING
