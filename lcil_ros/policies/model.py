"""A trained model, and its folder. Nothing in it is ever unpickled.

manifest.json            the format's version, the robot, the tasks, the preprocessor, the threshold
weights.safetensors      the network
calibration.safetensors  the doubts on held-out episodes, from which the threshold follows
"""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch
from pydantic import BaseModel, Field, ValidationError
from safetensors import SafetensorError

from lcil_ros.control.asking import Alarm, Calibration
from lcil_ros.errors import InputError, choices
from lcil_ros.files import publish_folder, share_folder
from lcil_ros.policies.inputs import Preprocessor
from lcil_ros.policies.network import Network
from lcil_ros.policies.presets import Preset
from lcil_ros.robot.robot_file import explain
from lcil_ros.robot.spec import Robot, differences

MANIFEST = "manifest.json"
WEIGHTS = "weights.safetensors"
CALIBRATION = "calibration.safetensors"


class Task(BaseModel):
    sentences: Annotated[list[str], Field(min_length=1)]
    episodes: int
    longest_s: Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Manifest(BaseModel):
    """`threshold` is the one for the default settings; the calibration gives any other."""

    version: Literal[1] = 1
    policy: str
    preset: Preset
    robot: str
    fingerprint: dict[str, str]
    tasks: Annotated[list[Task], Field(min_length=1)]
    text_encoder: str
    word_width: int
    vocabulary: list[str]
    preprocessor: Preprocessor
    seed: int
    trained_on: list[str]
    held_out: list[str]
    doubts: list[str] = []
    threshold: float = 0.0

    def build_network(self) -> Network:
        return Network(
            self.preset, self.preprocessor, len(self.tasks), self.vocabulary, self.word_width
        )


@dataclass
class Model:
    manifest: Manifest
    network: Network
    calibration: Calibration

    def check_fits(self, robot: Robot) -> None:
        ours, theirs = self.manifest.fingerprint, robot.fingerprint
        if found := differences(ours, theirs, "the model", "the robot file"):
            raise InputError(
                f"the model does not fit the robot '{robot.name}'; train one for it. "
                + "; ".join(found)
            )

    def save(self, folder: Path) -> Path | None:
        """The folder appears whole or not at all. Returns where a model that was there went."""
        check_writable(folder)
        manifest = self.manifest.model_copy(
            update={
                "doubts": list(self.calibration.names),
                "threshold": Alarm(self.calibration).threshold,
            }
        )
        weights = {name: one.cpu().contiguous() for name, one in self.network.state_dict().items()}
        traces = {f"{at:05}": trace for at, trace in enumerate(self.calibration.traces)}
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".draft-") as scratch:
            draft = Path(scratch) / "model"
            draft.mkdir()
            (draft / MANIFEST).write_text(manifest.model_dump_json(indent=1), encoding="utf-8")
            (draft / WEIGHTS).write_bytes(safetensors.torch.save(weights))
            (draft / CALIBRATION).write_bytes(safetensors.numpy.save(traces))
            earlier = _set_aside(folder) if (folder / MANIFEST).exists() else None
            publish_folder(draft, folder)
        return earlier


def check_writable(folder: Path) -> None:
    """Refuses a place where saving a model would cost something else."""
    taken = folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
    if taken and not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} exists and is not a model; name a new folder")
    folder.parent.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(tempfile.mkdtemp(dir=folder.parent))


def _set_aside(folder: Path) -> Path:
    number = 1
    while (earlier := folder.with_name(f"{folder.name}.{number}")).exists():
        number += 1
    return folder.rename(earlier)


def find_model(path_or_name: str | Path) -> Path:
    """A model's folder, or the one of that name in models/."""
    path = Path(path_or_name).expanduser()
    if (path / MANIFEST).is_file():
        return path.resolve()
    shipped = {one.parent.name: one.parent for one in share_folder().glob(f"models/*/{MANIFEST}")}
    if str(path_or_name) in shipped:
        return shipped[str(path_or_name)]
    raise InputError(
        f"'{path_or_name}' is not a model folder: it has no {MANIFEST}. Give the folder that "
        f"lcil train wrote, or a built-in name ({choices(shipped)})"
    )


def load_model(path_or_name: str | Path, device: torch.device | None = None) -> Model:
    folder = find_model(path_or_name)
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_text(encoding="utf-8-sig"))
        network = manifest.build_network()
        network.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS))
        stored = safetensors.numpy.load_file(folder / CALIBRATION)
    except ValidationError as error:
        raise InputError(f"{folder / MANIFEST}: {explain(error)}") from None
    except (OSError, RuntimeError, SafetensorError, UnicodeError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"the model in {folder} is damaged ({cause}); train it again") from None
    traces = tuple(trace for _, trace in sorted(stored.items()))
    sound = [t.shape[1:] == (len(manifest.doubts),) and np.isfinite(t).all() for t in traces]
    if not traces or not all(sound):
        raise InputError(f"{folder / CALIBRATION} does not match the manifest; train it again")
    return Model(manifest, network.to(device).eval(), Calibration(tuple(manifest.doubts), traces))
