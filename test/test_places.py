"""Names, the graph and its planner against closed forms, and a puck that learns some corridors."""

import math
from contextlib import suppress
from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import floyd_warshall

from lcil_ros.benchmarks.pointmaze import ROBOT as PUCK
from lcil_ros.control.asking import Alarm
from lcil_ros.control.controller import Controller
from lcil_ros.core import FREE_DRIVING, Frame, Outcome, PictureGoal, PoseGoal, Refusal
from lcil_ros.episodes.episode import Episode
from lcil_ros.errors import InputError
from lcil_ros.language.places import GIVEN_POSE, checked_name, named_place
from lcil_ros.policies.parts import Parts, load_parts
from lcil_ros.policies.places.goals import node_of
from lcil_ros.policies.places.graph import PlaceGraph
from lcil_ros.policies.places.model import PLACES_ARRAYS
from lcil_ros.policies.places.navigator import NO_ROUTE
from lcil_ros.policies.places.planner import Planner
from lcil_ros.policies.repertoire import Repertoire
from lcil_ros.training.house_rig import HouseRig, driven_again
from lcil_ros.training.places.drives import Drives, scales_for
from lcil_ros.training.places.loss import distances
from lcil_ros.training.places.mapping import make_ruler, witnessed_edges
from lcil_ros.training.places.trainer import extend_places, train_places
from lcil_ros.training.recipe import Recipe

# The door and the desk are near, but the way between them goes round. The shed lies apart.
DOOR, NORTH, EAST, DESK, SHED, YARD = 0, 4j, 3 + 4j, 3, 7, 7 + 4j


def drive(start, end, seed, name=None):
    rng, place, places, actions = np.random.default_rng(seed), complex(start), [], []
    while abs(end - place) > 0.08:
        speed = 0.7 * (end - place) / abs(end - place) + complex(*rng.normal(0, 0.2, 2))
        places.append([place.real, place.imag, 0])
        actions.append([speed.real, speed.imag])
        place += speed / 10
    poses = np.array([*places, [end.real, end.imag, 0]], np.float32)
    actions = np.array([*actions, [0, 0]])
    return Episode(
        f"{start}-{end}-{seed}",
        (FREE_DRIVING,),
        {"place": poses[:, :2]},
        held=np.vstack([[0, 0], actions[:-1]]),
        actions=actions,
        shown=np.ones(len(actions), bool),
        places={name: len(actions) - 1} if name else {},
        poses=poses,
        pose_frame="map",
    )


@pytest.fixture(scope="module")
def drives():
    """No take goes round a corner."""
    legs = [*pairwise([DOOR, NORTH, EAST, DESK]), (YARD, SHED)]
    names = {DOOR: "the door", DESK: "the desk", SHED: "the shed"}
    ways = [*legs, *(leg[::-1] for leg in legs)] * 6
    return [drive(*way, seed, names.get(way[1])) for seed, way in enumerate(ways)]


@pytest.fixture(scope="module")
def model(drives):
    return train_places(PUCK, drives, Recipe(steps=400, device="cpu"))


def trip(model, start, text, goals=None, is_free=lambda place: True):
    policy, path = Repertoire(Parts(places=model), {}, goals or {}), [complex(start)]
    controller = Controller(PUCK, policy, Alarm(model.calibration))
    step = controller.order(text, 0.0, policy.understand(text))
    while step.outcome is None:
        frame = Frame({"place": np.array([path[-1].real, path[-1].imag], np.float32)})
        step = controller.tick(frame, len(path) / 10)
        moved = path[-1] + complex(*controller.held) / 10
        path.append(moved if is_free(moved) else path[-1])
    assert not controller.held.any()
    return step, np.array(path)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("This is the Kitchen.", "the kitchen"),
        ("ok, we're in my office", "my office"),
        ("call this place dock 2", "dock 2"),
        ("this is wrong", None),
        ("this is the wrong way", None),
        ("go to the kitchen", None),
    ],
)
def test_naming_is_told_from_other_talk(text, name):
    found = named_place(text)
    assert (found and checked_name(found)) == name


@pytest.mark.parametrize("name", ["", "the", "a b c d e f", "the given pose", "?!"])
def test_a_name_that_could_not_be_gone_to_is_refused(name):
    with pytest.raises(InputError):
        checked_name(name)


def test_the_critic_s_distances_are_euclidean():
    these, those = torch.randn(2, 5, 8, generator=torch.Generator().manual_seed(0))
    assert torch.allclose(distances(these, those), torch.cdist(these, those), atol=1e-4)


def test_the_ruler_turns_a_steady_speed_into_seconds(drives):
    table = Drives(drives[:1], scales_for(PUCK, drives), 10)
    ruler = make_ruler(0.3 * np.arange(len(table))[:, None], table, np.random.default_rng(0))
    assert ruler[0] == pytest.approx(3 * ruler[1])


def test_no_edge_joins_near_places_that_no_take_went_between(drives):
    table = Drives([drive(0, 3j, 0), drive(0.6, 0.6 + 3j, 1)], scales_for(PUCK, drives), 10)
    nodes = np.array([[x, y] for x in (0, 0.6) for y in range(4)], float)
    edges = witnessed_edges(table.states, nodes, table)
    assert {(a, b) for a, b in edges if a != b} == {(at, at + 1) for at in (0, 1, 2, 4, 5, 6)}


