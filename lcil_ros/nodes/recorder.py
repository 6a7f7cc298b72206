"""The recorder node: each demonstration becomes a recording of its own.

A take is begun by a service call, or by a lesson that the control node's ticks announce.
"""

import threading
import time
from collections import deque
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from std_msgs.msg import String
from std_srvs.srv import SetBool

from lcil_ros.core import FREE_DRIVING, Array, Driver, Ending, Showing
from lcil_ros.episodes.health import StreamWatch
from lcil_ros.episodes.recovery import recover_takes
from lcil_ros.episodes.take import ForwardClock, Take
from lcil_ros.episodes.writer import EpisodeWriter, recorded_topics
from lcil_ros.errors import InputError, LcilError
from lcil_ros.files import explain_failure
from lcil_ros.language.answers import checked_sentences
from lcil_ros.language.places import checked_name, is_free_driving
from lcil_ros.nodes import graph
from lcil_ros.nodes.runtime import declare, run_node, seconds, steady_clock
from lcil_ros.nodes.subscriptions import RawSubscriptions
from lcil_ros.nodes.take_reports import TakeReports
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.robot_file import dump_robot, load_robot
from lcil_ros.robot.ticks import TICK_TOPIC, Tick
from lcil_ros.srv import NamePlace, StartDemonstration

MAX_TAKE_S = 600.0
# How long a start waits for the sensors, and for the control node, which may be loading a model.
# DDS repeats a lost announcement after 3 s, so a sensor may take that long to be found.
_SENSOR_WAIT_S, _CONTROL_WAIT_S = 8.0, 20.0
_PRE_ROLL_TICKS = 2


