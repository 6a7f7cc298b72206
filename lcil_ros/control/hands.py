"""What humans ask of each action group, and what the robot is sent for it."""

from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from lcil_ros.control.leader import LEADER_REST_S, Leader
from lcil_ros.control.output import Output
from lcil_ros.control.positions import PositionDrive
from lcil_ros.control.velocities import VelocityDrive
from lcil_ros.core import Array
from lcil_ros.robot.commands import Course
from lcil_ros.robot.spec import Robot

# A leader's motion is noticed once in each deadband, and counts as going on in between.
_MOTION_LASTS_S = 0.5
# Our own keyboards repeat themselves every 50 ms, so they need no more patience than this.
JOG_LASTS_S = 0.2


class Source(Enum):
    DIRECT = auto()  # on the robot's own topic, so it has reached the robot already
    TELEOP = auto()
    KEYBOARD = auto()


@dataclass(frozen=True)
class Wish:
    """`wanted` (fields,) is a position if it has a time at which it last `moved`, else speeds."""

    wanted: Array
    source: Source
    since: float
    until: float
    moved: float | None = None

    @property
    def is_motion(self) -> bool:
        return self.moved is not None or bool(self.wanted.any())

    def is_fresh(self, now: float) -> bool:
        return self.since <= now <= self.until


class Hands:
    """`driving` holds the wish of each group that a human has hold of."""

    def __init__(self, robot: Robot, output: Output) -> None:
        self._actions, self._output = robot.actions, output
        self._leaders = {group: Leader(action) for group, action in robot.actions.items()}
        self._last: dict[tuple[str, Source], Wish] = {}
        self.driving: dict[str, Wish] = {}

    def hear_speeds(
        self, group: str, wanted: Array, source: Source, now: float, running: bool
    ) -> Wish | None:
        lasts_s = (
            JOG_LASTS_S if source is Source.KEYBOARD else self._actions[group].teleop_timeout_s
        )
        wish = Wish(wanted, source, now, now + lasts_s)
        last, self._last[group, source] = self._last.get((group, source)), wish
        # A joystick at rest streams zeros. Only the first is a wish, unless they reach the robot.
        resting = last and last.is_fresh(now) and not (wish.is_motion or last.is_motion)
        return None if resting and not (running and source is Source.DIRECT) else wish

    def hear_positions(
        self, group: str, course: Course, source: Source, now: float, running: bool
    ) -> Wish | None:
        drive, leader = self._output.drives[group], self._leaders[group]
        assert isinstance(drive, PositionDrive)
        if source is Source.DIRECT:
            moved = leader.is_moved(course.points, now, drive.held) or running
            drive.observe(course, now)
            ends = now + max(course.times[-1], 0.0)
        else:
            moved, ends = leader.is_moved(course.points, now), now
        until = ends + self._actions[group].teleop_timeout_s
        wish = Wish(course.points[-1], source, now, until, ends)
        if (last := self.driving.get(group)) and last.moved is not None and not moved:
            self.driving[group] = replace(wish, moved=min(last.moved, ends))
        return wish if moved else None

    def take(self, group: str, wish: Wish, took_over: bool) -> dict[str, Array]:
        """Joints that are measured move only on ticks, just as they do for the policy."""
        self.driving[group], drive = wish, self._output.drives[group]
        stopped = [name for name in self._actions if name != group or drive.is_measured]
        send = self._output.stop(stopped) if took_over else {}
        if not isinstance(drive, VelocityDrive):
            return send
        if wish.source is Source.DIRECT and not took_over:
            drive.observe(wish.wanted)
        elif not drive.is_measured:
            if took_over or not wish.is_motion:
                drive.yield_to(wish.wanted)
            # Also for direct input, since the policy's last command may have come after it.
            send[group] = drive.drive(wish.wanted)
        return send

    def let_go(self, group: str, source: Source) -> dict[str, Array]:
        self._last.pop((group, source), None)
        if group not in self.driving or self.driving[group].source is not source:
            return {}
        del self.driving[group]
        return self._output.stop([group])

    def follow(self, now: float) -> dict[str, Array]:
        """One tick's commands."""
        send = self._output.repeat_stops()
        for group, wish in list(self.driving.items()):
            rested = wish.moved is not None and now - wish.moved > LEADER_REST_S
            if rested or not wish.is_fresh(now):
                del self.driving[group]
                # A driver without a timeout would go on with direct input, and the label would not.
                if wish.source is not Source.DIRECT or self._output.drives[group].held.any():
                    send |= self._output.stop([group])
            elif wish.source is not Source.DIRECT:
                send |= self._pass_on(group, wish, now)
        return send

    def move_the_robot(self, now: float) -> bool:
        for group, wish in self.driving.items():
            drive = self._output.drives[group]
            if wish.moved is not None:
                moves = now - wish.moved <= _MOTION_LASTS_S
            else:
                speeds = drive.held if isinstance(drive, VelocityDrive) else wish.wanted
                moves = bool(speeds.any())
            if moves:
                return True
        return False

    def problem(self) -> str:
        """Why what is being passed on may not go on, or ""."""
        return self._output.problem(
            group for group, wish in self.driving.items() if wish.source is not Source.DIRECT
        )

    def _pass_on(self, group: str, wish: Wish, now: float) -> dict[str, Array]:
        drive, action = self._output.drives[group], self._actions[group]
        if isinstance(drive, VelocityDrive):
            if not wish.is_motion:
                drive.yield_to(wish.wanted)
            return {group: drive.drive(wish.wanted)}
        if wish.moved is None:
            return {group: drive.jog(wish.wanted)} if wish.is_motion else self._output.stop([group])
        before, command = drive.held, drive.drive(wish.wanted)
        far = np.abs(wish.wanted.clip(*action.bounds) - command) > action.deadbands
        if (far & (command != before)).any():
            # The leader may be at rest already, but the follower is still on its way.
            self.driving[group] = replace(wish, moved=now)
        return {group: command}
