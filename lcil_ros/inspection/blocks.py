"""The parts of a drafted robot file, and their YAML with comments, which no dumper writes."""

import math
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from lcil_ros.inspection.findings import printable

# With its space it is no number, topic or choice, so a file that still holds it is refused.
FILL_IN = "FILL IN"
_WIDTH = 100


@dataclass
class Block:
    """Keys and values. `comments` stand above their keys, and `notices` go to the terminal too."""

    values: dict[str, Any] = field(default_factory=dict)
    comments: dict[str, list[str]] = field(default_factory=dict)
    notices: list[tuple[str, str]] = field(default_factory=list)

    def put(self, key: str, value: Any, comment: str = "", notice: bool = False) -> None:
        self.values[key] = value
        self.remark(key, comment, notice)

    def remark(self, key: str, comment: str, notice: bool = False) -> None:
        if comment:
            self.comments.setdefault(key, []).append(comment)
            self.notices += [(key, comment)] * notice

    def add(self, name: str, block: "Block") -> None:
        """Under `name`, made fit to be a key and unlike the others."""
        name = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")
        name = name if name[:1].isalpha() else f"_{name}"
        numbered = (f"{name}_{number}" for number in range(2, len(self.values) + 2))
        self.put(next(one for one in (name, *numbered) if one not in self.values), block)

    def lines(self, indent: str = "") -> Iterator[str]:
        for key, value in self.values.items():
            for comment in self.comments.get(key, ()):
                yield from comment_lines(comment, indent)
            start = f"{indent}{flow(key)}:"
            if isinstance(value, Block) and value.values:
                yield start
                yield from value.lines(indent + "  ")
            else:
                yield f"{start} {flow({} if isinstance(value, Block) else value)}"

    def all_notices(self, place: str = "") -> Iterator[str]:
        yield from (printable(f"{place}{key}: {text}") for key, text in self.notices)
        for key, value in self.values.items():
            if isinstance(value, Block):
                yield from value.all_notices(f"{place}{key}.")


def comment_lines(text: str, indent: str = "") -> list[str]:
    lead = f"{indent}# "
    return textwrap.wrap(
        printable(text),
        _WIDTH,
        initial_indent=lead,
        subsequent_indent=lead,
        break_long_words=False,
        break_on_hyphens=False,
    )


def flow(value: Any) -> str:
    """On one line. Text that YAML could read as anything else is quoted."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(flow, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(key)}: {flow(one)}" for key, one in value.items()) + "}"
    if not isinstance(value, str):
        return repr(value)
    is_word = re.fullmatch(r"[A-Za-z_/][\w/.]*", value, re.ASCII) and yaml.safe_load(value) == value
    if is_word or value == FILL_IN:
        return value
    return yaml.safe_dump(value, default_style='"', width=math.inf).strip()
