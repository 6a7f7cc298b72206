"""The demo's typed conversation."""

import random
from typing import TextIO

from lcil_ros.cli.running import describe
from lcil_ros.core import Outcome
from lcil_ros.errors import InputError, LcilError
from lcil_ros.language.words import is_stop
from lcil_ros.nodes.client import Operator
from lcil_ros.nodes.yard_client import YardClient

_HELP = """\
Type a command, or one of these:
  /new     lay the yard out anew
  /quit    leave, as Ctrl-D does"""


class Prompt:
    def __init__(self, operator: Operator) -> None:
        self._operator, self._yard = operator, YardClient(operator)

    def converse(self, lines: TextIO) -> None:
        print(f"The robot knows: {'; '.join(self._operator.status.taught)}.\n{_HELP}")
        while True:
            print("> ", end="", flush=True)
            line = lines.readline()
            if not lines.isatty():
                print(line.strip())
            if not line or line.strip().lower() == "/quit":
                return
            try:
                self._follow(line.strip())
            except LcilError as error:
                print(error)

    def _follow(self, line: str) -> None:
        if line.lower() == "/new":
            self._yard.reset(random.randrange(2**31))
        elif line.startswith("/"):
            raise InputError(_HELP)
        elif line:
            outcome, message = self._yard.execute(line)
            print(describe(outcome, message))
            if outcome is Outcome.DONE and not is_stop(line):
                print(self._yard.whereabouts)