@given(st.integers(0, 10_000))
def test_the_planner_finds_the_shortest_route_or_none(seed):
    rng = np.random.default_rng(seed)
    nodes = 5.0 * np.array(np.divmod(rng.permutation(100)[:12], 10)).T
    edges = np.argwhere((rng.random((12, 12)) < 0.15) & ~np.eye(12, dtype=bool))
    graph = PlaceGraph(nodes, edges, np.array([[0.0, 1], [0, 1]]), nodes, nodes)
    lengths = np.zeros((12, 12))
    lengths[tuple(edges.T)] = graph.costs
    planner, shortest = Planner(graph, nodes[0]), floyd_warshall(lengths)[1, 0]
    way = planner.way(graph.seconds_from(nodes[1]))
    assert (way.left_s if way else math.inf) == pytest.approx(shortest, abs=0.01)
    if way:
        route = planner.nodes(way)
        assert sum(lengths[edge] for edge in pairwise(route)) == pytest.approx(shortest)


def test_an_edge_that_fails_is_dropped_for_the_longer_way():
    nodes = np.array([[0.0, 0], [2, 0], [4, 0], [2, 3]])
    edges = np.array([[0, 1], [1, 2], [0, 3], [3, 2]])
    graph = PlaceGraph(nodes, edges, np.array([[0.0, 1], [0, 1]]), nodes, nodes)
    planner, away_s = Planner(graph, nodes[2]), graph.seconds_from(nodes[0])
    for route in ([0, 1, 2], [0, 3, 2]):
        way = planner.way(away_s)
        assert planner.nodes(way) == route
        planner.drop(way, 0.0)
    assert planner.way(away_s) is None


def test_it_goes_round_by_a_route_that_nobody_drove_in_one_piece(model, tmp_path):
    Parts(places=model).save(tmp_path / "model")
    step, path = trip(load_parts(tmp_path / "model").places, DOOR, "go to the desk")
    assert step.outcome is Outcome.DONE and abs(path[-1] - DESK) < 0.6 and path.imag.max() > 3


def test_it_goes_to_one_place_and_then_another(model):
    step, path = trip(model, NORTH, "go to the desk, then the door")
    assert step.outcome is Outcome.DONE
    assert np.abs(path - DESK).min() < 0.6 and abs(path[-1] - DOOR) < 0.6


def test_a_pose_is_a_goal_only_where_it_was_driven(model):
    step, path = trip(model, DOOR, GIVEN_POSE, {GIVEN_POSE: PoseGoal(np.array([2, 4, 0]), "map")})
    assert step.outcome is Outcome.DONE and abs(path[-1] - (2 + 4j)) < 0.6
    for pose, frame, cause in [([1.5, 1, 0], "map", "no drive came"), ([2, 4, 0], "odom", "frame")]:
        with pytest.raises(InputError, match=cause):
            node_of(PoseGoal(np.array(pose), frame), model)


def test_it_asks_when_it_is_blocked_or_lost(model):
    step, _ = trip(model, DOOR, "go to the desk", is_free=lambda place: place.imag < 2)
    assert step.outcome is Outcome.ASKED and step.detail.startswith(("no progress", "no route"))
    step, path = trip(model, -30 - 30j, "go to the desk")
    assert step.outcome is Outcome.ASKED and abs(path[-1] - path[0]) < 0.3


def test_without_a_route_it_asks_and_the_new_drives_join_the_graph(model, drives):
    step, path = trip(model, DOOR, "go to the shed")
    assert (step.outcome, step.detail) == (Outcome.ASKED, NO_ROUTE) and (path == DOOR).all()
    joined = extend_places(model, drives, [drive(EAST, YARD, seed) for seed in range(2)])
    step, path = trip(joined, DOOR, "go to the shed")
    assert step.outcome is Outcome.DONE and abs(path[-1] - SHED) < 0.6


def test_a_name_that_is_said_again_moves(model, drives):
    moved = extend_places(model, drives, [drive(NORTH - 0.3j, NORTH, 0, "desk")])
    assert sorted(moved.manifest.places) == ["desk", "the door", "the shed"]
    assert moved.graph.poses[moved.manifest.places["desk"], :2] == pytest.approx([0, 4], abs=0.3)


def test_too_little_driving_and_a_damaged_model_are_refused(model, drives, tmp_path):
    with pytest.raises(InputError, match="s of driving"):
        train_places(PUCK, drives[:1], Recipe())
    Parts(places=model).save(tmp_path / "model")
    (tmp_path / "model" / PLACES_ARRAYS).write_bytes(b"cut")
    with pytest.raises(InputError, match="damaged"):
        load_parts(tmp_path / "model")


def test_an_unknown_place_starts_no_motion(model):
    assert isinstance(
        Repertoire(Parts(places=model), {}, {}).understand("go to the attic"), Refusal
    )


def test_a_picture_leads_to_where_it_was_taken_or_is_refused():
    house = load_parts("house").places

    def errors_m(episode):
        for tick in range(0, len(episode), 20):
            with suppress(InputError):
                node = node_of(PictureGoal(episode.observations["camera"][tick]), house)
                yield np.hypot(*(house.graph.poses[node] - episode.poses[tick])[:2])

    here, elsewhere = (list(errors_m(HouseRig(layout).wander(900))) for layout in (0, 9))
    assert len(here) >= 20 and max(here) < 1 and len(elsewhere) <= 3
    noise = np.random.default_rng(0).integers(256, size=(60, 80, 3), dtype=np.uint8)
    with pytest.raises(InputError, match="like no place"):
        node_of(PictureGoal(noise), house)
    with pytest.raises(InputError, match="like no place"):
        node_of(PictureGoal(np.full_like(noise, 128)), house)


def test_a_take_of_the_shipped_model_is_made_again_from_its_name():
    name = load_parts("house").contents.skills.tasks[0].episodes[0]
    first, second = driven_again(name), driven_again(name)
    assert first.name == name and np.array_equal(first.actions, second.actions)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_places_train_and_run_on_cuda(drives):
    model = train_places(PUCK, drives, Recipe(steps=400, device="cuda"))
    assert trip(model, DOOR, "go to the desk")[0].outcome is Outcome.DONE
