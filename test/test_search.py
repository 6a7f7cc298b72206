"""The cloned search, the floor that it runs on, and the drive along its path."""

import cmath
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.ndimage import label

from lcil_ros.benchmarks.maze import cloned, lessons
from lcil_ros.control.controller import Controller
from lcil_ros.core import Frame, GridMap, Outcome, PoseGoal
from lcil_ros.episodes.episode import Episode
from lcil_ros.errors import InputError
from lcil_ros.experts.maze import breadth_first
from lcil_ros.experts.rig import Rig
from lcil_ros.inspection.map_checks import check_map
from lcil_ros.language.places import GIVEN_POSE
from lcil_ros.policies.parts import load_parts
from lcil_ros.policies.search.flood import Flood
from lcil_ros.policies.search.floor import Floor
from lcil_ros.policies.search.network import CROSS, DIGITS, KINDS, SearchNetwork
from lcil_ros.policies.search.pilot import BAD_GOAL, BAD_START, NO_PATH, STUCK, Pilot
from lcil_ros.procedures import BLOCKED, GOAL, MINUS_X, UNREACHED, Search
from lcil_ros.robot.maps import MAP_TYPE, MapStream
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.robot_file import load_robot
from lcil_ros.training.recipe import Recipe
from lcil_ros.training.search import examples, train_search
from lcil_ros.worlds.maze.world import Maze, carve
from surveys import ODOMETRY, stream, survey

ROBOT = load_robot("maze")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    cloned(0).save(folder := tmp_path_factory.mktemp("search"))
    return load_parts(folder).search


def cluttered(seed, share=0.25):
    blocked = np.random.default_rng(seed).random((30, 41)) < share
    blocked[5, 5] = False
    return blocked


def patterns(cells):
    padded = np.pad(cells, 1, constant_values=BLOCKED).astype(int)
    shifted = [np.roll(padded, np.negative(step), (0, 1))[1:-1, 1:-1] for step in CROSS]
    return np.stack(shifted, axis=-1) @ DIGITS


def snapshot(search, now):
    return np.where(search.rounds <= now, search.cells, UNREACHED)


def taught(searches):
    still = np.zeros((1, 2))
    take = Episode("take", (GIVEN_POSE,), {}, still, still, np.ones(1, bool), searches=searches)
    return train_search([take], Recipe(steps=250))


def test_the_examples_are_those_of_every_snapshot():
    search = breadth_first(cluttered(0), (5, 5))
    free = (search.cells != BLOCKED) & (search.cells != GOAL)
    every = [
        (patterns(snapshot(search, now)) * KINDS + snapshot(search, now + 1))[free]
        for now in range(search.rounds.max())
    ]
    assert set(examples(search)) == set(np.concatenate(every))


def test_a_flood_is_the_network_run_on_the_whole_grid(model):
    flood = Flood(model.network.table(), cluttered(1), (5, 5))
    cells = flood.cells.copy()
    flood.spread_to(None)
    for _ in range(flood.round):
        after = model.network(torch.tensor(patterns(cells).ravel())).argmax(1).view(cells.shape)
        cells = np.where((cells == BLOCKED) | (cells == GOAL), cells, after)
    assert (cells == flood.cells).all() and flood.round > 40


def test_small_mazes_teach_the_shortest_ways_of_large_ones_and_of_open_floor(model):
    table = model.network.table()
    for blocked in carve(64, np.random.default_rng(9)), cluttered(2), cluttered(3, 0):
        (flood := Flood(table, blocked, (5, 5))).spread_to(None)
        regions = label(~blocked)[0]
        assert ((flood.cells >= GOAL) == (regions == regions[5, 5])).all()
        assert (flood.rounds == breadth_first(blocked, (5, 5)).rounds).all()
    assert (flood.rounds == np.abs(np.indices(blocked.shape) - 5).sum(axis=0)).all()
    assert len(flood.path_from((20, 30))) == 41


def test_an_untrained_network_finds_no_path():
    torch.manual_seed(0)
    (
        flood := Flood(SearchNetwork().table(), carve(16, np.random.default_rng(0)), (1, 1))
    ).spread_to(None)
    assert flood.path_from((13, 13)) is None


