"""The learner node: fine-tunes on each new demonstration, at a lower priority than control."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import cv2
from rclpy.node import Node
from std_srvs.srv import Trigger

from lcil_ros.errors import LcilError
from lcil_ros.files import explain_failure
from lcil_ros.msg import Learning, ModelLine, ModelSummary
from lcil_ros.nodes import graph
from lcil_ros.nodes.runtime import declare, run_node
from lcil_ros.robot.ticks import TICK_TOPIC

_POLL_S = 0.1
_STEPS_BETWEEN_LOOKS = 10
_NICENESS = 10
_DISCOVERY_S, _CONTROL_LOADS_S = 1.5, 10.0


class _BrokenOffError(Exception):
    """A newer episode has come, or the node is closing."""


class LearnerNode(Node):
    def __init__(self) -> None:
        super().__init__("lcil_learner")
        declared = partial(declare, self, read_only=True)
        data = Path(declared("data", "lcil_data", "Where episodes are kept")).expanduser()
        model = declared("model", "", "The trained model to go on from")
        device = declared("device", "auto", "auto, cpu or cuda")
        self._steps = declared("steps", 0, "Gradient steps for each new model; 0 is the default")
        self._reports = self.create_publisher(Learning, graph.LEARNING, graph.LATCHED)
        self._closing, self._deciding = threading.Event(), threading.Lock()
        self._worker = threading.Thread(target=self._work, daemon=True)
        if not (declared("learn", True, "Learn from new episodes") and model):
            self._report("idle", "not learning: " + ("learn is false" if model else "no model"))
            return
        self._let_control_load()
        import torch

        from lcil_ros.policies.device import pick_device
        from lcil_ros.training.learner import Learner

        # One core is left to the robot.
        torch.set_num_threads(
            max(1, min(torch.get_num_threads(), len(os.sched_getaffinity(0)) - 1))
        )
        self._learner = Learner(data, model, pick_device(device), self.get_logger().warning)
        self._line = self.create_publisher(ModelLine, graph.MODELS, graph.LATCHED)
        self.create_service(Trigger, graph.ROLL_BACK, self._on_roll_back)
        self._list_models()
        self._worker.start()

    def close(self) -> None:
        self._closing.set()
        if self._worker.is_alive():
            self._worker.join()

    def _let_control_load(self) -> None:
        """On a small machine, two processes that load at once each take twice as long."""
        until = time.monotonic() + _CONTROL_LOADS_S
        time.sleep(_DISCOVERY_S)
        while time.monotonic() < until and self.count_publishers(
            graph.STATUS
        ) > self.count_publishers(TICK_TOPIC):
            time.sleep(_POLL_S)

    def _work(self) -> None:
        # Episodes that are still waiting after an attempt are tried again only with a new one.
        tried: list[str] = []
        with suppress(_BrokenOffError):
            self._report("preparing", "reading the earlier episodes")
            self._attempt(self._prepare)
        while not self._closing.wait(_POLL_S):
            with suppress(_BrokenOffError, LcilError, OSError), self._deciding:
                if (names := self._learner.waiting()) and names != tried:
                    self._attempt(partial(self._learn, names))
                    tried = [name for name in self._learner.waiting() if name in names]

    def _attempt(self, work: Callable[[], tuple[str, str]]) -> None:
        try:
            detail, model = work()
            self._report("idle", detail, model=model)
        except _BrokenOffError:
            raise
        except OSError as error:
            self._report("failed", f"the model stays as it is: {explain_failure(error)}")
        except Exception as error:
            self._report("failed", str(error) if isinstance(error, LcilError) else repr(error))

    def _prepare(self) -> tuple[str, str]:
        self._learner.prepare(self._check_open)
        return "ready to learn", ""

    def _learn(self, names: list[str]) -> tuple[str, str]:
        def look(done: int, steps: int, _: float) -> None:
            if done % _STEPS_BETWEEN_LOOKS == 1:
                self._check_open()
                if self._learner.waiting() != names:
                    raise _BrokenOffError
                self._report(
                    "learning", f"from {len(names)} new take" + "s" * (len(names) > 1), done / steps
                )

        self.get_logger().info(f"learning from {len(names)} new episodes")
        made = self._learner.learn(names, look, self._steps or None)
        self._list_models()
        if set(self._learner.waiting()) - set(names):
            raise _BrokenOffError
        if made is None:
            return "the new episodes teach nothing", ""
        return f"learned, as model {made.name}", str(made)

    def _check_open(self) -> None:
        if self._closing.is_set():
            raise _BrokenOffError

    def _on_roll_back(self, _: Any, reply: Any) -> Any:
        if not self._deciding.acquire(timeout=1.0):
            reply.message = "a new model is being learned; roll back when that has ended"
            return reply
        try:
            reply.success, reply.message = True, f"back to {self._learner.store.roll_back()}"
            self._list_models()
            self._report("idle", reply.message)
        except (LcilError, OSError) as error:
            reply.success, reply.message = False, str(error)
        finally:
            self._deciding.release()
        return reply

    def _list_models(self) -> None:
        models = [
            ModelSummary(
                folder=str(folder),
                made=made,
                taught=contents.taught,
                episodes=len(contents.episodes),
            )
            for folder, made, contents in self._learner.store.history()
        ]
        self._line.publish(ModelLine(models=models))

    def _report(self, state: str, detail: str, progress: float = 0.0, model: str = "") -> None:
        stamp = self.get_clock().now().to_msg()
        self._reports.publish(
            Learning(stamp=stamp, state=state, detail=detail, progress=progress, model=model)
        )
        if state == "failed":
            self.get_logger().warning(detail)
        elif state != "learning":
            self.get_logger().info(detail)


def main() -> None:
    os.nice(_NICENESS)
    cv2.setNumThreads(0)
    run_node(LearnerNode)


if __name__ == "__main__":
    main()
