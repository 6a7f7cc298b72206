"""Makes a trained network a model: builds its graph, and finds what is familiar to it."""

from collections.abc import Iterable

import numpy as np
import torch

from lcil_ros.control.asking import Calibration
from lcil_ros.core import Array
from lcil_ros.language.places import same_place
from lcil_ros.policies.familiarity import whitening
from lcil_ros.policies.inputs import Preprocessor
from lcil_ros.policies.looks import Looks
from lcil_ros.policies.places.graph import PlaceGraph
from lcil_ros.policies.places.model import (
    PlacesManifest,
    PlacesModel,
    look,
    prepared,
    to_jpeg,
)
from lcil_ros.policies.places.network import EMBEDDING, GoalNetwork
from lcil_ros.training.augmentation import vary
from lcil_ros.training.places import mapping
from lcil_ros.training.places.drives import Drives

_FAMILIAR_TICKS = 2500
# Stretches of driving stand for runs when the doubts are calibrated.
_RUNS, _RUN_S = 30, 20.0


def survey(
    manifest: PlacesManifest,
    network: GoalNetwork,
    drives: Drives,
    rng: np.random.Generator,
    earlier: PlacesModel | None = None,
    most: int = mapping.MAX_NODES,
) -> PlacesModel:
    """The nodes and edges of an `earlier` model are kept, with distances by this network."""
    scales = manifest.preprocessor
    embeddings = embed(network, scales, drives.batches(np.arange(len(drives)), _batch(network)))
    rules = earlier is None or drives.seconds > _RUN_S
    ruler = (
        mapping.make_ruler(embeddings, drives, rng) if rules or not earlier else earlier.graph.ruler
    )
    known = _nodes_again(earlier, network) if earlier else np.zeros((0, EMBEDDING), np.float32)
    named = np.array(list(drives.places.values()), int)
    chosen = mapping.choose_nodes(
        embeddings, np.vstack([known, embeddings[named]]), ruler, rng, most
    )
    rows = np.concatenate([named, chosen])
    nodes = np.vstack([known, embeddings[rows]])
    for at, name in enumerate(drives.places, len(known)):
        others = {one: node for one, node in manifest.places.items() if not same_place(one, name)}
        manifest.places = others | {name: at}
    edges = mapping.witnessed_edges(embeddings, nodes, drives)
    states, poses = drives.states[rows].astype(np.float32), drives.poses[rows]
    pictures = dict(
        zip(scales.cameras, ([*map(to_jpeg, one)] for one in drives.pictures(rows)), strict=True)
    )
    if earlier:
        same_frame = drives.pose_frame in ("", manifest.pose_frame)
        edges = np.vstack([earlier.graph.edges, edges])
        states = np.vstack([earlier.graph.states, states])
        poses = np.vstack([earlier.graph.poses * (1 if same_frame else np.nan), poses])
        pictures = {name: earlier.pictures[name] + new for name, new in pictures.items()}
    manifest.pose_frame = drives.pose_frame or manifest.pose_frame
    graph = PlaceGraph(nodes, mapping.sound_edges(edges, nodes, ruler), ruler, states, poses)
    if earlier and not rules:
        usual = earlier.scene_mean, earlier.scene_whitening, earlier.looks, earlier.calibration
        return PlacesModel(manifest, network, graph, pictures, *usual)
    model = PlacesModel(
        manifest, network, graph, pictures, *_usual(network, drives, rng), Calibration((), ())
    )
    model.calibration = _calibration(model, drives)
    return model


def embed(
    network: GoalNetwork, scales: Preprocessor, batches: Iterable[tuple[list[Array], Array]]
) -> Array:
    return np.concatenate([look(network, scales, *batch).psi.cpu().numpy() for batch in batches])


def _batch(network: GoalNetwork) -> int:
    return 64 if network.eyes else 4096


def _nodes_again(model: PlacesModel, network: GoalNetwork) -> Array:
    nodes = np.arange(len(model.graph))
    batches = map(model.stored, np.array_split(nodes, 1 + len(nodes) // _batch(network)))
    return embed(network, model.manifest.preprocessor, batches)


def _usual(
    network: GoalNetwork, drives: Drives, rng: np.random.Generator
) -> tuple[Array, Array, Looks]:
    """What the network has learned to ignore is not new, so the pictures vary as in training."""
    # The very newest always count: they may be all that there is of a changed place.
    newest = np.arange(len(drives))[-round(_RUN_S * drives.rate_hz) :]
    rows = np.concatenate([rng.integers(len(drives), size=_FAMILIAR_TICKS), newest])
    plain, varied, scenes = [], [], []
    for pictures, states in drives.batches(rows, _batch(network)):
        plain.append(list(map(prepared, pictures)))
        changed = [
            vary(torch.from_numpy(one)[:, None], True)[:, 0].byte().numpy() for one in pictures
        ]
        sight = look(network, drives.scales, changed, states)
        varied.append(sight.images)
        scenes.append(sight.scenes)
    every = np.concatenate(scenes)
    looks = Looks.fit(
        *([np.concatenate(one) for one in zip(*kind, strict=True)] for kind in (plain, varied))
    )
    return every.mean(axis=0), whitening(every, drives.states.shape[1]), looks


def _calibration(model: PlacesModel, drives: Drives) -> Calibration:
    length = round(_RUN_S * drives.rate_hz)
    starts = np.unique(np.linspace(0, max(0, len(drives) - length), _RUNS).astype(int))
    starts = starts[
        np.linspace(0, len(starts) - 1, min(len(starts), 1 + len(drives) // length)).astype(int)
    ]
    runs = [
        [
            doubts
            for batch in drives.batches(
                np.arange(start, min(start + length, len(drives))), _batch(model.network)
            )
            for doubts in model.doubts(look(model.network, drives.scales, *batch))
        ]
        for start in starts
    ]
    traces = tuple(np.array([list(doubts.values()) for doubts in run], np.float32) for run in runs)
    return Calibration(tuple(runs[0][0]), traces)
