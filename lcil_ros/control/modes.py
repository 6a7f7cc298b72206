"""Which events change the mode. An event that is missing from a mode's row changes nothing."""

from enum import Enum, auto

from lcil_ros.core import Mode


class Event(Enum):
    COMMAND = auto()  # a taught command was given
    DOUBT = auto()  # an untaught one was given, or the policy became unsure
    END = auto()  # the command finished, failed or was cancelled
    HUMAN = auto()  # teleop input came
    RELEASE = auto()  # teleop input ceased
    STOP = auto()
    RESUME = auto()


_AUTONOMOUS = {
    Event.COMMAND: Mode.RUNNING,
    Event.DOUBT: Mode.ASKING,
    Event.END: Mode.IDLE,
    Event.HUMAN: Mode.TELEOP,
    Event.STOP: Mode.STOPPED,
}
TRANSITIONS: dict[Mode, dict[Event, Mode]] = {
    Mode.IDLE: _AUTONOMOUS,
    Mode.RUNNING: _AUTONOMOUS,
    Mode.ASKING: _AUTONOMOUS,
    Mode.TELEOP: {
        Event.HUMAN: Mode.TELEOP,
        Event.RELEASE: Mode.IDLE,
        Event.END: Mode.IDLE,
        Event.STOP: Mode.STOPPED,
    },
    Mode.STOPPED: {Event.RESUME: Mode.IDLE},
}