def test_it_clones_the_experts_own_rule():
    """This expert's robot can only go left."""
    cells, rounds = np.zeros((3, 9), int), np.zeros((3, 9), int)
    cells[1, 3], cells[1, 4:], rounds[1, 4:] = GOAL, MINUS_X, range(1, 6)
    flood = Flood(taught((Search(cells, rounds),)).network.table(), np.zeros((9, 30), bool), (4, 4))
    flood.spread_to(None)
    assert flood.path_from((4, 20)) is not None and flood.path_from((4, 2)) is None


def test_a_search_that_does_not_spread_round_by_round_is_refused():
    search = lessons(0)[0]
    with pytest.raises(InputError, match="cannot be cloned"):
        taught((replace(search, rounds=search.rounds**2),))


@pytest.mark.parametrize("resolution", [0.05, 0.13, 0.5])
def test_a_cell_is_blocked_if_its_middle_is_within_reach_of_a_solid_one(resolution):
    occupancy = np.random.default_rng(0).choice(
        [0, 20, 100, -1], (25, 30), p=[0.9, 0.08, 0.01, 0.01]
    )
    floor = Floor(GridMap(occupancy.astype(np.int8), resolution, (3, -2, 0.7), "map"), ROBOT.map)
    solid = np.argwhere(np.pad((occupancy == 100) | (occupancy == -1), 1, constant_values=True))
    cells = np.argwhere(np.ones(floor.blocked.shape))
    gaps = (np.abs(cells[:, None] - solid) - 0.5).clip(0)
    metres = resolution * np.linalg.norm(gaps, axis=2).min(axis=1)
    assert (floor.blocked.ravel() == (metres < 0.2 - 1e-6)).all()
    assert floor.clearances(floor.points(cells)) == pytest.approx(metres.clip(max=0.2))
    first = 3 - 2j + cmath.rect(resolution, 0.7) * (0.5 + 0.5j)
    assert floor.points(np.array([[1, 1]])) == pytest.approx([first])


def test_it_drives_round_corners_on_a_turned_map(model):
    rig, pilot = Rig(ROBOT, Maze(), 1000), Pilot(model, ROBOT)
    rig.world.reset(3, size=7, origin=(4, -1, 2))
    goal = rig.world.middle((5, 5))
    going = pilot.to_pose(PoseGoal(np.array([goal.real, goal.imag, 1.0]), ""))
    assert rig.run(pilot, None, GIVEN_POSE, [going]).outcome is Outcome.DONE
    assert abs(rig.world.here - goal) < 0.1 and not rig.world.collided
    assert abs(cmath.phase(cmath.rect(1, rig.world.heading - 1))) < 0.15


