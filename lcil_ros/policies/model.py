"""A trained model, and its folder. Nothing in it is ever unpickled.

manifest.json            the format's version, the robot, the tasks, the preprocessor, the threshold
weights.safetensors      the network
familiarity.safetensors  the usual scenes and responses
calibration.safetensors  the doubts on familiar episodes, from which the threshold follows
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch
from pydantic import BaseModel, Field, FiniteFloat, model_validator
from safetensors import SafetensorError

from lcil_ros.control.asking import Alarm, Calibration
from lcil_ros.core import Array
from lcil_ros.documents import read_document
from lcil_ros.errors import InputError
from lcil_ros.language.tasks import with_wordings
from lcil_ros.language.word_vectors import encoder_mark, word_vectors
from lcil_ros.policies.backbone import Backbone
from lcil_ros.policies.extent import Extent
from lcil_ros.policies.familiarity import Familiarity
from lcil_ros.policies.flow import Chunks
from lcil_ros.policies.folder import MANIFEST, damaged_model, find_model, way_to, write_model
from lcil_ros.policies.inputs import Preprocessor, Scale, Window
from lcil_ros.policies.looks import Looks
from lcil_ros.policies.network import Network
from lcil_ros.policies.presets import Preset
from lcil_ros.policies.steps import MAX_NAMES, StepShape
from lcil_ros.robot.spec import Robot

WEIGHTS = "weights.safetensors"
FAMILIARITY = "familiarity.safetensors"
CALIBRATION = "calibration.safetensors"


class Task(BaseModel):
    """`episodes` names its demonstrations, oldest first.

    A `gesture` goes by its progress alone, which it needs on a scale of its own. Only a model
    with chunks has an `extent`. `steps` are the names that its expert has given to steps.
    """

    sentences: Annotated[list[str], Field(min_length=1)]
    episodes: list[str]
    longest_s: Annotated[float, Field(ge=0, allow_inf_nan=False)]
    gesture: Scale | None = None
    extent: Extent | None = None
    steps: Annotated[list[str], Field(max_length=MAX_NAMES)] = []


class Manifest(BaseModel):
    """`threshold` is the one for the default settings; the calibration gives any other.

    `id` is a hash of the weights. `data` leads from the model's folder to the data folder.
    `combinations` are commands that were never shown, but that the model may be given.
    `clauses` says that most commands had several at the first training.
    Version 1 has no `chunks`, no `backbone` and no rotations. Version 3 has `steps`, and only a
    model with those is given it.
    """

    version: Literal[1, 2, 3] = 2
    id: Annotated[str, Field(pattern=r"^[0-9a-f]*$")] = ""
    data: str = ""
    policy: str
    preset: Preset
    robot: str
    fingerprint: dict[str, str]
    tasks: Annotated[list[Task], Field(min_length=1)]
    combinations: list[str] = []
    clauses: bool = False
    chunks: Chunks | None = None
    steps: StepShape | None = None
    backbone: Backbone = ""
    text_encoder: str
    word_width: Annotated[int, Field(ge=0, le=16384)]
    encoder_mark: list[FiniteFloat]
    vocabulary: list[str]
    preprocessor: Preprocessor
    seed: int
    trained_on: list[str]
    held_out: list[str]
    doubts: list[str] = []
    threshold: float = 0.0

    @model_validator(mode="after")
    def _check(self) -> "Manifest":
        if not 0.5 <= float(self.fingerprint.get("rate_hz", "0")) <= 500:
            raise ValueError("fingerprint.rate_hz must be from 0.5 to 500")
        fields = len(self.preprocessor.action.mean)
        if self.chunks and len(self.chunks.relative) != fields:
            raise ValueError("chunks.slack does not fit the actions")
        if not self.steps and any(task.steps for task in self.tasks):
            raise ValueError("a task has steps, but the model has none")
        for scale in filter(None, (task.gesture for task in self.tasks)):
            if not len(scale.mean) == len(scale.deviation) == 1 + fields:
                raise ValueError("a task's gesture does not fit the actions")
        for extent in filter(None, (task.extent for task in self.tasks)):
            if not (
                self.chunks and len(extent.low) == len(extent.high) == len(extent.moves) == fields
            ):
                raise ValueError("a task's extent does not fit the actions")
        return self

    @property
    def rate_hz(self) -> float:
        return float(self.fingerprint["rate_hz"])

    @property
    def has_positions(self) -> bool:
        return bool(self.chunks and any(self.chunks.relative))

    @property
    def episodes(self) -> set[str]:
        return {*self.trained_on, *self.held_out}

    def commands(self, wordings: Mapping[str, str]) -> list[list[str]]:
        """The sentences of each task and then of each combination, with the explained wordings."""
        known = [task.sentences for task in self.tasks] + [[one] for one in self.combinations]
        return with_wordings(known, wordings)

    def task_with(self, sentence: str) -> Task | None:
        return next((task for task in self.tasks if sentence in task.sentences), None)

    def window(self, sentence: str, progress: Sequence[float]) -> Window:
        """For a run of the task that has this sentence."""
        own = (task := self.task_with(sentence)) and task.gesture
        scales = self.preprocessor.model_copy(update={"progress": own} if own else {})
        return Window(scales, self.preset.window, progress)

    def word_vectors(self, sentences: Sequence[str]) -> list[torch.Tensor]:
        """With another encoder, a command would start some other task."""
        mark = encoder_mark(self.text_encoder)
        if len(mark) != len(self.encoder_mark) or not np.allclose(
            mark, self.encoder_mark, atol=0.01
        ):
            raise InputError(
                f"the text encoder '{self.text_encoder}' is not the one that the model was trained "
                "with; put that one back, or train again"
            )
        return word_vectors(self.text_encoder, sentences)

    def build_network(self) -> Network:
        words = len(self.tasks), self.vocabulary, self.word_width, self.clauses
        return Network(
            self.preset, self.preprocessor, *words, self.chunks, self.backbone, self.steps
        )


@dataclass
class Model:
    manifest: Manifest
    network: Network
    familiarity: Familiarity
    looks: Looks
    calibration: Calibration

    def check_fits(self, robot: Robot) -> None:
        robot.check_fits(self.manifest.fingerprint)

    def save(self, folder: Path, data: Path | None = None) -> Path | None:
        """The folder appears whole or not at all. Returns where a model that was there went."""
        return write_model(folder, self.files(way_to(data, folder)))

    def files(self, data: str) -> dict[str, bytes]:
        tensors = {name: one.cpu().contiguous() for name, one in self.network.state_dict().items()}
        weights = safetensors.torch.save(tensors)
        self.manifest = self.manifest.model_copy(
            update={
                "id": hashlib.sha256(weights).hexdigest()[:12],
                "data": data,
                "doubts": list(self.calibration.names),
                "threshold": Alarm(self.calibration).threshold,
            }
        )
        return {
            MANIFEST: self.manifest.model_dump_json(indent=1).encode(),
            WEIGHTS: weights,
            FAMILIARITY: safetensors.numpy.save(vars(self.familiarity) | vars(self.looks)),
            CALIBRATION: safetensors.numpy.save(traces_by_name(self.calibration.traces)),
        }


def read_manifest(folder: Path) -> Manifest:
    return read_document(Manifest, folder / MANIFEST)


def load_model(path_or_name: str | Path, device: torch.device | None = None) -> Model:
    folder = find_model(path_or_name)
    manifest = read_manifest(folder)
    try:
        weights = safetensors.torch.load_file(folder / WEIGHTS)
        network = manifest.build_network()
        network.load_state_dict(weights)
        usual = safetensors.numpy.load_file(folder / FAMILIARITY)
        looks = Looks(*(usual.pop(field.name) for field in fields(Looks)))
        familiarity = Familiarity(**usual)
    except (KeyError, OSError, RuntimeError, SafetensorError, TypeError) as error:
        raise damaged_model(folder, error) from None
    traces = read_traces(folder / CALIBRATION, len(manifest.doubts))
    calibration = Calibration(tuple(manifest.doubts), traces)
    return Model(manifest, network.to(device).eval(), familiarity, looks, calibration)


def traces_by_name(traces: tuple[Array, ...]) -> dict[str, Array]:
    return {f"{at:05}": trace for at, trace in enumerate(traces)}


def read_traces(path: Path, doubts: int) -> tuple[Array, ...]:
    try:
        traces = tuple(trace for _, trace in sorted(safetensors.numpy.load_file(path).items()))
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path} is damaged ({error})") from None
    if not traces or not all(t.shape[1:] == (doubts,) and np.isfinite(t).all() for t in traces):
        raise InputError(f"{path} is damaged: it does not match the model's manifest")
    return traces