class RecorderNode(Node):
    def __init__(self) -> None:
        super().__init__("lcil_recorder")
        self._types = MessageTypes()
        robot = declare(self, "robot", "", "A robot file, or a name in config/", read_only=True)
        data = declare(self, "data", "lcil_data", "Where episodes are kept", read_only=True)
        self._robot, self._data = load_robot(robot, self._types), Path(data).expanduser().resolve()
        try:
            self._data.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{data} cannot be the data folder: {error.strerror}") from None
        self._take: Take | None = None
        self._take_started, self._mishap = 0.0, ""
        self._steered: list[Array] = []
        self._forward, self._reports = ForwardClock(), TakeReports(self, self._robot.name)
        self._tick: Tick | None = None
        self._tick_came = -float("inf")
        self._lesson, self._take_is_lesson = 0, False
        self._waiting: list[Any] = []
        # The first tick of a take is made of messages that came before it.
        self._recent: dict[str, deque[tuple[bytes, float]]] = {
            topic: deque(maxlen=_PRE_ROLL_TICKS if topic == TICK_TOPIC else 1000)
            for topic in [*(seen.topic for seen in self._robot.observations.values()), TICK_TOPIC]
        }
        subscriptions = RawSubscriptions(self)
        for topic, type_name in recorded_topics(self._robot).items():
            subscriptions.add(topic, type_name, partial(self._on_message, topic), depth=100)
        self.create_timer(0.1, self._on_timer, clock=steady_clock())
        self.create_service(
            StartDemonstration,
            graph.START_DEMONSTRATION,
            self._on_start,
            callback_group=ReentrantCallbackGroup(),
        )
        self.create_service(SetBool, graph.FINISH_DEMONSTRATION, self._on_finish)
        self.create_service(NamePlace, graph.NAME_PLACE, self._on_name)
        described = self.create_publisher(String, graph.ROBOT, graph.LATCHED)
        described.publish(String(data=dump_robot(self._robot)))
        # Copying a long take holds up neither the start nor the exit.
        arguments = [self._data, lambda text: self.get_logger().warning(text)]
        threading.Thread(target=recover_takes, args=arguments, daemon=True).start()

    def close(self) -> None:
        self._interrupt("the recorder was shut down")

    def _on_message(self, topic: str, raw: bytes) -> None:
        now = self._forward(seconds(self))
        if topic == TICK_TOPIC:
            self._tick, self._tick_came = Tick.decode(self._types, raw), time.monotonic()
            fits = not self._tick.fault and len(self._tick.held) == len(self._robot.action_fields)
            if self._take and fits and self._tick.held_by is Driver.HUMAN:
                self._steered.append(self._tick.held)
            self._follow(self._tick.showing)
        if (recent := self._recent.get(topic)) is not None:
            recent.append((raw, now))
            while (
                len(recent) > 2 and now - recent[1][1] > (_PRE_ROLL_TICKS + 1) / self._robot.rate_hz
            ):
                recent.popleft()
        if self._take:
            self._take.add(topic, raw, now)

    def _follow(self, showing: Showing) -> None:
        """A lesson that begins during another take is already being recorded."""
        lesson = showing.number if showing.sentences else 0
        if lesson == self._lesson:
            return
        ended, self._lesson = self._lesson, lesson
        try:
            if self._take and self._take_is_lesson:
                known = showing.ending if showing.number == ended else None
                self._reports.finished(self._keep(known or Ending.INTERRUPTED))
            if lesson and not self._take:
                self._start(checked_sentences("\n".join(showing.sentences)), showing)
        except LcilError as error:
            self._reports.ended(str(error))

    def _on_timer(self) -> None:
        while self._waiting:
            self._waiting.pop().set_result(None)
        if self._take and self._take.failure:
            self._interrupt("writing failed")
        elif self._take and time.monotonic() - self._take_started > MAX_TAKE_S:
            self._at_limit()
        elif self._take:
            problems = self._take.watch.look(self._forward(seconds(self)))
            # The control node sees more than timing, such as a camera that repeats one frame.
            if self._tick and self._tick.fault and not problems:
                problems = {"fault": self._tick.fault}
            self._reports.recording(problems)

    @property
    def _take_is_free(self) -> bool:
        return bool(self._take and is_free_driving(self._take.writer.info.sentences[0]))

    def _at_limit(self) -> None:
        """Free driving goes on in a new take."""
        if not self._take_is_free or self._take_is_lesson:
            return self._interrupt(f"a demonstration may last {MAX_TAKE_S:.0f} s at most")
        try:
            self._reports.finished(self._keep(Ending.PARTIAL))
            self._start([FREE_DRIVING])
        except LcilError as error:
            self._mishap = str(error)
            self._reports.ended(self._mishap)

    def _on_name(self, request: Any, reply: Any) -> Any:
        """Outside a take, the name gets a take of its own, of the last few ticks."""
        try:
            name, is_alone = checked_name(request.name), self._take is None
            if problem := self._unreadiness()[0]:
                raise LcilError(f"the place cannot be named: {problem}")
            if is_alone:
                self._start([FREE_DRIVING])
            assert self._take and self._tick
            self._take.writer.name_place(name, self._tick.time)
            if is_alone:
                self._reports.finished(self._keep(Ending.PARTIAL))
            kept = "" if is_alone else ", once the take is kept"
            reply.success, reply.message = True, f"this will be known as {name}{kept}"
        except LcilError as error:
            reply.message = str(error)
        return reply

    async def _on_start(self, request: Any, reply: Any) -> Any:
        try:
            sentences = checked_sentences(request.command)
            await self._until_ready()
            if self._take and self._take_is_lesson:
                self._reports.finished(self._keep(Ending.PARTIAL))
            self._start(sentences)
            reply.success, reply.message = True, f"recording '{sentences[0]}'"
        except LcilError as error:
            reply.message = str(error)
        return reply

    async def _until_ready(self) -> None:
        """Refuses a take that could not be learned from."""
        first_met: dict[float, float] = {}
        while True:
            problem, patience = self._unreadiness()
            if not problem:
                return
            # The wait for the control node does not use up the sensors' time.
            now = time.monotonic()
            if now - first_met.setdefault(patience, now) > patience:
                raise LcilError(f"not recording: {problem}")
            self._waiting.append(Future(executor=self.executor))
            await self._waiting[-1]

    def _unreadiness(self) -> tuple[str, float]:
        """What stands in the way of a take, and for how many seconds that may still mend."""
        if self._tick is None or time.monotonic() - self._tick_came > 1 + 1 / self._robot.rate_hz:
            return "the control node is not active", _CONTROL_WAIT_S
        silent = [f"nothing has come on {topic}" for topic, got in self._recent.items() if not got]
        return self._tick.fault or "".join(silent[:1]), _SENSOR_WAIT_S

    def _start(self, sentences: list[str], lesson: Showing | None = None) -> None:
        if self._take:
            raise LcilError("a demonstration is being recorded already; finish that one first")
        earlier = [(topic, raw, now) for topic, got in self._recent.items() for raw, now in got]
        earlier.sort(key=lambda arrival: arrival[2])
        resolve, progress = self.resolve_topic_name, lesson.progress if lesson else ()
        try:
            writer = EpisodeWriter(
                self._data, self._robot, sentences, self._types, resolve, progress=progress
            )
            self._take = Take(writer, StreamWatch(self._robot), earlier)
        except OSError as error:
            raise LcilError(f"not recording in {self._data}: {explain_failure(error)}") from None
        self._take.watch.excuse(self._forward(seconds(self)))
        self._take_started, self._steered = time.monotonic(), []
        self._take_is_lesson, self._mishap = lesson is not None, ""
        self._reports.began(sentences, self._take_is_lesson)

    def _on_finish(self, request: Any, reply: Any) -> Any:
        try:
            if self._take is None:
                raise LcilError(self._mishap or "no demonstration is being recorded")
            if request.data:
                reply.message = self._keep(Ending.FINISHED)
            else:
                take, self._take = self._take, None
                take.discard()
                reply.message = "discarded"
            reply.success = True
        except (LcilError, OSError) as error:
            reply.message = str(error)
        self._mishap = ""
        self._reports.finished(reply.message)
        return reply

    def _keep(self, ending: Ending) -> str:
        take, self._take = self._take, None
        assert take is not None
        try:
            kept = f"kept {take.keep(ending)}"
        except OSError as error:
            raise LcilError(
                f"writing failed: {explain_failure(error)}. The take so far is in "
                f"{take.writer.draft}; the recorder's next start, or lcil train, recovers it"
            ) from None
        if ending is Ending.INTERRUPTED:
            return f"{kept}, but it was broken off, so it teaches nothing"
        if take.writer.info.places and not self._steered:
            return kept
        if not (self._steered and self._robot.motion(np.array(self._steered))):
            topics = ", ".join(one.input_topic for one in self._robot.actions.values())
            return f"{kept}, but nobody drove on {topics}, so it teaches nothing"
        return f"{kept}, but {trouble}" if (trouble := take.watch.summary) else kept

    def _interrupt(self, reason: str) -> None:
        """Keeps what there is of a take that nobody finished."""
        if self._take:
            # Free driving has no end that could be missing.
            ending = Ending.PARTIAL if self._take_is_free else Ending.INTERRUPTED
            try:
                self._mishap = f"{reason}; {self._keep(ending)}"
            except LcilError as error:
                self._mishap = str(error)
            self._reports.ended(self._mishap)


def main() -> None:
    run_node(RecorderNode)


if __name__ == "__main__":
    main()
