"""The control node's side of places: goals that come as messages, names, and the plan."""

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from sensor_msgs.msg import CompressedImage

from lcil_ros.core import Goal, Mode, PictureGoal, PoseGoal, Route, Step, Trail
from lcil_ros.episodes.footage import recorded_pixels
from lcil_ros.errors import SensorError
from lcil_ros.language.places import GIVEN_PICTURE, GIVEN_POSE, command_for
from lcil_ros.msg import Place, Places
from lcil_ros.nodes import graph
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.observations import IMAGE, Observation
from lcil_ros.robot.poses import planar_pose

if TYPE_CHECKING:
    from lcil_ros.policies.places.model import PlacesModel

_POSE = "geometry_msgs/msg/PoseStamped"
_MAX_POSES = 1000


class GoalTopics:
    """`given` holds the latest goal of each kind, and `order` takes the command for it."""

    def __init__(self, node: Any, order: Callable[[str], None]) -> None:
        self._node, self._order, self._types = node, order, MessageTypes()
        self.given: dict[str, Goal] = {}
        for kind, topic, text in (
            (IMAGE, graph.GOAL_IMAGE, GIVEN_PICTURE),
            (_POSE, graph.GOAL_POSE, GIVEN_POSE),
        ):
            take = partial(self._on_goal, kind, text)
            node.create_subscription(graph.message_class(kind), topic, take, 1, raw=True)

    def _on_goal(self, kind: str, text: str, raw: bytes) -> None:
        self.given.pop(text, None)
        try:
            message = self._types.decode(kind, raw)
            if kind == _POSE:
                self.given[text] = PoseGoal(*planar_pose(kind, message))
            else:
                seen = Observation(topic=graph.GOAL_IMAGE, type=IMAGE)
                self.given[text] = PictureGoal(recorded_pixels(seen, message))
        except SensorError as error:
            self._node.get_logger().error(f"the goal cannot be read: {error}")
        self._order(text)


class PlanReports:
    """Publishes the places of the model in use, and each change of the route."""

    def __init__(self, node: Any) -> None:
        self._node = node
        self._route: Route | Trail | None = None
        self._places = node.create_publisher(Places, graph.PLACES, graph.LATCHED)
        self._plan = node.create_publisher(Path, graph.PLAN, graph.LATCHED)
        self._waypoint = node.create_publisher(CompressedImage, graph.WAYPOINT, graph.LATCHED)
        self._model: PlacesModel | None = None

    def describe(self, model: "PlacesModel | None") -> None:
        self._model = model
        places = [
            Place(name=name, command=command_for(name), picture=self._picture(node))
            for name, node in (model.manifest.places if model else {}).items()
        ]
        self._places.publish(Places(places=places))

    def follow(self, step: Step) -> None:
        """Both are empty while the robot follows no route."""
        is_over = step.mode is not Mode.RUNNING or step.uncertainty is not None
        route = step.route or (None if is_over else self._route)
        if _mark(route) == _mark(self._route):
            return
        self._route, path, poses = route, Path(), np.zeros((0, 3))
        path.header.stamp = self._node.get_clock().now().to_msg()
        if isinstance(route, Trail):
            # Each pose costs the control node some tens of microseconds.
            every = math.ceil(len(route.poses) / _MAX_POSES)
            path.header.frame_id, poses = route.frame, route.poses[::-every][::-1]
        elif self._model:
            path.header.frame_id = self._model.manifest.pose_frame
            poses = self._model.graph.poses[route.nodes if route else []]
        for x, y, heading in poses[np.isfinite(poses).all(axis=1)].tolist():
            path.poses.append(stamped := PoseStamped(header=path.header))
            position, orientation = stamped.pose.position, stamped.pose.orientation
            position.x, position.y = x, y
            orientation.z, orientation.w = math.sin(heading / 2), math.cos(heading / 2)
        self._plan.publish(path)
        picture = self._picture(route.aim) if isinstance(route, Route) else b""
        self._waypoint.publish(CompressedImage(header=path.header, format="jpeg", data=picture))

    def _picture(self, node: int) -> bytes:
        cameras = self._model.pictures.values() if self._model else ()
        return next((pictures[node] for pictures in cameras), b"")


def _mark(route: Route | Trail | None) -> object:
    """What has to change for a route to be published again."""
    return route.aim if isinstance(route, Route) else route
