"""The courier node: brings a robot's episodes to its workstation, and learned models back."""

import os
import threading
import time
from array import array
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from rclpy.node import Node
from std_msgs.msg import String

from lcil_ros.errors import InputError, LcilError, choices
from lcil_ros.files import locked
from lcil_ros.nodes import graph
from lcil_ros.nodes.lineup import ROBOT, WORKSTATION
from lcil_ros.nodes.runtime import declare, run_node, steady_clock
from lcil_ros.parcels import piece
from lcil_ros.robot.robot_file import load_robot
from lcil_ros.srv import Fetch
from lcil_ros.training.exchange import Offer, RobotSide, WorkstationSide

_POLL_S, _RETRY_S = 0.25, 30.0
# A lost request is made again after this long, and later after twice as long, up to the second.
_REPLY_S = (1.0, 16.0)
_NICENESS = 10


class _ClosingError(Exception):
    pass


class CourierNode(Node):
    """There is one on each side. A transfer that loses its link goes on when that is back."""

    def __init__(self) -> None:
        super().__init__("lcil_courier")
        declared = partial(declare, self, read_only=True)
        role, roles = declared("role", "", "robot or workstation"), [ROBOT, WORKSTATION]
        if role not in roles:
            raise InputError(f"a courier has no role '{role}'; {choices(roles)}")
        robot = declared("robot", "", "A robot file, or a name in config/")
        data = Path(declared("data", "lcil_data", "Where episodes are kept")).expanduser()
        model = declared("model", "", "The trained model")
        data.mkdir(parents=True, exist_ok=True)
        self._holding = ExitStack()
        if not self._holding.enter_context(locked(data)):
            raise InputError(
                f"another courier uses {data}; give each side a data folder of its own"
            )
        self._side: RobotSide | WorkstationSide = (
            RobotSide(data, model, load_robot(robot))
            if role == ROBOT
            else WorkstationSide(data, model)
        )
        own, other = (f"{graph.COURIER}/{one}" for one in roles[:: 1 if role == ROBOT else -1])
        self._offered: Offer | None = None
        self._theirs = Offer()
        self._offers = self.create_publisher(String, f"{own}/offer", graph.LATCHED)
        self._make_offer()
        self.create_timer(_POLL_S, self._make_offer, clock=steady_clock())
        self.create_service(Fetch, f"{own}/fetch", self._on_fetch)
        self.create_subscription(String, f"{other}/offer", self._on_offer, graph.LATCHED)
        self._client = self.create_client(Fetch, f"{other}/fetch")
        self._closing = threading.Event()
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()

    def close(self) -> None:
        self._closing.set()
        self._worker.join()
        self._holding.close()

    def _make_offer(self) -> None:
        offer, self._shelf = self._side.offer()
        if offer != self._offered:
            self._offered = offer
            self._offers.publish(String(data=offer.model_dump_json()))

    def _on_offer(self, message: Any) -> None:
        self.get_logger().info("the other machine is in reach", once=True)
        try:
            self._theirs = Offer.model_validate_json(message.data)
        except ValidationError:
            self.get_logger().warning("the other courier's offer is not valid")

    def _on_fetch(self, request: Any, reply: Any) -> Any:
        try:
            if not (self._offered and request.folder in self._offered.folders):
                raise LcilError("it is no longer offered")
            reply.data = array(
                "B", piece(self._shelf / request.folder, request.file, request.offset)
            )
            reply.success = True
        except (LcilError, OSError) as error:
            reply.message = str(error)
        return reply

    def _work(self) -> None:
        failed: dict[str, float] = {}
        while not self._closing.wait(_POLL_S):
            with suppress(_ClosingError, LcilError, OSError):
                chores = self._side.chores(self._theirs, lambda name: partial(self._fetch, name))
                for what, chore in chores.items():
                    if time.monotonic() < failed.get(what, 0.0):
                        continue
                    try:
                        chore()
                        self.get_logger().info(f"took {what}")
                    except (LcilError, OSError) as error:
                        failed[what] = time.monotonic() + _RETRY_S
                        self.get_logger().warning(f"did not take {what}: {error}")

    def _fetch(self, folder: str, file: str, offset: int) -> bytes:
        patience_s, request = _REPLY_S[0], Fetch.Request(folder=folder, file=file, offset=offset)
        while not (reply := self._reply(request, patience_s)):
            patience_s = min(2 * patience_s, _REPLY_S[1])
        if not reply.success:
            raise LcilError(reply.message)
        return bytes(reply.data)

    def _reply(self, request: Any, patience_s: float) -> Any:
        while not self._client.service_is_ready() and not self._closing.wait(_POLL_S):
            pass
        future, until = self._client.call_async(request), time.monotonic() + patience_s
        while not future.done() and time.monotonic() < until:
            if self._closing.wait(0.002):
                raise _ClosingError
        self._client.remove_pending_request(future)
        return future.result() if future.done() else None


def main() -> None:
    os.nice(_NICENESS)
    run_node(CourierNode)


if __name__ == "__main__":
    main()
