"""Places through the real nodes, in the simulated house with its shipped model."""

import math

import pytest
from lcil_ros.msg import Places, WorldMap, WorldState
from lcil_ros.srv import ResetWorld
from nav_msgs.msg import Path
from sensor_msgs.msg import CompressedImage

from lcil_ros.core import Outcome
from lcil_ros.nodes import graph
from lcil_ros.nodes.client import Operator
from lcil_ros.nodes.goal_client import go_to_picture, go_to_pose
from lcil_ros.nodes.processes import NodeProcesses
from lcil_ros.policies.places.model import from_jpeg
from lcil_ros.worlds.house.plan import ROOMS
from lcil_ros.worlds.house.world import House


def seed_in(room):
    house = House()
    return next(at for at in range(99) if house.reset(seed=at) and ROOMS[house.room] == room)


@pytest.fixture
def operator(tmp_path, new_namespace):
    namespace = new_namespace()
    with NodeProcesses(namespace) as nodes, Operator(namespace, nodes.check) as operator:
        nodes.start("control", robot="house", data=tmp_path, model="house")
        nodes.start("simulator", world="house")
        operator.wait(lambda: operator.statuses and operator.status.model, "the model", 120)
        yield operator


def test_a_place_and_a_skill_in_one_sentence_and_goals_as_messages(operator):
    states = operator.listen(WorldState, graph.WORLD_STATE, graph.LATCHED)
    places = operator.listen(Places, graph.PLACES, graph.LATCHED)
    plans = operator.listen(Path, graph.PLAN, graph.LATCHED)
    waypoints = operator.listen(CompressedImage, graph.WAYPOINT, graph.LATCHED)
    maps = operator.listen(WorldMap, graph.WORLD_MAP, 1)
    operator.call(ResetWorld, graph.RESET_WORLD, seed=seed_in("hall"))
    operator.pause(1.0)

    assert operator.execute("go to the kitchen, then go to the red box")[0] is Outcome.DONE
    operator.wait(lambda: states[-1].at == "red box", "the red box", 3)
    assert plans[0].header.frame_id == "odom" and len(plans[0].poses) > 3 and not plans[-1].poses
    assert from_jpeg(bytes(waypoints[0].data)).shape == (60, 80, 3)

    outcome, reason = go_to_pose(operator, 50, 50, 0)
    assert outcome is not Outcome.DONE and "no drive came" in reason
    kitchen = next(place for place in places[-1].places if place.name == "the kitchen")
    assert go_to_picture(operator, from_jpeg(bytes(kitchen.picture)))[0] is Outcome.DONE
    assert math.hypot(maps[-1].robot.x, maps[-1].robot.y) < 1.3 and not states[-1].collided
