"""Plays a bag's messages into an episode, with the ticks that the control node would have made."""

import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from lcil_ros.core import Array, Driver, Frame, Mode, Showing
from lcil_ros.episodes.bag_commands import Group
from lcil_ros.episodes.bag_topics import BagTopics
from lcil_ros.episodes.health import StreamWatch
from lcil_ros.episodes.writer import EpisodeWriter
from lcil_ros.robot.actions import TRAJECTORY
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.observations import JOINT_STATE
from lcil_ros.robot.spec import Robot
from lcil_ros.robot.streams import Streams
from lcil_ros.robot.ticks import TICK_TOPIC, Tick

# A message that is logged this near to a tick came before it.
_SAME_TIME_S = 1e-6


class Playback:
    """Times are seconds from the bag's start.

    Afterwards `held` and `faults` have an entry for each tick, `arrivals` the times at which
    each observation came, and `digest` marks the messages, however the bag was stored.
    `early_fault` is the last that held up the first tick.
    """

    def __init__(
        self,
        robot: Robot,
        groups: list[Group],
        topics: BagTopics,
        types: MessageTypes,
        writer: EpisodeWriter,
    ) -> None:
        self._robot, self._groups, self._topics = robot, groups, topics
        self._types, self._writer = types, writer
        self._streams, self._origin = Streams(robot, types), topics.bag.start_ns / 1e9
        self._observed = defaultdict(list)
        for name, seen in robot.observations.items():
            self._observed[topics.resolve(seen.topic)].append(name)
        shown_on = [robot.procedure.topic] if robot.procedure else []
        self._working = {topics.resolve(one): one for one in shown_on if topics.count(one)}
        self._now = 0.0
        self.watch, self.digest, self.early_fault = StreamWatch(robot), 0, ""
        self.held: list[Array] = []
        self.faults: list[str] = []
        self.arrivals = {name: array("d") for name in robot.observations}

    def play(self, start_s: float, end_s: float) -> None:
        robot, due = self._robot, 0
        # The first tick is made of messages that came before it.
        lead_in_s = start_s - max((one.max_age_s for one in robot.observations.values()), default=0)
        for topic, now, raw in self._messages(lead_in_s, end_s):
            while (time := start_s + due / robot.rate_hz) < now - _SAME_TIME_S:
                self._on_timer(time)
                due += 1
            self._now = max(self._now, now)
            paces = self._hear(topic, raw, is_kept=now >= lead_in_s)
            if paces and now >= start_s:
                self._tick()
        while (time := start_s + due / robot.rate_hz) <= end_s + _SAME_TIME_S:
            self._on_timer(time)
            due += 1
        self.watch.look(end_s)

    def _messages(self, lead_in_s: float, end_s: float) -> Iterator[tuple[str, float, bytes]]:
        """An early command may still be in force, and a trajectory starts at the joints."""
        bag, commands = self._topics.bag, {group.full_name for group in self._groups}
        early = set(commands)
        if any(group.type == TRAJECTORY for group in self._groups):
            early |= {name for name in self._observed if bag.topics[name].type == JOINT_STATE}
        yield from (one for one in bag.messages(early, 0, lead_in_s) if one[1] < lead_in_s)
        yield from bag.messages({*commands, *self._observed, *self._working}, lead_in_s, end_s)

    def _hear(self, topic: str, raw: bytes, is_kept: bool) -> bool:
        """Returns whether the message brings a tick."""
        now, paces, kept = self._origin + self._now, False, {}
        for name in self._observed.get(topic, ()):
            counts = self._streams.push(name, raw, now)
            paces |= counts and name == self._robot.paced_by
            kept[self._robot.observations[name].topic] = raw
            if counts and is_kept:
                self.arrivals[name].append(self._now)
        if topic in self._working:
            kept[self._working[topic]] = raw
        for group in self._groups:
            if group.full_name == topic:
                group.hear(raw, self._now, self._measured(group))
                if not kept and (own := group.in_own_type(raw, now)):
                    kept[group.topic] = own
        if is_kept and kept:
            self.digest = zlib.crc32(raw, self.digest)
            self._writer.write(*next(iter(kept.items())), now)
            for name in kept:
                self.watch.hear(name, self._now)
        return paces

    def _on_timer(self, time: float) -> None:
        self._now, pacer = max(self._now, time), self._robot.paced_by
        age = self._streams.age(pacer, self._origin + self._now) if pacer else None
        if pacer is None or age is None or age > self._robot.observations[pacer].max_age_s:
            self._tick()

    def _tick(self) -> None:
        now, groups = self._origin + self._now, self._groups
        held = np.concatenate([group.held(self._now, self._measured(group)) for group in groups])
        driver = Driver.HUMAN if any(group.was_commanded for group in groups) else Driver.NOBODY
        change = held - self._robot.is_position * (self.held[-1] if self.held else held)
        frame = self._streams.frame(now, driver if change.any() else Driver.NOBODY)
        fault = "" if isinstance(frame, Frame) else str(frame)
        fault = fault or next((group.fault for group in groups if group.fault), "")
        # A recorder finds its topics one by one, so an episode begins once it has them all.
        if fault and not self.held:
            self.early_fault = fault
            return
        checksums = {} if fault else self._streams.checksums()
        tick = Tick(now, Mode.TELEOP, held, driver, checksums, fault, Showing())
        self._writer.write(TICK_TOPIC, tick.encode(self._types), now)
        self.watch.hear(TICK_TOPIC, self._now)
        self.held.append(held)
        self.faults.append(fault)

    def _measured(self, group: Group) -> Array | None:
        if not group.action.is_position:
            return None
        return self._streams.positions(group.measured_by, self._origin + self._now)
