"""Passes what the ROS graph says on to the console's pages, as plain data."""

import asyncio
import math
import re
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from nav_msgs.msg import Path
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import String

from lcil_ros import procedures
from lcil_ros.console.board import Board
from lcil_ros.console.pictures import Feed, data_url
from lcil_ros.console.wheel import Wheel
from lcil_ros.console.working import search_drawing
from lcil_ros.core import Mode
from lcil_ros.errors import SensorError
from lcil_ros.language.words import MAX_SENTENCE_CHARACTERS
from lcil_ros.msg import (
    DemonstrationRequest,
    Learning,
    ModelLine,
    Places,
    Recording,
    Search,
    Status,
    Steps,
    Uncertainty,
    WorldMap,
    WorldState,
)
from lcil_ros.nodes import graph
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.procedures import SEARCH_TYPE, decode_procedure

_LOG_LINES = 40


def plain(value: Any) -> Any:
    """A message as what JSON can hold."""
    if hasattr(value, "get_fields_and_field_types"):
        return {name: plain(getattr(value, name)) for name in value.get_fields_and_field_types()}
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, str | int) else list(map(plain, value))


class ConsoleNews:
    """`later` runs a function in the event loop's thread, where every handler here runs."""

    def __init__(
        self,
        node: Any,
        later: Callable[..., Any],
        board: Board,
        wheel: Wheel,
        feeds: dict[str, Feed],
    ) -> None:
        self._board, self._wheel, self._feeds = board, wheel, feeds
        self._log: deque[dict[str, Any]] = deque(maxlen=_LOG_LINES)
        self._numbers, self._said = count(1), ("", "")
        self._control = f"{node.get_namespace().rstrip('/')}/lcil_control: "
        self._picturing: asyncio.Task[None] | None = None
        for kind, topic, qos, take in [
            (Status, graph.STATUS, graph.EVERY_LATCHED, self._on_status),
            (DemonstrationRequest, graph.REQUEST, 10, self._on_request),
            (Recording, graph.RECORDING, graph.EVERY_LATCHED, self._on_recording),
            (String, graph.COMMAND, 10, partial(self._on_sentence, "said")),
            (String, graph.HEARD, 10, partial(self._on_sentence, "heard")),
            (DiagnosticArray, graph.DIAGNOSTICS, 10, self._on_diagnostics),
            (Uncertainty, graph.UNCERTAINTY, 1, partial(self._pass_on, "doubt")),
            (Learning, graph.LEARNING, graph.LATCHED, partial(self._pass_on, "learning")),
            (ModelLine, graph.MODELS, graph.LATCHED, partial(self._pass_on, "models")),
            (Places, graph.PLACES, graph.LATCHED, self._on_places),
            (Path, graph.PLAN, graph.LATCHED, self._on_plan),
            (CompressedImage, graph.WAYPOINT, graph.LATCHED, self._on_waypoint),
            (Steps, graph.STEPS, graph.LATCHED, partial(self._pass_on, "steps")),
            (WorldMap, graph.WORLD_MAP, 1, partial(self._pass_on, "map")),
            (WorldState, graph.WORLD_STATE, graph.LATCHED, partial(self._pass_on, "world")),
        ]:
            node.create_subscription(kind, topic, partial(later, take), qos)
        self._types, on_search = MessageTypes(), partial(later, self._on_search)
        node.create_subscription(Search, graph.SEARCH, on_search, graph.LATCHED, raw=True)

    def episodes_changed(self) -> None:
        self._board.post("episodes", next(self._numbers))

    def _pass_on(self, heading: str, message: Any) -> None:
        self._board.post(heading, plain(message))

    def _on_status(self, status: Any) -> None:
        if status.mode == Mode.STOPPED:
            self._wheel.take_away("the robot was stopped")
        self._pass_on("status", status)
        if status.mode != Mode.TELEOP and status.detail != "the human let go":
            self._note(status.mode, status.detail)

    def _on_request(self, request: Any) -> None:
        self._board.post("request", plain(request) | {"pictures": {}})
        fresh = {name: feed.newest() for name, feed in self._feeds.items() if feed.is_fresh}

        async def add_pictures() -> None:
            taken = {name: (await picture).jpeg for name, picture in fresh.items()}
            pictures = {name: data_url(jpeg) for name, jpeg in taken.items() if jpeg}
            self._board.post("request", plain(request) | {"pictures": pictures})

        if self._picturing:
            self._picturing.cancel()
        self._picturing = asyncio.create_task(add_pictures())

    def _on_places(self, message: Any) -> None:
        places = [
            {"name": one.name, "command": one.command, "picture": data_url(bytes(one.picture))}
            for one in message.places
        ]
        self._board.post("places", places)

    def _on_plan(self, path: Any) -> None:
        self._board.post("plan", [[one.pose.position.x, one.pose.position.y] for one in path.poses])

    def _on_search(self, raw: bytes) -> None:
        with suppress(SensorError):
            search = decode_procedure(SEARCH_TYPE, raw, self._types)
            assert isinstance(search, procedures.Search)
            self._board.post("search", search_drawing(search))

    def _on_waypoint(self, picture: Any) -> None:
        self._board.post("waypoint", data_url(bytes(picture.data)))

    def _on_recording(self, recording: Any) -> None:
        self._pass_on("recording", recording)
        if not recording.sentences and recording.ending:
            self._note(
                "recorder", re.sub(r"^kept /.*?(?=, but |$)", "kept the take", recording.ending)
            )
            self.episodes_changed()

    def _on_sentence(self, kind: str, message: Any) -> None:
        """What is heard is also published as a command, in either order."""
        text = message.data[: 2 * MAX_SENTENCE_CHARACTERS]
        twin = ("said" if kind == "heard" else "heard", text)
        if self._said == twin:
            self._said = ("", "")
        else:
            self._said = (kind, text)
            self._note(kind, text)

    def _on_diagnostics(self, report: Any) -> None:
        if ours := [one for one in report.status if one.name.startswith(self._control)]:
            problems = [one for one in ours if one.level == DiagnosticStatus.ERROR]
            self._board.post("problems", [one.message for one in problems])

    def _note(self, kind: str, text: str) -> None:
        self._log.append({"number": next(self._numbers), "kind": kind, "text": text})
        self._board.post("log", list(self._log))
