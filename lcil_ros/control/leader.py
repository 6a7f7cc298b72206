"""Tells a leader arm that is being moved from one that merely reports where it stands."""

import math

import numpy as np

from lcil_ros.core import Array
from lcil_ros.robot.actions import Action

# A leader that has not been moved for this long has been let go.
LEADER_REST_S = 1.5
_MESSAGES_OF_A_STREAM = 3


class Leader:
    def __init__(self, action: Action) -> None:
        self._deadbands, self._timeout_s = action.deadbands, action.teleop_timeout_s
        self._rest: Array | None = None
        self._heard, self._in_a_row = -math.inf, 0
        self._moved: float | None = None

    def is_moved(self, points: Array, now: float, robot_at: Array | None = None) -> bool:
        """Takes a message's (n, fields) positions. The first message only says where it rests.

        `robot_at` is given for messages that reach the robot directly, so that even a first counts.
        """
        if not 0 <= now - self._heard <= self._timeout_s:
            # A stream that comes back may have been plugged in anywhere. A lone message is a wish.
            if robot_at is not None or self._in_a_row >= _MESSAGES_OF_A_STREAM:
                self._rest = robot_at
            self._in_a_row = 0
        self._heard, self._in_a_row = now, self._in_a_row + 1
        if self._rest is None:
            self._rest = points[-1]
        if (np.abs(points - self._rest) > self._deadbands).any():
            self._rest, self._moved = points[-1], now
            return True
        if self._moved is not None and abs(now - self._moved) > LEADER_REST_S:
            # It may have come to rest at the edge of the deadband, where a tremor would cross it.
            self._rest, self._moved = points[-1], None
        return False
