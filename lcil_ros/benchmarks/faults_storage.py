"""Kills the recorder, the learner and lcil train at random moments, and fills their disk.

Many kills wait until the victim is writing. The others come at any time in its work.
"""

import random
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from std_srvs.srv import SetBool

from lcil_ros.benchmarks.faults_cart import ROBOT, Account, Cart
from lcil_ros.benchmarks.faults_victims import Victim, fill, forbid_writing, small_disk
from lcil_ros.episodes.folder import IN_PROGRESS
from lcil_ros.episodes.recovery import recover_takes
from lcil_ros.episodes.writer import recorded_topics
from lcil_ros.errors import LcilError
from lcil_ros.nodes import graph
from lcil_ros.nodes.client import Operator
from lcil_ros.nodes.isolation import isolate
from lcil_ros.nodes.processes import ros_arguments
from lcil_ros.policies.model import load_model
from lcil_ros.policies.store import ModelStore
from lcil_ros.progress import tell
from lcil_ros.robot.ticks import TICK_TOPIC
from lcil_ros.srv import StartDemonstration

KILLS = 200
# Who is killed in one data folder, in a random order, before it is checked.
_ROUND = ["recorder"] * 4 + ["learner"] * 3 + ["trainer"] * 3
_STEPS = 30
_PATIENCE_S = 60.0
_MAX_UNHEARD = 10
_LONGEST_TAKE_S = 2.0
# About how long a burst of writing lasts.
_WRITING_S = 0.01
_DRAFTS = ".*draft*/*"


def measure_storage(seed: int, kills: int = KILLS) -> dict[str, float]:
    isolate()
    with tempfile.TemporaryDirectory() as scratch, Operator() as operator:
        trial = _Trial(Path(scratch), operator, random.Random(seed))
        while (left := kills - trial.figures["kills"]) > 0:
            trial.kill_some(trial.rng.sample(_ROUND, min(left, len(_ROUND))))
            tell(f"{trial.figures['kills']} kills, {trial.figures['episodes_lost']} episodes lost")
        trial.fill_the_disk()
    return {**trial.figures, "worst_loss_s": max(trial.losses_s, default=0.0)}


