"""Half an hour of free driving in a house, and then trips to its rooms by name."""

import multiprocessing
import tempfile
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from lcil_ros.benchmarks.yard import use_one_core
from lcil_ros.control.asking import Alarm
from lcil_ros.control.controller import Controller
from lcil_ros.core import Outcome
from lcil_ros.episodes.episode import Episode
from lcil_ros.language.places import command_for
from lcil_ros.policies.parts import Parts, load_parts
from lcil_ros.policies.places.model import PlacesModel
from lcil_ros.policies.places.navigator import Navigator
from lcil_ros.policies.places.planner import Planner
from lcil_ros.policies.repertoire import Repertoire
from lcil_ros.progress import tell, track
from lcil_ros.training.house_rig import DRIVES, HouseRig, Trip
from lcil_ros.training.parts import train_parts
from lcil_ros.training.places import mapping
from lcil_ros.training.places.drives import Drives
from lcil_ros.training.places.survey import embed
from lcil_ros.training.recipe import Recipe
from lcil_ros.worlds.house.plan import ROOMS

TRIPS, BASELINE_TRIPS, BLOCKED_TRIPS = 100, 40, 60
LEAST_DOORS, NEAR_M = 2, 1.0
# The largest graph needs more ticks than the drives have.
_MORE_DRIVES, _REPLANS = 6, 100


def measure(seed: int) -> dict[str, float]:
    # Lower layouts and seeds were used in tuning.
    rig, first = HouseRig(1000 + seed), 100_000 * (1 + seed)
    episodes = [rig.wander(first + at) for at in track(range(DRIVES + _MORE_DRIVES), "Driving")]
    started = time.perf_counter()
    parts = train_parts(rig.robot, episodes[:DRIVES], Recipe("contrastive", seed, device="cpu"))
    train_s = time.perf_counter() - started
    assert parts.places is not None
    tell(f"Trained in {train_s:.0f} s")
    figures = _trips(parts, rig.world.layout, first + 1000)
    use_one_core()
    sizes = {"nodes": len(parts.places.graph), "train_s": train_s}
    return figures | sizes | _replanning(parts.places, episodes, seed)


def _trips(parts: Parts, layout: int, first: int) -> dict[str, float]:
    spawn = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(mp_context=spawn, initializer=use_one_core) as pool,
    ):
        parts.save(folder := Path(scratch) / "model")
        trips, straight, blocked = (
            list(pool.map(partial(_trip, folder, layout, *kind), range(first, first + count)))
            for *kind, count in (
                (True, False, TRIPS),
                (False, False, BASELINE_TRIPS),
                (True, True, BLOCKED_TRIPS),
            )
        )

    def share(runs: list[tuple[Trip, bool]], outcome: Outcome, near: bool | None = None) -> float:
        ended = [t.last.outcome is outcome and near in (n, None) for t, n in runs if not t.collided]
        return sum(ended) / len(runs)

    return {
        "success": share(trips, Outcome.DONE, True),
        "asked": share(trips, Outcome.ASKED),
        "done_elsewhere": share(trips, Outcome.DONE, False),
        "collided": float(np.mean([trip.collided for trip, _ in trips])),
        "success_without_planner": float(np.mean([n and not t.collided for t, n in straight])),
        "unreachable_asked": share(blocked, Outcome.ASKED),
        "unreachable_collided": float(np.mean([trip.collided for trip, _ in blocked])),
        "unreachable_p50_s": float(np.median([trip.seconds for trip, _ in blocked])),
    }


@cache
def _loaded(folder: Path, layout: int) -> tuple[Repertoire, HouseRig]:
    return Repertoire(load_parts(folder), {}, {}), HouseRig(layout)


def _trip(folder: Path, layout: int, plans: bool, blocked: bool, seed: int) -> tuple[Trip, bool]:
    """Also whether it ended near where the name was said. The baseline never asks."""
    (policy, rig), rng = _loaded(folder, layout), np.random.default_rng(seed)
    model, world = policy.parts.places, rig.world
    assert model is not None
    cases: list[tuple[int, tuple[tuple[int, int], ...]]] = []
    while not cases:
        world.reset(seed=int(rng.integers(2**31)))
        for room in np.flatnonzero(world.plan.doors_between()[world.room] >= LEAST_DOORS):
            for closed in [(door,) for door in world.plan.doors] if blocked else [()]:
                if np.isinf(world.plan.doors_between(closed)[world.room, room]) == blocked:
                    cases.append((int(room), closed))
    goal, doors = cases[rng.integers(len(cases))]
    world.close_doors(doors)
    text = command_for(name := f"the {ROOMS[goal]}")
    controller = (
        Controller(rig.robot, policy, Alarm(model.calibration))
        if plans
        else Controller(rig.robot, Navigator(model, planning=False))
    )
    trip = rig.run(controller, controller.order(text, 0.0, policy.understand(text)))
    x, y, _ = model.graph.poses[model.manifest.places[name]]
    return trip, abs(world.place - complex(x, y)) < NEAR_M


def _replanning(model: PlacesModel, episodes: list[Episode], seed: int) -> dict[str, float]:
    """A whole new search and the route from it, on graphs with nodes at random driven ticks."""
    scales, rng = model.manifest.preprocessor, np.random.default_rng(seed)
    drives = Drives(episodes, scales, model.manifest.rate_hz)
    ticks = embed(model.network, scales, drives.batches(np.arange(len(drives)), 64))
    figures: dict[str, float] = {}
    for count, suffix in ((2000, ""), (20_000, "_20000")):
        nodes = rng.choice(ticks, count, replace=False)
        edges = mapping.witnessed_edges(ticks, nodes, drives)
        edges = mapping.sound_edges(edges, nodes, model.graph.ruler)
        graph, times = replace(model.graph, embeddings=nodes, edges=edges), []
        for at in range(1 + _REPLANS):
            here, goal = rng.choice(ticks, 2)
            if at == _REPLANS:
                tracemalloc.start()
            started = time.perf_counter()
            planner = Planner(graph, goal)
            if way := planner.way(graph.seconds_from(here)):
                planner.nodes(way)
            times.append(time.perf_counter() - started)
        held = nodes.nbytes + edges.nbytes + graph.costs.nbytes + tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        figures |= {
            f"replan{suffix}_p50_ms": 1e3 * float(np.median(times[:-1])),
            f"replan{suffix}_edges": len(edges),
            f"replan{suffix}_mb": held / 2**20,
        }
    return figures
