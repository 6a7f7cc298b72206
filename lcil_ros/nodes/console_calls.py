"""What a page may ask for, each as a message or a service call on the ROS graph."""

import asyncio
import multiprocessing
from collections.abc import Awaitable, Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import Base64Bytes, Field, validate_call
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger

from lcil_ros.console import shelf
from lcil_ros.console.page import STOP
from lcil_ros.core import Ending
from lcil_ros.errors import LcilError
from lcil_ros.language.answers import is_stop
from lcil_ros.language.words import checked_sentence
from lcil_ros.nodes import graph
from lcil_ros.srv import Hear, NamePlace, ResetWorld, StartDemonstration, SwitchWorld

# Each service's type, and who offers it.
_SERVICES = {
    **dict.fromkeys(
        [graph.STOP, graph.RESUME, graph.CARRY_ON, graph.CANCEL, graph.CONFIRM],
        (Trigger, "the control node"),
    ),
    graph.ROLL_BACK: (Trigger, "the learner"),
    graph.START_DEMONSTRATION: (StartDemonstration, "the recorder"),
    graph.FINISH_DEMONSTRATION: (SetBool, "the recorder"),
    graph.NAME_PLACE: (NamePlace, "the recorder"),
    graph.HEAR: (Hear, "the speech node"),
    graph.RESET_WORLD: (ResetWorld, "the simulator"),
    graph.SWITCH_WORLD: (SwitchWorld, "the simulator"),
    graph.TEACH: (StartDemonstration, "the simulator"),
}
# The recorder may wait for the robot, and the speech node for its models.
_REPLY_S = {graph.START_DEMONSTRATION: 35.0, graph.FINISH_DEMONSTRATION: 35.0, graph.HEAR: 600.0}
_USUAL_REPLY_S = 5.0


class ConsoleCalls:
    """`by_name` is for the event loop's thread. `changed` is called when episodes have."""

    def __init__(self, node: Any, data: Path, changed: Callable[[], None]) -> None:
        self._clients = {
            name: node.create_client(kind, name) for name, (kind, _) in _SERVICES.items()
        }
        self._commands = node.create_publisher(String, graph.COMMAND, 10)
        self._data, self._changed = data, changed
        self._worker: ProcessPoolExecutor | None = None
        triggers = {
            "resume": graph.RESUME,
            "carry_on": graph.CARRY_ON,
            "cancel": graph.CANCEL,
            "confirm": graph.CONFIRM,
            "roll_back": graph.ROLL_BACK,
        }
        checked: list[Callable[..., Awaitable[Any]]] = [
            *(self.say, self.hear, self.record, self.finish, self.name_place),
            *(self.episodes, self.replay, self.relabel, self.delete, self.restore),
            *(self.lay_out, self.switch, self.teach),
        ]
        self.by_name: dict[str, Callable[..., Awaitable[Any]]] = {
            STOP: self.stop,
            **{name: partial(self._trigger, service) for name, service in triggers.items()},
            **{call.__name__: validate_call(call) for call in checked},
        }

    def is_ready(self, service: str) -> bool:
        return bool(self._clients[service].service_is_ready())

    def close(self) -> None:
        if self._worker:
            self._worker.shutdown(wait=False, cancel_futures=True)
            for child in multiprocessing.active_children():
                child.terminate()

    async def stop(self) -> str:
        """By two ways, since a stop must not depend on either."""
        self._commands.publish(String(data="stop"))
        return await self._call(graph.STOP)

    async def say(self, text: str) -> None:
        self._require(graph.STOP)
        self._commands.publish(String(data=text if is_stop(text) else checked_sentence(text)))

    async def hear(self, sound: Base64Bytes) -> str:
        return await self._call(graph.HEAR, sound=sound)

    async def record(self, sentences: str) -> str:
        return await self._call(graph.START_DEMONSTRATION, command=sentences)

    async def finish(self, keep: bool) -> str:
        return await self._call(graph.FINISH_DEMONSTRATION, data=keep)

    async def name_place(self, name: str) -> str:
        return await self._call(graph.NAME_PLACE, name=name)

    async def lay_out(self, seed: Annotated[int, Field(ge=0, lt=2**32)]) -> str:
        return await self._call(graph.RESET_WORLD, seed=seed)

    async def switch(self, name: str, on: bool) -> str:
        return await self._call(graph.SWITCH_WORLD, name=name, on=on)

    async def teach(self, command: str) -> str:
        return await self._call(graph.TEACH, command=command)

    async def episodes(self, page: int = 0, deleted: bool = False) -> Any:
        return await self._work(shelf.episodes, page, deleted)

    async def replay(self, name: str) -> Any:
        return await self._work(shelf.replay, name)

    async def relabel(self, name: str, sentences: str, outcome: Ending) -> Any:
        return await self._change(shelf.relabel, name, sentences, outcome)

    async def delete(self, name: str) -> Any:
        return await self._change(shelf.delete, name)

    async def restore(self, name: str) -> Any:
        return await self._change(shelf.restore, name)

    async def _trigger(self, service: str, /) -> str:
        return await self._call(service)

    def _require(self, service: str) -> None:
        if not self.is_ready(service):
            raise LcilError(f"{_SERVICES[service][1]} is not running")

    async def _call(self, service: str, /, **fields: Any) -> str:
        self._require(service)
        (kind, who), client = _SERVICES[service], self._clients[service]
        loop, answered = asyncio.get_running_loop(), asyncio.Event()
        sent = client.call_async(kind.Request(**fields))
        sent.add_done_callback(
            lambda _: loop.is_closed() or loop.call_soon_threadsafe(answered.set)
        )
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(answered.wait(), _REPLY_S.get(service, _USUAL_REPLY_S))
        if not sent.done():
            client.remove_pending_request(sent)
            raise LcilError(f"{who} did not answer")
        if not (reply := sent.result()).success:
            raise LcilError(reply.message)
        return str(reply.message)

    async def _change(self, job: Callable[..., Any], *arguments: Any) -> Any:
        result = await self._work(job, *arguments)
        self._changed()
        return result

    async def _work(self, job: Callable[..., Any], *arguments: Any) -> Any:
        context = multiprocessing.get_context("spawn")
        self._worker = self._worker or ProcessPoolExecutor(1, context, shelf.become_worker)
        try:
            return await asyncio.wrap_future(self._worker.submit(job, self._data, *arguments))
        except BrokenProcessPool:
            self._worker = None
            raise LcilError("the process that reads episodes was killed; try again") from None
