"""OGBench's six point-maze data sets under one setting, by its own evaluation."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import product

import numpy as np
import torch
from scipy.spatial import KDTree

from lcil_ros.benchmarks.pointmaze_data import make_maze, regenerate
from lcil_ros.control.controller import Controller
from lcil_ros.core import Array, Frame, Prediction
from lcil_ros.policies.places.graph import AHEAD_S, PlaceGraph
from lcil_ros.policies.places.model import PlacesModel
from lcil_ros.policies.places.navigator import Navigator
from lcil_ros.policies.places.planner import Way
from lcil_ros.progress import tell
from lcil_ros.robot.robot_file import parse_spec
from lcil_ros.training.places.trainer import train_places
from lcil_ros.training.recipe import Recipe

DATA_SETS = list(product(["giant", "large", "medium"], ["navigate", "stitch"]))
TASKS, EPISODES, BASELINE_EPISODES = 5, 50, 6
# How far the data's driver gets in a second, for the graph that knows only distances.
_METRES_PER_S = 1.6
ROBOT = parse_spec(
    """
    name: point
    rate_hz: 10
    observations:
      place: {topic: place, type: geometry_msgs/msg/Point, fields: [x, y]}
    actions:
      base:
        topic: cmd_vel
        type: geometry_msgs/msg/Twist
        limits: {linear.x: [-1, 1], linear.y: [-1, 1]}
        accelerations: {linear.x: 20, linear.y: 20}
    """,
    "point",
)


def measure(seed: int) -> dict[str, float]:
    # Lower seeds were used in tuning.
    seeds = [1000 + seed] * len(DATA_SETS)
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        found = list(pool.map(_data_set, *zip(*DATA_SETS, strict=True), seeds))
    by_key = {key: [one[key] for one in found] for key in found[0]}
    return {
        "mean_success": float(np.mean(by_key["success"])),
        "min_success": min(by_key["success"]),
        "train_s": max(by_key["train_s"]),
        **{
            f"{key}_mean": float(np.mean(by_key[key]))
            for key in ("gcbc", "no_planner", "euclidean")
        },
        **{
            f"{size}_{kind}_{key}": value
            for (size, kind), figures in zip(DATA_SETS, found, strict=True)
            for key, value in figures.items()
        },
    }


def _data_set(size: str, kind: str, seed: int) -> dict[str, float]:
    """On one core."""
    torch.set_num_threads(1)
    episodes, recipe = regenerate(size, kind, seed), Recipe("contrastive", seed, device="cpu")
    started = time.perf_counter()
    model = train_places(ROBOT, episodes, recipe)
    train_s = time.perf_counter() - started
    cloner = train_places(ROBOT, episodes, recipe, cloning_only=True)
    figures = {
        "success": success(Navigator(model), size, EPISODES, seed),
        "gcbc": success(_Tireless(cloner, planning=False), size, BASELINE_EPISODES, seed),
        "no_planner": success(_Tireless(model, planning=False), size, BASELINE_EPISODES, seed),
        "euclidean": success(Euclidean(model), size, BASELINE_EPISODES, seed),
        "nodes": len(model.graph),
        "train_s": train_s,
    }
    tell(f"{size}-{kind}: " + ", ".join(f"{key} {value:.3g}" for key, value in figures.items()))
    return figures


def success(navigator: Navigator, size: str, episodes: int, seed: int) -> float:
    """A run that ends short of the goal, by saying done or by asking, has failed."""
    maze, reached = make_maze(size), []
    np.random.seed(seed)
    for task, at in product(range(1, 1 + TASKS), range(episodes)):
        place, info = maze.reset(seed=seed + at, options={"task_id": task})
        goal = navigator.locate(_frame(info["goal"]))
        controller, over, tick = Controller(ROBOT, navigator), False, 0
        step = controller.order("", 0.0, [navigator.instruction("", "", goal)])
        while step.outcome is None and not over:
            step = controller.tick(_frame(place), (tick := tick + 1) / ROBOT.rate_hz)
            place, _, arrived, late, info = maze.step(controller.held)
            over = arrived or late
        reached.append(info["success"])
    return float(np.mean(reached))


def _frame(place: Array) -> Frame:
    return Frame({"place": place.astype(np.float32)})


class _Tireless(Navigator):
    """A baseline is not held to knowing when it has arrived."""

    def _has_arrived(self, here: Array) -> bool:
        return False


class Euclidean(_Tireless):
    """The same nodes, planner and actor, on plain distances, with all near nodes joined."""

    def __init__(self, model: PlacesModel) -> None:
        super().__init__(model)
        places, reach = model.graph.states, _METRES_PER_S * AHEAD_S
        pairs = KDTree(places).query_pairs(reach, output_type="ndarray")
        edges, ruler = np.vstack([pairs, pairs[:, ::-1]]), np.array([[0, reach], [0, AHEAD_S]])
        self._graph: PlaceGraph = replace(model.graph, embeddings=places, edges=edges, ruler=ruler)

    def locate(self, frame: Frame) -> Array:
        self._goal_psi = super().locate(frame)
        return frame.arrays["place"]

    def predict(self, frame: Frame, held: Array) -> Prediction:
        self._place = frame.arrays["place"]
        return super().predict(frame, held)

    def _way(self, here: Array) -> Way | str:
        return super()._way(self._place)

    def _psi_of(self, node: int | None) -> Array:
        return self._goal_psi if node is None else super()._psi_of(node)
