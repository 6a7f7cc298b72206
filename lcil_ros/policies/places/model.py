"""What a model knows of places, and its two files in the model's folder."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Literal

import cv2
import numpy as np
import safetensors.numpy
import torch
from pydantic import BaseModel, Field
from safetensors import SafetensorError
from torch import Tensor

from lcil_ros.control.asking import Calibration
from lcil_ros.core import Array
from lcil_ros.documents import read_document
from lcil_ros.policies.familiarity import mahalanobis
from lcil_ros.policies.folder import PLACES_MANIFEST, damaged_model
from lcil_ros.policies.inputs import Preprocessor, expose
from lcil_ros.policies.looks import Looks
from lcil_ros.policies.places.graph import PlaceGraph
from lcil_ros.policies.places.network import EMBEDDING, GoalNetwork

PLACES_ARRAYS = "places.safetensors"
_QUALITY, _LEAST_PIXELS = 92, 30


class PlacesManifest(BaseModel):
    """`places` gives each name's node. `pose_frame` is the frame of the nodes' poses, if any."""

    version: Literal[1] = 1
    id: Annotated[str, Field(pattern=r"^[0-9a-f]*$")] = ""
    data: str = ""
    robot: str
    fingerprint: dict[str, str]
    rate_hz: Annotated[float, Field(ge=0.5, le=500)]
    preprocessor: Preprocessor
    seed: int
    episodes: list[str]
    places: dict[str, Annotated[int, Field(ge=0)]] = {}
    pose_frame: str = ""
    doubts: list[str] = []


@dataclass(frozen=True)
class Sight:
    """What the network makes of some ticks. `images` are exposed, and `scenes` are summaries."""

    images: list[Array]
    scenes: Array
    features: Tensor
    known: Tensor
    psi: Tensor


@dataclass
class PlacesModel:
    """`pictures` has a JPEG of each node, for each camera."""

    manifest: PlacesManifest
    network: GoalNetwork
    graph: PlaceGraph
    pictures: dict[str, list[bytes]]
    scene_mean: Array
    scene_whitening: Array
    looks: Looks
    calibration: Calibration

    def look(self, observations: Mapping[str, Array]) -> Sight:
        """Each has a row for each tick."""
        scales, rows = self.manifest.preprocessor, len(next(iter(observations.values())))
        pictures = [observations[name] for name in scales.cameras]
        return look(self.network, scales, pictures, scales.raw_state(dict(observations), rows))

    def stored(self, nodes: Array) -> tuple[list[Array], Array]:
        """Each camera's pictures at these nodes, and their raw states."""
        pictures = [
            np.array([from_jpeg(one[at]) for at in nodes]) for one in self.pictures.values()
        ]
        return pictures, self.graph.states[nodes]

    def doubts(self, sight: Sight) -> list[dict[str, float]]:
        novelty = mahalanobis(sight.scenes, self.scene_mean, self.scene_whitening).tolist()
        return [
            {"novelty": new} | self.looks.doubts([one[at] for one in sight.images])
            for at, new in enumerate(novelty)
        ]

    def files(self, data: str) -> dict[str, bytes]:
        arrays = {
            "weights": {k: one.cpu().numpy() for k, one in self.network.state_dict().items()},
            "graph": {one.name: getattr(self.graph, one.name) for one in fields(self.graph)},
            "jpegs": {k: np.frombuffer(b"".join(v), np.uint8) for k, v in self.pictures.items()},
            "ends": {k: np.cumsum(list(map(len, v))) for k, v in self.pictures.items()},
            "scene": {"mean": self.scene_mean, "whitening": self.scene_whitening},
            "looks": vars(self.looks),
            "traces": {f"{at:05}": one for at, one in enumerate(self.calibration.traces)},
        }
        content = safetensors.numpy.save(
            {
                f"{group}/{k}": np.array(v, order="C")
                for group in arrays
                for k, v in arrays[group].items()
            }
        )
        mark = hashlib.sha256(content).hexdigest()[:12]
        changes = {"id": mark, "data": data, "doubts": list(self.calibration.names)}
        self.manifest = self.manifest.model_copy(update=changes)
        return {
            PLACES_MANIFEST: self.manifest.model_dump_json(indent=1).encode(),
            PLACES_ARRAYS: content,
        }


@torch.inference_mode()
def look(network: GoalNetwork, scales: Preprocessor, pictures: list[Array], states: Array) -> Sight:
    """From each camera's uint8 (ticks, height, width, 3), and raw states (ticks, n)."""
    device, state = network.bounds.device, scales.state.apply(states)
    images = list(map(prepared, pictures))
    pairs = list(zip(network.eyes, images, strict=True))
    scenes = [eye.scene(torch.from_numpy(one).to(device).float()) for eye, one in pairs]
    summaries = [
        eye.summary(one).cpu().numpy() for eye, one in zip(network.eyes, scenes, strict=True)
    ]
    features = network.features(scenes, torch.from_numpy(state).to(device))
    return Sight(images, np.hstack([*summaries, state]), features, *network.embed(features))


def prepared(pictures: Array) -> Array:
    """Exposed, and halved: a place shows in a small picture too, at a quarter of the cost."""
    height, width = (max(side // 2, min(side, _LEAST_PIXELS)) for side in pictures.shape[1:3])
    area = cv2.INTER_AREA
    return np.array(
        [expose(cv2.resize(one, (width, height), interpolation=area)) for one in pictures]
    )


def to_jpeg(picture: Array) -> bytes:
    full_colour = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    options = [cv2.IMWRITE_JPEG_QUALITY, _QUALITY, *full_colour]
    return bytes(cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), options)[1])


def from_jpeg(jpeg: bytes) -> Array:
    pixels = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB))


def load_places(folder: Path, device: torch.device | None = None) -> PlacesModel:
    manifest = read_document(PlacesManifest, folder / PLACES_MANIFEST)
    try:
        content = (folder / PLACES_ARRAYS).read_bytes()
        if hashlib.sha256(content).hexdigest()[:12] != manifest.id:
            raise ValueError(f"{PLACES_ARRAYS} is not the one that {PLACES_MANIFEST} names")
        return _assembled(manifest, safetensors.numpy.load(content), device)
    except (LookupError, OSError, RuntimeError, SafetensorError, TypeError, ValueError) as error:
        raise damaged_model(folder, error) from None


def _assembled(manifest: PlacesManifest, arrays: dict[str, Array], device: Any) -> PlacesModel:
    def group(name: str) -> dict[str, Array]:
        start = f"{name}/"
        return {k.removeprefix(start): v for k, v in sorted(arrays.items()) if k.startswith(start)}

    network, graph = GoalNetwork(manifest.preprocessor), PlaceGraph(**group("graph"))
    network.load_state_dict({k: torch.tensor(one) for k, one in group("weights").items()})
    pictures = {
        name: list(map(bytes, np.split(arrays[f"jpegs/{name}"], arrays[f"ends/{name}"][:-1])))
        for name in manifest.preprocessor.cameras
    }
    traces = tuple(group("traces").values())
    last = max([*manifest.places.values(), graph.edges.max(initial=0)])
    fits = traces[0].shape[1] == len(manifest.doubts) and graph.embeddings.shape[1] == EMBEDDING
    if last >= len(graph) or not fits:
        raise ValueError("its places do not fit its graph")
    scene, looks = (arrays["scene/mean"], arrays["scene/whitening"]), Looks(**group("looks"))
    calibration = Calibration(tuple(manifest.doubts), traces)
    return PlacesModel(
        manifest, network.to(device).eval(), graph, pictures, *scene, looks, calibration
    )
