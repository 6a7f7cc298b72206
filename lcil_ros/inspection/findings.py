"""What the doctor has to say. This runs on the standard library alone."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """With a problem the robot would not work, or not safely. With a warning it would."""

    level: Literal["ok", "warning", "problem"]
    check: str
    subject: str
    message: str
    mend: str = ""


def problem(check: str, subject: str, message: str, mend: str) -> Finding:
    return Finding("problem", check, subject, message, mend)


def warning(check: str, subject: str, message: str, mend: str) -> Finding:
    return Finding("warning", check, subject, message, mend)


def report(findings: Sequence[Finding], as_json: bool) -> int:
    """Prints the findings, and returns the exit status."""
    problems = sum(found.level == "problem" for found in findings)
    if as_json:
        print(json.dumps({"ok": not problems, "findings": list(map(asdict, findings))}))
    else:
        for found in findings:
            level = found.level.upper() if found.level == "problem" else found.level
            print(f"{level:8} {found.subject}: {printable(found.message)}")
            if found.mend:
                print(f"{'':8} mend: {printable(found.mend)}")
        print(f"{problems} problem{'s' * (problems > 1)}" if problems else "No problem was found")
    return int(problems > 0)


def printable(text: str) -> str:
    """One line, since a name in a message may hold anything."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