class _Trial:
    def __init__(self, scratch: Path, operator: Operator, rng: random.Random) -> None:
        self.rng, self._scratch, self._operator, self._cart = rng, scratch, operator, Cart()
        self.figures: Counter[str] = Counter(
            episodes_lost=0, damaged_models=0, kills=0, recorders_unheard=0
        )
        self.losses_s: list[float] = []
        self._unfinished: set[Path] = set()
        self._lives, self._first, self._data = 0, scratch / "first", scratch / "first"
        (scratch / "cart.yaml").write_text(ROBOT)
        for _ in range(3):
            self._cart.record(self._first)
        self._finish(self._trainer("model"))
        started = time.monotonic()
        self._finish(self._trainer("retrained"))
        self._work_s = time.monotonic() - started
        load_model(self._first / "model")
        types = recorded_topics(self._cart.robot)
        self._publishers = {
            topic: operator.node.create_publisher(graph.message_class(types[topic]), topic, 100)
            for topic in ("odom", TICK_TOPIC)
        }
        operator.node.create_timer(1 / self._cart.robot.rate_hz, self._tick)

    def kill_some(self, victims: list[str]) -> None:
        self._begin(Path(tempfile.mkdtemp(dir=self._scratch)))
        ways = {
            "recorder": self._kill_recorder,
            "learner": self._kill_learner,
            "trainer": self._kill_trainer,
        }
        for victim in victims:
            ways[victim]()
            self._account.note_kept()
        self._check()

    def fill_the_disk(self) -> None:
        """Where nothing can be mounted, a limit of no bytes on each file stands in."""
        (folder := self._scratch / "small").mkdir()
        with small_disk(folder) as mounted:
            self.figures["full_disk_is_tmpfs"] = mounted
            self._begin(folder)
            self._cart.record(folder)
            self._account.note_kept()
            with self._recorder() as recorder:
                sentence, first = self._start_take()
                self._operator.pause(_LONGEST_TAKE_S)
                self._account.takes[sentence] = range(first, self._cart.ticks)
                if mounted:
                    fill(folder / "ballast")
                else:
                    forbid_writing(recorder.process.pid or -1)
                self._operator.pause(_LONGEST_TAKE_S)
                reply = self._operator.request(SetBool, self._finish_service, data=True)
                refusals = [not reply.success and recorder.process.is_alive()]
            refusals.append(self._finish(self._trainer("retrained", mounted)) != 0)
            heard = len(self._operator.learning)
            with self._learner(mounted), suppress(LcilError):
                self._operator.wait(lambda: self._has_failed(heard), "", _PATIENCE_S)
            refusals.append(self._has_failed(heard))
            self.figures["full_disk_unreported"] = refusals.count(False)
            (folder / "ballast").unlink(missing_ok=True)
            self._check()

    def _has_failed(self, heard: int) -> bool:
        return any(report.state == "failed" for report in self._operator.learning[heard:])

    def _begin(self, data: Path) -> None:
        self._data = Path(shutil.copytree(self._first, data, dirs_exist_ok=True))
        self._account = Account(data, self._cart.robot.rate_hz)
        self._account.note_kept()

    def _check(self) -> None:
        recover_takes(self._data, lambda _: None)
        self.figures["episodes_lost"] += self._account.lost()
        self.figures["takes_checked"] += len(self._account.takes)
        self.losses_s += self._account.losses_s()
        store = ModelStore(self._data, self._data / "model")
        models = {*store.folder.glob("[0-9]*"), *self._data.glob("retrained*")}
        try:
            models |= set(store.line)
        except LcilError:
            self.figures["damaged_models"] += 1
        for model in models:
            self.figures["models_checked"] += 1
            try:
                load_model(model)
            except LcilError:
                self.figures["damaged_models"] += 1

    def _kill_recorder(self) -> None:
        moment = self.rng.choice(["starting a take", "in a take", "in a take", "finishing"])
        cut = any(self._data.glob(f"{IN_PROGRESS}/[!.]*"))
        with self._recorder() as recorder, self._unless_unheard(recorder):
            if cut and self.rng.random() < 0.3:
                self._until_writing(recorder, self._data / IN_PROGRESS, 2.0)
            elif moment == "starting a take":
                self._ask(StartDemonstration, self._start_service, command="never confirmed")
                self._until_writing(recorder, self._data / IN_PROGRESS, 2.0)
            else:
                sentence, first = self._start_take()
                self._operator.pause(self.rng.uniform(0, _LONGEST_TAKE_S))
                self._account.takes[sentence] = range(first, self._cart.ticks)
                if moment == "finishing":
                    reply = self._ask(SetBool, self._finish_service, data=True)
                    self._operator.pause(self.rng.uniform(0, 4 * _WRITING_S))
                    if reply.done() and reply.result().success:
                        self._account.confirmed.add(sentence)
            self._kill(recorder)

    @contextmanager
    def _unless_unheard(self, recorder: Victim) -> Iterator[None]:
        """A new recorder now and then runs but is not found over DDS. No take has begun then."""
        try:
            yield
        except LcilError as error:
            self.figures["recorders_unheard"] += 1
            if not recorder.process.is_alive() or self.figures["recorders_unheard"] > _MAX_UNHEARD:
                raise LcilError(f"{error} (exit status {recorder.process.exitcode})") from None
            tell(f"trying another recorder: {error}")

    def _kill_learner(self) -> None:
        self._cart.record(self._data)
        self._account.note_kept()
        with self._learner() as learner:
            self._at_any_time(learner, ModelStore(self._data, self._data / "model").folder)

    def _kill_trainer(self) -> None:
        with self._trainer("retrained") as trainer:
            self._at_any_time(trainer, self._data)

    def _at_any_time(self, victim: Victim, written: Path) -> None:
        if self.rng.random() < 0.5:
            self._until_writing(victim, written, 4 * self._work_s)
        else:
            time.sleep(self.rng.uniform(0, self._work_s))
        self._kill(victim)

    def _until_writing(self, victim: Victim, folder: Path, most_s: float) -> None:
        until, known = time.monotonic() + most_s, set(folder.glob(_DRAFTS))
        while time.monotonic() < until and victim.process.is_alive():
            with suppress(OSError):
                if set(folder.glob(_DRAFTS)) - known:
                    break
            self._operator.pause(0.0005)
        time.sleep(self.rng.uniform(0, _WRITING_S) * self.rng.random())

    def _kill(self, victim: Victim) -> None:
        """One that has ended by itself does not count."""
        before = self._unfinished
        if victim.kill():
            self.figures["kills"] += 1
            self._unfinished = {*self._data.rglob(_DRAFTS), *self._data.glob(f"{IN_PROGRESS}/*/*")}
            self.figures[f"{victim.name}_kills_while_writing"] += bool(self._unfinished - before)

    def _tick(self) -> None:
        for topic, raw in self._cart.step(time.time()).items():
            self._publishers[topic].publish(raw)

    def _recorder(self) -> Victim:
        # A killed node's services stay in the graph for a while, so each life has its own.
        self._lives += 1
        self._start_service, self._finish_service = f"start_{self._lives}", f"end_{self._lives}"
        parameters = {"robot": self._scratch / "cart.yaml", "data": self._data}
        remappings = [
            *("-r", f"{graph.START_DEMONSTRATION}:={self._start_service}"),
            *("-r", f"{graph.FINISH_DEMONSTRATION}:={self._finish_service}"),
        ]
        return Victim("recorder", [*_node_arguments(parameters), *remappings])

    def _learner(self, may_write: bool = True) -> Victim:
        parameters = {"data": self._data, "model": self._data / "model", "steps": _STEPS}
        arguments = _node_arguments(parameters | {"device": "cpu"})
        return Victim("learner", arguments, may_write)

    def _trainer(self, out: str, may_write: bool = True) -> Victim:
        options = ["--policy", "bayes", "--device", "cpu", "--steps", _STEPS]
        arguments = ["train", "--data", self._data, "--out", self._data / out, *options]
        return Victim("trainer", arguments, may_write)

    def _finish(self, victim: Victim) -> int | None:
        with victim:
            victim.process.join(_PATIENCE_S)
            return victim.process.exitcode

    def _start_take(self) -> tuple[str, int]:
        """Its sentence, and its first tick."""
        sentence = f"drive to place {self._lives}"
        self._operator.meet_recorder(self._start_service, self._finish_service)
        self._operator.call(StartDemonstration, self._start_service, command=sentence)
        return sentence, self._cart.ticks

    def _ask(self, kind: Any, service: str, **fields: object) -> Any:
        """Does not wait for the reply."""
        client = self._operator.node.create_client(kind, service)
        self._operator.wait(client.service_is_ready, service)
        return client.call_async(kind.Request(**fields))


def _node_arguments(parameters: dict[str, Any]) -> list[str]:
    return [*ros_arguments(parameters), "--disable-external-lib-logs"]
