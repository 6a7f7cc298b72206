"""What an action group was doing at each moment of a bag, from the commands that it was sent."""

import math
from collections.abc import Callable

import numpy as np

from lcil_ros.core import Array
from lcil_ros.episodes.bag_topics import BagTopics
from lcil_ros.episodes.silence import SHORTEST_S, measured_hold, measured_speed
from lcil_ros.errors import InputError, SensorError
from lcil_ros.robot.actions import JOY, TRAJECTORY, TWIST_FIELDS, TWIST_TYPES, Action
from lcil_ros.robot.commands import CommandCodec, Course
from lcil_ros.robot.joy import Gamepad
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.spec import Robot
from lcil_ros.robot.stamps import header_stamp

# A trajectory that is stamped further ahead than this is on another clock.
_LONGEST_WAIT_S = 30.0
_MOTION_TYPES = ("/Odometry", "/Pose")


class Group:
    """Hears one group's commands in time order. Times are seconds from the bag's start.

    A speed lasts for `hold_s`. `fault` says why it is unknown what the robot is doing, or is "".
    """

    def __init__(self, name: str, robot: Robot, topics: BagTopics, types: MessageTypes) -> None:
        self.name, self.action = name, robot.actions[name]
        self.topic = topics.commands_of(self.action)
        self.full_name, self.type = topics.resolve(self.topic), topics.type_of(self.topic)
        self.hold_s, self.fault, self.was_commanded = math.inf, "", False
        sources = robot.position_sources(name)
        self.measured_by = {one: sources[one][0] for one in self.action.fields if one in sources}
        self._robot, self._topics, self._types = robot, topics, types
        self._is_teleop = self.topic != self.action.topic
        self._read = self._reader()
        self._course: Course | None = None
        self._came, self._from = 0.0, np.zeros(len(self.action.fields))
        self._unlisted: set[str] = set()

    def hear(self, raw: bytes, now: float, measured: Array | None) -> None:
        """`measured` is where the group's joints are, if that is known."""
        try:
            course = self._read(raw)
            if not np.isfinite(course.points).all():
                raise SensorError("it holds a value that is not finite")
        except SensorError as error:
            self.fault = f"a command on {self.full_name} is unusable: {error}"
            return
        self.fault, self.was_commanded = "", True
        if self.action.is_position and self.type == JOY:
            return
        if self._course and self.action.is_position:
            self._from = self._course.at(now - self._came, self._from)
        else:
            self._from = course.points[0] if measured is None else measured
        self._course, self._came = course, now
        if self.type == TRAJECTORY:
            wait = header_stamp(raw) - self._topics.bag.start_ns / 1e9 - now
            self._came += wait if 0 < wait < _LONGEST_WAIT_S else 0.0

    def held(self, now: float, measured: Array | None) -> Array:
        """(fields,). A trajectory is read one tick ahead, as the control node would send it."""
        if not self.action.is_position:
            lasts = self._course and now - self._came <= self.hold_s
            return self._course.points[-1] if self._course and lasts else np.zeros_like(self._from)
        if self._course:
            return self._course.at(now - self._came + 1 / self._robot.rate_hz, self._from)
        self._from = self._from if measured is None else measured
        return self._from

    def in_own_type(self, raw: bytes, now: float) -> bytes | None:
        """The message as the robot file types its topic, if it can be had so."""
        own = self.action.input_type if self._is_teleop else self.action.type
        if self.type == own:
            return raw
        codec = CommandCodec(self.action, own, self._types)
        return None if self.fault else codec.encode(self._read(raw).points[-1], now)

    def remarks(self, held: Array) -> list[str]:
        """On the group's (ticks, fields) in an episode."""
        said = []
        if not self.was_commanded:
            said.append(f"no command came on {self.full_name}, so it is taken to be at rest")
        elif self._is_teleop:
            labels = (
                f"what was asked for on {self.full_name}, which the robot is assumed to have done"
            )
            if self.type == JOY and self.action.is_position:
                labels = "the measured positions"
            said.append(f"the bag lacks {self.action.topic}, so the labels are {labels}")
        for field, column in zip(self.action.fields, held.T, strict=True):
            low, high = self.action.limits[field]
            if (beyond := np.maximum(low - column, column - high)).max() > 1e-6 * (high - low):
                said.append(
                    f"{field} reached {column[beyond.argmax()]:g}, beyond [{low:g}, {high:g}]. The "
                    "labels keep that, but a model is held to the limits; widen them if it is safe"
                )
        if self._unlisted:
            said.append(
                f"{', '.join(sorted(self._unlisted))} was commanded too, and is not learned; "
                "to learn it, give it a limit and import again"
            )
        return [f"{self.name}: {line}" for line in said]

    def settle_hold(self, start_s: float, end_s: float) -> str:
        """Works out `hold_s` from the whole bag. Returns what was found, if it matters."""
        bag, action = self._topics.bag, self.action
        times, moving = self._history()
        ends = np.append(times[1:], bag.duration_s)
        is_silence = moving & (ends - times > 1.5 * SHORTEST_S)
        silences = np.column_stack([times, ends])[is_silence]
        within = np.minimum(silences[:, 1], end_s) - silences[:, 0]
        longest = within[silences[:, 1] > start_s].max(initial=0.0)
        if longest <= 0:
            return ""
        for topic in self._witnesses():
            joints = action.fields if action.is_joints else []
            speed = measured_speed(bag, self._types, topic, joints)
            if speed and (hold_s := measured_hold(silences, *speed)):
                return self._settle(hold_s, f"as {topic} shows")
        if longest <= action.teleop_timeout_s:
            return ""
        is_long = moving & (ends - times > action.teleop_timeout_s)
        if (is_long[:-1] & ~moving[1:]).any():
            return self._settle(math.inf, "assumed since the publisher sends its own stops")
        if "teleop_timeout_s" in action.model_fields_set or is_long.sum() < moving.sum() / 4:
            return self._settle(action.teleop_timeout_s, "assumed from teleop_timeout_s")
        raise InputError(
            f"{self.full_name} is silent for up to {longest:.1f} s after a command to move, and "
            "nothing in the bag shows what the robot did then; give --hold with the seconds "
            "after which its driver stops, or --hold inf if it keeps its last command"
        )

    def _settle(self, hold_s: float, why: str) -> str:
        self.hold_s = hold_s
        lasts = "until the next" if hold_s == math.inf else f"for {hold_s:.2f} s at most"
        return f"{self.name}: each command lasts {lasts}, {why}; --hold says otherwise"

    def _history(self) -> tuple[Array, Array]:
        """The time of each command, and whether it is one to move."""
        read, times, moving = self._reader(), [], []
        for _, time, raw in self._topics.bag.messages([self.full_name]):
            try:
                moving.append(bool(read(raw).points.any()))
            except SensorError:
                moving.append(False)
            times.append(time)
        self._unlisted.clear()
        return np.array(times), np.array(moving, bool)

    def _witnesses(self) -> list[str]:
        """The topics that may tell the robot's speed, the likeliest first."""
        bag, home = self._topics.bag, self.full_name.rpartition("/")[0]
        observed = [self._topics.resolve(one.topic) for one in self._robot.observations.values()]
        beside = [
            name
            for name, topic in bag.topics.items()
            if name.rpartition("/")[0] == home and topic.type.endswith(_MOTION_TYPES)
            if not topic.type.startswith("geometry_msgs/") and bag.learn(self._types, topic.type)
        ]
        names = dict.fromkeys([*observed, *beside])
        return sorted(names, key=lambda name: not bag.topics[name].type.endswith(_MOTION_TYPES[0]))

    def _reader(self) -> Callable[[bytes], Course]:
        action, types = self.action, self._types
        if self.type in TWIST_TYPES:
            every = dict.fromkeys(TWIST_FIELDS, (-1.0, 1.0))
            whole = CommandCodec(Action(topic="t", type=self.type, limits=every), self.type, types)
            listed = np.isin(TWIST_FIELDS, action.fields)

            def read_twist(raw: bytes) -> Course:
                speeds = whole.decode(raw)
                self._unlisted.update(np.array(TWIST_FIELDS)[~listed & (speeds != 0)].tolist())
                return Course(np.zeros(1), speeds[None, listed])

            return read_twist
        if self.type != JOY:
            return CommandCodec(action, self.type, types, teleop=self._is_teleop).course
        assert action.joy
        gamepad = Gamepad(action.joy, action.fields)

        def read_joy(raw: bytes) -> Course:
            shares = gamepad.shares(types.decode(JOY, raw))
            speeds = np.zeros(len(action.fields)) if shares is None else action.velocities(shares)
            return Course(np.zeros(1), speeds[None])

        return read_joy
