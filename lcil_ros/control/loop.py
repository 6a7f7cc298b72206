"""Raw messages in, a decision and its record out. The control node and the benchmarks run this."""

import math
from collections.abc import Callable

import numpy as np

from lcil_ros.control.controller import Controller
from lcil_ros.control.hands import Source
from lcil_ros.core import Array, Driver, Frame, Mode, Outcome, Step
from lcil_ros.errors import SensorError
from lcil_ros.robot.actions import JOY
from lcil_ros.robot.commands import JOG_TYPE, CommandCodec
from lcil_ros.robot.joy import Gamepad
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.streams import Streams
from lcil_ros.robot.ticks import Tick

STALLED = "the clock stands still: no new time comes on /clock"
# A clock counts as stalled after the shortest max_age_s, or after this long.
_STALL_S = 0.5
# How often `watch` and `is_due` are to be called, in ticks.
WATCH_PERIODS = 0.5


class ControlLoop:
    def __init__(self, controller: Controller, types: MessageTypes) -> None:
        robot = self._robot = controller.robot
        self.controller, self._types, self._period = controller, types, 1 / robot.rate_hz
        self.streams = Streams(robot, types)
        self.commands = {
            group: CommandCodec(action, action.type, types, self._period)
            for group, action in robot.actions.items()
        }
        self._inputs = {
            group: Gamepad(action.joy, action.fields)
            if action.joy
            else CommandCodec(action, action.input_type, types, teleop=True)
            for group, action in robot.actions.items()
        }
        self._measured_joints = {
            group: {joint: sources[joint][0] for joint in action.fields if joint in sources}
            for group, action in robot.actions.items()
            if (sources := robot.position_sources(group))
        }
        ages = [seen.max_age_s for seen in robot.observations.values()]
        self._stall_s = min([*ages, _STALL_S])
        self._clock_moved, self._is_stalled = (math.nan, 0.0), False
        self._flaws: dict[str, str] = {}

    def tick(self, now: float) -> Step:
        controller = self.controller
        moves = any(drive.moves_clearly for drive in controller.output.drives.values())
        frame = self.streams.frame(now, controller.held_by if moves else Driver.NOBODY)
        if self._stands_still(now):
            frame = SensorError(STALLED)
        step = controller.tick(frame, now, self._measure(now))
        self._latest = (now, step.mode, *controller.followed)
        self._fault = "" if isinstance(frame, Frame) else str(frame)
        return step

    def record(self) -> Tick:
        """Of the tick just made. It reads every byte of each message, so send the step first."""
        checksums = {} if self._fault else self.streams.checksums()
        return Tick(*self._latest, checksums, self._fault, self.controller.lessons.showing)

    def steer(self, group: str, raw: bytes, now: float) -> Step:
        """Takes a serialised teleop message."""
        return self._heed(f"teleop for {group}", lambda: self._steer(group, raw, now), now)

    def jog(self, group: str, raw: bytes, now: float) -> Step:
        """Takes one group's part of a serialised message on `JOG_TOPIC`."""
        return self._heed(f"the keyboard for {group}", lambda: self._jog(group, raw, now), now)

    def watch(self, now: float, steady_s: float) -> Step:
        """Stops the robot if `now` has stood still by a clock that never does."""
        if now != self._clock_moved[0]:
            self._clock_moved = (now, steady_s)
        self._is_stalled = steady_s - self._clock_moved[1] > self._stall_s
        if not self._is_stalled:
            return Step(self.controller.mode)
        if self.controller.mode in (Mode.RUNNING, Mode.TELEOP):
            return self.controller.cancel(STALLED, Outcome.FAULT)
        return Step(self.controller.mode, self.controller.output.repeat_stops())

    def is_due(self, now: float) -> bool:
        """Whether to tick although whatever should bring the ticks has not."""
        if self._stands_still(now):
            # These ticks say why nothing happens. In a pause they would only spoil a recording.
            return now == 0
        if (pacer := self._robot.paced_by) is None:
            return False
        waited = abs(now - self.controller.last_tick) / self._period
        age = self.streams.age(pacer, now)
        if age is None or not 0 <= age <= self._robot.observations[pacer].max_age_s:
            return waited > 1 - WATCH_PERIODS / 2
        return waited > 1 + WATCH_PERIODS / 2 and (
            not all(self.streams.is_fresh(name, now) for name in self._robot.observations)
            or not all(wish.is_fresh(now) for wish in self.controller.hands.driving.values())
        )

    def _stands_still(self, now: float) -> bool:
        return self._is_stalled and now == self._clock_moved[0]

    def _measure(self, now: float) -> dict[str, Array]:
        found = {
            group: self.streams.positions(joints, now)
            for group, joints in self._measured_joints.items()
        }
        return {group: positions for group, positions in found.items() if positions is not None}

    def _steer(self, group: str, raw: bytes, now: float) -> Step:
        reader, action = self._inputs[group], self._robot.actions[group]
        if isinstance(reader, Gamepad):
            shares = reader.shares(self._types.decode(JOY, raw))
            return self.controller.jog(group, shares, Source.TELEOP, now)
        course = reader.course(raw)
        if not np.isfinite(course.points).all():
            raise SensorError("it is not finite")
        if action.teleop_topic and np.ptp(course.times) > action.teleop_timeout_s:
            raise SensorError("only the end of a path would be followed; send one point at a time")
        return self.controller.steer(group, course, now)

    def _jog(self, group: str, raw: bytes, now: float) -> Step:
        shares = self._types.decode(JOG_TYPE, raw).data
        if len(shares) != len(self._robot.action_fields):
            raise SensorError(f"it has {len(shares)} values, not {len(self._robot.action_fields)}")
        ours = shares[self._robot.action_slices[group]]
        if not np.isfinite(shares).all():
            raise SensorError("it is not finite")
        return self.controller.jog(group, ours if ours.any() else None, Source.KEYBOARD, now)

    def _heed(self, origin: str, take: Callable[[], Step], now: float) -> Step:
        """Input that cannot be used stops the robot, and is named once."""
        controller = self.controller
        try:
            if self._stands_still(now):
                raise SensorError(STALLED)
            step, self._flaws[origin] = take(), ""
            return step
        except SensorError as error:
            known, self._flaws[origin] = self._flaws.get(origin) == str(error), str(error)
            detail = f"{origin}: {error}"
            if controller.mode in (Mode.RUNNING, Mode.TELEOP):
                return controller.cancel(detail, Outcome.FAULT)
            return Step(controller.mode, detail="" if known else detail)
