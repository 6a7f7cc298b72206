"""Keeps the control node's model the one that the learner's store names."""

from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import torch

from lcil_ros.control.asking import Alarm, AskingSettings
from lcil_ros.control.controller import Controller
from lcil_ros.core import Goal, Refusal
from lcil_ros.errors import InputError
from lcil_ros.language.wordings import keep_wording, read_wordings
from lcil_ros.policies.device import enough_memory, pick_device
from lcil_ros.policies.parts import load_parts
from lcil_ros.policies.repertoire import Repertoire
from lcil_ros.policies.store import ModelStore


@dataclass(frozen=True)
class Loaded:
    folder: Path
    policy: Repertoire
    alarms: dict[str, Alarm]


class Models:
    """The first model is loaded at once. Later ones load in a thread, so that no tick waits."""

    def __init__(
        self,
        controller: Controller,
        data: Path,
        trained: str,
        device: str,
        asking: AskingSettings,
        given: Mapping[str, Goal],
    ) -> None:
        # One small frame at a time gains nothing from threads, and they would wait on each other.
        torch.set_num_threads(1)
        self._controller, self._device = controller, pick_device(device)
        self._data, self._store = data.expanduser(), ModelStore(data, trained)
        self._given = given
        self._thread = ThreadPoolExecutor(1)
        self._loading: Future[Loaded] | None = None
        self._named = self._store.current
        self._swap(self._load(self._named), asking)

    def refresh(self, asking: AskingSettings) -> bool:
        """Says whether another model is now in use. One that fails to load raises, once."""
        if (named := self._store.current) != self._named:
            self._named, self._loading = named, self._thread.submit(self._load, named)
        if not (self._loading and self._loading.done()):
            return False
        loading, self._loading = self._loading, None
        if not self._swap(loading.result(), asking):
            self._loading = loading
        return self._loading is None

    def confirm(self) -> float:
        threshold = self._controller.confirm()
        for name, part in self.in_use.policy.parts.by_name.items():
            if (alarm := self.in_use.alarms[name]) is self._controller.alarm:
                self._store.save_confirmed(part, alarm.confirmed)
        return threshold

    def explain(self, wording: str, meant: str) -> None:
        """Keeps `wording` for the taught command that `meant` names. Any thread may call it."""
        policy = self.in_use.policy
        if isinstance(understood := policy.understand(meant), Refusal):
            raise InputError(f"that is no help: {understood.reason}")
        if len(understood) != 1:
            raise InputError("a new wording can stand for one taught command only")
        keep_wording(self._data, wording, understood[0].task)
        policy.keep_wordings(read_wordings(self._data))

    @enough_memory()
    def _load(self, folder: Path) -> Loaded:
        parts = load_parts(folder, self._device)
        parts.check_fits(self._controller.robot)
        alarms = {
            name: Alarm(part.calibration, confirmed=self._store.confirmed(part))
            for name, part in parts.by_name.items()
        }
        policy = Repertoire(parts, read_wordings(self._data), self._given, self._controller.robot)
        policy.warm_up()
        return Loaded(folder, policy, alarms)

    def _swap(self, loaded: Loaded, asking: AskingSettings) -> bool:
        if swapped := self._controller.swap(loaded.policy, loaded.alarms):
            self.in_use = loaded
            for alarm in loaded.alarms.values():
                alarm.configure(asking)
        return swapped
