"""One open page's socket: news out; calls and driving in."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Annotated, Any

from aiohttp import WSMsgType, web
from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError

from lcil_ros.console.board import Reader
from lcil_ros.console.wheel import BEAT_S, Wheel
from lcil_ros.documents import explain
from lcil_ros.errors import LcilError

# What a page may ask for, by name. Each checks its own arguments.
Calls = Mapping[str, Callable[..., Awaitable[Any]]]
STOP = "stop"
# A command that was held up for longer than this is no longer wanted. A stop always is.
MAX_DELAY_S = 3.0
_ALWAYS_WANTED = (STOP, "cancel", "finish")
MAX_OPEN_CALLS, MAX_MESSAGES_PER_S = 8, 500


class _Drive(BaseModel):
    drive: list[Annotated[FiniteFloat, Field(ge=-1, le=1)]]
    beat: FiniteFloat


class _Call(BaseModel):
    call: str
    id: int
    beat: FiniteFloat
    arguments: dict[str, Any] = {}


_MESSAGE: TypeAdapter[_Drive | _Call] = TypeAdapter(_Drive | _Call)


class Page:
    def __init__(
        self, number: int, socket: web.WebSocketResponse, news: Reader, wheel: Wheel, calls: Calls
    ) -> None:
        self._number, self._socket, self._news = number, socket, news
        self._wheel, self._calls = wheel, calls
        self._open_calls: set[asyncio.Task[None]] = set()

    async def serve(self) -> None:
        """Until the page goes, or sends what ours never would. Calls under way are let finish."""
        self._news.post("you", self._number)
        senders = [asyncio.create_task(job) for job in (self._tell(), self._beat())]
        second, count = 0, 0
        try:
            async for message in self._socket:
                count = count + 1 if second == (second := int(time.monotonic())) else 1
                if message.type is not WSMsgType.TEXT or count > MAX_MESSAGES_PER_S:
                    break
                self._take(_MESSAGE.validate_json(message.data))
        except ValidationError:
            pass
        finally:
            self._wheel.leave(self._number)
            for sender in senders:
                sender.cancel()

    def _take(self, message: _Drive | _Call) -> None:
        if isinstance(message, _Drive):
            refusal = self._wheel.drive(self._number, message.drive, message.beat, time.monotonic())
            if refusal:
                self._news.post("halted", refusal)
            return
        if message.call == STOP:
            self._wheel.take_away("the robot was stopped")
        elif len(self._open_calls) >= MAX_OPEN_CALLS:
            busy = {"id": message.id, "error": "too many requests at once; wait a moment"}
            return self._news.post("reply", busy)
        task = asyncio.create_task(self._answer(message))
        self._open_calls.add(task)
        task.add_done_callback(self._open_calls.discard)

    async def _answer(self, asked: _Call) -> None:
        reply: dict[str, Any] = {"id": asked.id}
        try:
            if asked.call not in self._calls:
                raise LcilError(f"there is no call '{asked.call[:40]}'")
            if asked.call not in _ALWAYS_WANTED and time.monotonic() - asked.beat > MAX_DELAY_S:
                raise LcilError("that was held up on its way, so it was dropped; try again")
            reply["result"] = await self._calls[asked.call](**asked.arguments)
        except ValidationError as error:
            reply["error"] = explain(error)
        except Exception as error:
            reply["error"] = str(error) if isinstance(error, LcilError | OSError) else repr(error)
        await self._send({"reply": reply})

    async def _tell(self) -> None:
        while True:
            await self._send(await self._news.read())

    async def _beat(self) -> None:
        while True:
            self._news.post("beat", time.monotonic())
            await asyncio.sleep(BEAT_S)

    async def _send(self, news: dict[str, Any]) -> None:
        with suppress(ConnectionError):
            await self._socket.send_str(json.dumps(news))
