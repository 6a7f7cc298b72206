"""The demo's typed conversation."""

import random
import sys

from lcil_ros.cli.recording import record_take
from lcil_ros.cli.running import describe
from lcil_ros.core import Outcome
from lcil_ros.errors import InputError, LcilError
from lcil_ros.language.answers import checked_sentences, explanation, is_carry_on, is_stop
from lcil_ros.language.words import checked_sentence
from lcil_ros.nodes.client import Operator
from lcil_ros.nodes.yard_client import YardClient
from lcil_ros.worlds.yard.teacher import target_of

_DEMONSTRATIONS = 5
_MAX_TAKES = 15
_HELP = f"""\
Type a command, or one of these:
  /new [CHANGE]  start anew; in the yard, with a change such as new_floor or wheel_slip
  /show          have the teacher show the last command {_DEMONSTRATIONS} times, and learn it
  /drive         show the last command yourself, with the keyboard
  /quit          leave, as Ctrl-D does
When the robot asks, you can also answer: carry on, cancel, or: that means COMMAND."""


class Prompt:
    def __init__(self, operator: Operator) -> None:
        self._operator, self._yard = operator, YardClient(operator)
        self._command, self._change = "", ""

    def converse(self) -> None:
        print(f"The robot knows: {'; '.join(self._operator.status.taught)}.\n{_HELP}")
        while True:
            print("> ", end="", flush=True)
            line = sys.stdin.readline()
            if not sys.stdin.isatty():
                print(line.strip())
            if not line or line.strip().lower() == "/quit":
                return
            try:
                self._follow(line.strip())
            except LcilError as error:
                self._operator.check()
                print(error)

    def _follow(self, line: str) -> None:
        word, _, rest = line.lower().partition(" ")
        if word == "/new":
            self._yard.reset(random.randrange(2**31), rest.strip())
            self._change = rest.strip()
        elif word in ("/show", "/drive"):
            self._teach(by_keyboard=word == "/drive")
        elif word.startswith("/"):
            raise InputError(_HELP)
        elif line:
            outcome, message = self._yard.execute(checked_sentence(line))
            print(describe(outcome, message))
            if not (is_stop(line) or is_carry_on(line) or explanation(line)):
                self._command = line
            if outcome is Outcome.DONE and not is_stop(line):
                print(self._yard.whereabouts)

    def _teach(self, by_keyboard: bool) -> None:
        if not self._command:
            raise InputError("type the command first")
        if by_keyboard and not sys.stdin.isatty():
            raise InputError("/drive needs a terminal")
        sentences, before = checked_sentences(self._command), self._operator.status.model
        if by_keyboard:
            record_take(self._operator, sentences)
            return
        if not target_of(self._command):
            return self._show_the_way(sentences, before)
        shown = 0
        for _ in range(_MAX_TAKES):
            self._yard.reset(random.randrange(2**31), self._change)
            shown += self._yard.demonstrate(sentences)
            print(f"Shown {shown} of {_DEMONSTRATIONS}.", flush=True)
            if shown == _DEMONSTRATIONS:
                break
        if not shown:
            raise LcilError("the teacher cannot do that here either")
        print(self._operator.wait_until_learned(before))
        self._yard.reset(random.randrange(2**31), self._change)

    def _show_the_way(self, sentences: list[str], before: str) -> None:
        """To a room, once, from where the robot stands."""
        self._operator.start_demonstration(sentences)
        if not self._yard.answer_request(sentences[0]):
            raise LcilError("the teacher cannot get there either")
        print(self._operator.wait_until_learned(before))
