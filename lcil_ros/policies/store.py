"""The models that the learner has made from one trained model, and which of them is in use.

data/models/ID/            ID is that of the trained model, so another one starts afresh
  0001/, 0002/, ...        model folders; none is ever changed or deleted
  state.json               which are in use, and which episodes are set aside
  confirmed/ID.safetensors the doubts of the runs that the operator confirmed, for each model
"""

from pathlib import Path
from typing import Annotated, Literal

import safetensors.numpy
from pydantic import BaseModel, Field

from lcil_ros.core import Array
from lcil_ros.documents import read_document
from lcil_ros.errors import LcilError
from lcil_ros.files import publish_folder, write_atomically
from lcil_ros.policies.folder import find_model, is_model
from lcil_ros.policies.model import read_traces, traces_by_name
from lcil_ros.policies.parts import Contents, Part, Parts, read_contents


class State(BaseModel):
    """`line` holds the model in use, last, and those that it was learned from."""

    version: Literal[1] = 1
    line: list[Annotated[str, Field(pattern=r"^\d{4,}$")]] = []
    set_aside: list[str] = []


class ModelStore:
    def __init__(self, data: Path, trained: str | Path) -> None:
        self._trained = find_model(trained)
        self.folder = data.expanduser().resolve() / "models" / read_contents(self._trained).id
        self._state_file = self.folder / "state.json"

    @property
    def state(self) -> State:
        return read_document(State, self._state_file) if self._state_file.exists() else State()

    @property
    def current(self) -> Path:
        return self.line[-1]

    @property
    def line(self) -> list[Path]:
        """From the trained model to the one in use."""
        return [self._trained, *(self.folder / name for name in self.state.line)]

    def history(self) -> list[tuple[Path, float, Contents]]:
        """Each model of the line that is still there, and when it was made."""
        return [
            (one, one.stat().st_mtime, read_contents(one)) for one in self.line if is_model(one)
        ]

    def add(self, model: Parts, learned_from: Path) -> Path:
        """The model is whole on the disk before it is named as the one in use."""
        folder, state = self._next_folder(), self.state
        model.save(folder)
        state.line[self.line.index(learned_from) :] = [folder.name]
        self._write(state)
        return folder

    def adopt(self, draft: Path) -> None:
        """Takes a model that was learned elsewhere, from a folder within the store, into use."""
        publish_folder(draft, folder := self._next_folder())
        self._write(State(line=[folder.name], set_aside=self.state.set_aside))

    def use(self, model_id: str) -> bool:
        """Says whether the store has that model, which is then the one in use."""
        for folder in [self._trained, *self._learned()]:
            if is_model(folder) and read_contents(folder).id == model_id:
                line = [] if folder == self._trained else [folder.name]
                self._write(State(line=line, set_aside=self.state.set_aside))
                return True
        return False

    def set_aside(self, episodes: list[str]) -> None:
        state = self.state
        state.set_aside += episodes
        self._write(state)

    def roll_back(self) -> Path:
        """Returns to the model before. What was learned since is set aside, or it would return."""
        state = self.state
        if not state.line:
            raise LcilError("there is nothing to roll back: the trained model is in use")
        undone = read_contents(self.folder / state.line.pop())
        earlier = read_contents(self.folder / state.line[-1] if state.line else self._trained)
        state.set_aside += sorted(undone.episodes - earlier.episodes)
        self._write(state)
        return self.current

    def confirmed(self, model: Part) -> tuple[Array, ...]:
        path = self._confirmed_file(model)
        return read_traces(path, len(model.calibration.names)) if path.exists() else ()

    def save_confirmed(self, model: Part, traces: tuple[Array, ...]) -> None:
        self._confirmed_file(model).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(
            self._confirmed_file(model), safetensors.numpy.save(traces_by_name(traces))
        )

    def _learned(self) -> list[Path]:
        return [path for path in self.folder.glob("*") if path.name.isdigit()]

    def _next_folder(self) -> Path:
        return (
            self.folder / f"{max((int(path.name) for path in self._learned()), default=0) + 1:04}"
        )

    def _confirmed_file(self, model: Part) -> Path:
        return self.folder / "confirmed" / f"{model.manifest.id}.safetensors"

    def _write(self, state: State) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        write_atomically(self._state_file, state.model_dump_json(indent=2) + "\n")
