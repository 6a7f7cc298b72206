"""Errors that are for the user to read. None is ever shown with a traceback."""

from collections.abc import Iterable


class LcilError(Exception):
    """The work failed or was refused."""

    exit_status = 1


class InputError(LcilError):
    """Something that the user gave is wrong. The message names the cause and the mend."""

    exit_status = 2


class SensorError(LcilError):
    """An observation is missing, stale or unusable, so the robot must not act on it."""


def choices(names: Iterable[object]) -> str:
    return "valid choices: " + ", ".join(map(str, names))