def room(wall=0, gap=0, size=40):
    """4 m square by default, with a wall across its middle but for a gap at the far end."""
    occupancy = np.zeros((size, size), np.int8)
    occupancy[: size - gap, size // 2] = wall
    return GridMap(occupancy, 0.1, (0, 0, 0), "map")


def trip(model, goal=(3.0, 1.0), frame="map", robot=ROBOT):
    """Ticks of a robot that stays where it is."""
    pilot = Pilot(model, robot)
    controller, clock = Controller(robot, pilot), iter(np.arange(1, 1000) / 10)
    controller.order(GIVEN_POSE, 0.0, [pilot.to_pose(PoseGoal(np.array([*goal, 0]), frame))])
    here = np.array([1.0, 1.0, 0.0])
    return lambda grid, at="map": controller.tick(Frame({}, {}, here, at, grid), next(clock))


@pytest.mark.parametrize(
    ("grid", "goal", "reason"),
    [
        (room(100), (3, 1), NO_PATH),
        (room(-1), (3, 1), NO_PATH),
        (room(100, gap=3), (3, 1), NO_PATH),
        (room(100), (1.95, 1), BAD_GOAL),
        (room(), (1e9, 1), BAD_GOAL),
        (replace(room(), occupancy=np.full((9, 9), -1, np.int8)), (3, 1), BAD_START),
    ],
)
def test_without_a_path_it_asks_and_stands_still(model, grid, goal, reason):
    step = trip(model, goal)(grid)
    assert step.request.reason == reason and not step.send["base"].any()


def test_a_robot_that_touches_a_wall_asks_even_in_mid_trip(model):
    tick, open_floor, touching = trip(model), room(), room()
    touching.occupancy[11, 9:11] = 100
    assert [tick(open_floor) for _ in range(2)][-1].send["base"][0] > 0
    for step in tick(touching), trip(model)(touching):
        assert step.request.reason == BAD_START and not step.send["base"].any()


def test_a_robot_in_the_margin_leaves_it_before_it_drives_along_the_wall(model):
    rig, pilot, sent = Rig(ROBOT, world := Maze(), 300), Pilot(model, ROBOT), []
    world.reset(3, size=5)
    world.walls[1, 1:4], world.here, step = False, 0.9 + 0.76j, world.step
    world.step = lambda command: sent.append((world.here.imag, command[0])) or step(command)
    going = pilot.to_pose(PoseGoal(np.array([2.1, 0.9, 0.0]), ""))
    assert rig.run(pilot, None, GIVEN_POSE, [going]).outcome is Outcome.DONE
    assert max(speed for y, speed in sent if y < 0.762) <= 0.05 and not world.collided


def test_the_doctor_names_a_missing_map_and_a_pose_in_another_frame():
    grid = {"info.width": 1, "info.height": 1, "info.resolution": 0.1, "data": np.zeros(1, np.int8)}
    maps = stream(MAP_TYPE, values=grid | {"header.frame_id": "map"})

    def found(topic, frame):
        odometry = stream(ODOMETRY, values={"header.frame_id": frame})
        (finding,) = check_map(ROBOT, survey({topic: maps, "/odom": odometry}))
        return f"{finding.level}: {finding.message}; {finding.mend}"

    assert found("/map", "map").startswith("ok") and "frame 'odom'" in found("/map", "odom")
    assert found("/maps", "map") == "problem: no map has come on map; the maps are on /maps"


def test_unknown_cells_are_crossed_only_if_the_robot_file_says_so(model):
    bold = ROBOT.model_copy(update={"map": ROBOT.map.model_copy(update={"unknown": "free"})})
    assert trip(model, robot=bold)(room(-1)).route


def test_another_frame_or_no_map_is_a_fault(model):
    steps = trip(model)(room(), "odom"), trip(model, frame="odom")(room()), trip(model)("no map")
    for step, cause in zip(steps, ["pose is in the frame", "goal is in", "no map"], strict=True):
        assert step.outcome is Outcome.FAULT and cause in step.detail


def test_it_searches_again_only_when_a_new_map_blocks_its_path(model):
    tick, grid, elsewhere = trip(model), room(), room()
    elsewhere.occupancy[35, 5] = 100
    first, *later = [tick(one) for one in (grid, grid, grid, elsewhere)]
    assert first.procedure and all(not one.procedure and one.send["base"][0] > 0 for one in later)
    detour = tick(room(100, gap=10))
    assert detour.procedure and detour.route.poses[:, 1].max() > 3


def test_a_map_that_comes_again_is_the_same_map():
    (world := Maze()).reset(0)
    maps, seen = MapStream(ROBOT.map, types := MessageTypes()), []
    for raw in world.map_message(types), world.map_message(types), world.map_message(types)[:99]:
        maps.push(raw)
        seen.append(maps.latest)
    assert seen[0] is seen[1] and seen[0].occupancy.shape == (96, 96) and "unusable" in seen[2]


def test_a_large_map_is_searched_over_several_ticks_at_rest(model):
    tick, grid = trip(model, (69.0, 69.0)), room(size=700)
    resting = list(iter(lambda: (step := tick(grid)).procedure is None and step, False))
    assert len(resting) > 1 and not any(step.send["base"].any() for step in resting)


def test_it_comes_to_rest_before_it_reads_a_large_new_map(model):
    tick, small, large = trip(model), room(), room(size=1100)
    assert [tick(small) for _ in range(5)][-1].send["base"][0] > 0.3
    large.occupancy[:30, 20] = 100
    steps = [tick(large) for _ in range(6)]
    searched = next(at for at, step in enumerate(steps) if step.procedure)
    assert searched > 1 and not steps[searched - 1].send["base"].any()


def test_a_robot_that_does_not_get_on_asks(model):
    tick, grid = trip(model), room()
    assert next(filter(None, (tick(grid).request for _ in range(300)))).reason == STUCK
