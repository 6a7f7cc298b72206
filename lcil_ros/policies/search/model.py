"""A cloned search, and its two files in the model's folder."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import safetensors.torch
from pydantic import BaseModel, Field
from safetensors import SafetensorError

from lcil_ros.control.asking import Calibration
from lcil_ros.documents import read_document
from lcil_ros.policies.folder import SEARCH_MANIFEST, damaged_model
from lcil_ros.policies.search.network import SearchNetwork

SEARCH_WEIGHTS = "search.safetensors"


class SearchManifest(BaseModel):
    """It has no fingerprint: a search serves any robot whose file names a map."""

    version: Literal[1] = 1
    id: Annotated[str, Field(pattern=r"^[0-9a-f]*$")] = ""
    data: str = ""
    seed: int
    episodes: list[str]


@dataclass
class SearchModel:
    """It has no doubts to calibrate, since every path is checked against the map."""

    manifest: SearchManifest
    network: SearchNetwork
    calibration = Calibration((), ())

    def files(self, data: str) -> dict[str, bytes]:
        weights = safetensors.torch.save({k: v.cpu() for k, v in self.network.state_dict().items()})
        self.manifest = self.manifest.model_copy(update={"id": _mark(weights), "data": data})
        described = self.manifest.model_dump_json(indent=1).encode()
        return {SEARCH_MANIFEST: described, SEARCH_WEIGHTS: weights}


def load_search(folder: Path) -> SearchModel:
    """It stays on the CPU, since it runs only once, to fill its table."""
    manifest, network = read_document(SearchManifest, folder / SEARCH_MANIFEST), SearchNetwork()
    try:
        if _mark(weights := (folder / SEARCH_WEIGHTS).read_bytes()) != manifest.id:
            raise ValueError(f"{SEARCH_WEIGHTS} is not the one that {SEARCH_MANIFEST} names")
        network.load_state_dict(safetensors.torch.load(weights))
    except (OSError, RuntimeError, SafetensorError, ValueError) as error:
        raise damaged_model(folder, error) from None
    return SearchModel(manifest, network.eval())


def _mark(weights: bytes) -> str:
    return hashlib.sha256(weights).hexdigest()[:12]
