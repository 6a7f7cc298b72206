"""Listens to a live graph for lcil init and lcil doctor. It publishes on no robot's topic."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

import rclpy
from rcl_interfaces.srv import GetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import parameter_value_to_python
from rclpy.qos import DurabilityPolicy, LivelinessPolicy, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import get_rmw_implementation_identifier

from lcil_ros.errors import InputError
from lcil_ros.inspection.controllers import PARAMETERS, is_description, takes_commands
from lcil_ros.inspection.survey import (
    Choice,
    Endpoint,
    Heard,
    Survey,
    Topic,
    resolve,
)
from lcil_ros.nodes.graph import LATCHED, message_class
from lcil_ros.nodes.subscriptions import RawSubscriptions
from lcil_ros.robot.maps import MAP_TYPE
from lcil_ros.robot.stamps import CLOCK, CLOCK_TYPE

DISCOVERY_S = 5.0
_LATEST_ARRIVAL_S = 15.0
_REPLY_S = 3.0
_POLL_S = 0.25
_DEPTH = 100
# DDS implementations differ in how they write "never".
_FOREVER_NS = 10**18
_SETTINGS = (
    "ROS_DOMAIN_ID",
    "ROS_AUTOMATIC_DISCOVERY_RANGE",
    "ROS_LOCALHOST_ONLY",
    "ROS_DISCOVERY_SERVER",
    "ROS_SUPER_CLIENT",
)


def survey_graph(choose: Choice, namespace: str, seconds: float) -> Survey:
    """Listens to each chosen topic for `seconds` or more. Times are the system clock's."""
    context = rclpy.Context()
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node(
        f"lcil_survey_{os.getpid()}", context=context, start_parameter_services=False
    )
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    try:
        return _Surveyor(node, executor).survey(choose, namespace, seconds)
    finally:
        executor.shutdown()
        node.destroy_node()
        context.try_shutdown()


class _Surveyor:
    def __init__(self, node: Any, executor: Any) -> None:
        self._node, self._executor = node, executor
        self._subscriptions = RawSubscriptions(node)
        self._heard: dict[str, Heard] = {}
        self._obstacles: dict[str, str] = {}

    def survey(self, choose: Choice, namespace: str, seconds: float) -> Survey:
        began = time.monotonic()
        until = began + max(DISCOVERY_S, seconds)
        while (now := time.monotonic()) < until:
            if now < began + _LATEST_ARRIVAL_S and self._subscribe(choose):
                until = max(until, now + seconds)
            self._spin(_POLL_S)
        ended, topics = time.time(), self._topics()
        self._subscriptions.close()
        for name, topic in topics.items():
            topic.heard, topic.obstacle = self._heard.get(name), self._obstacles.get(name, "")
        environment = {name: os.environ[name] for name in _SETTINGS if name in os.environ}
        environment["RMW_IMPLEMENTATION"] = get_rmw_implementation_identifier()
        survey = Survey(topics, ended, namespace=namespace, environment=environment)
        self._ask_controllers(survey)
        return survey

    def _spin(self, seconds: float, done: Callable[[], bool] = lambda: False) -> None:
        until = time.monotonic() + seconds
        while time.monotonic() < until and not done():
            self._executor.spin_once(timeout_sec=0.02)

    def _topics(self) -> dict[str, Topic]:
        node = self._node
        return {
            name: Topic(
                list(map(_endpoint, node.get_publishers_info_by_topic(name))),
                list(map(_endpoint, node.get_subscriptions_info_by_topic(name))),
            )
            for name, _ in node.get_topic_names_and_types()
        }

    def _subscribe(self, choose: Choice) -> bool:
        """Says whether there was anything new to listen to."""
        offered = {name: one.sources[0].type for name, one in self._topics().items() if one.sources}
        clock = [CLOCK] * (offered.get(CLOCK) == CLOCK_TYPE)
        new = {*choose(offered), *clock} - self._heard.keys() - self._obstacles.keys()
        for name in new:
            heard = Heard(offered[name])
            take = partial(_take, heard)
            try:
                if is_description(name, heard.type):
                    kind = message_class(heard.type)
                    self._node.create_subscription(kind, name, take, LATCHED, raw=True)
                elif heard.type == MAP_TYPE:
                    self._subscriptions.add_map(name, take)
                else:
                    self._subscriptions.add(name, heard.type, take, _DEPTH)
                self._heard[name] = heard
            except InputError as error:
                self._obstacles[name] = str(error)
        return bool(new)

    def _ask_controllers(self, survey: Survey) -> None:
        """Reads parameters and states. A node that does not answer is left out."""
        services = {name for name, _ in self._node.get_service_names_and_types()}
        nodes = {
            one.node
            for topic in survey.topics.values()
            for one in topic.listeners
            if takes_commands(one.type) and f"{one.node}/get_parameters" in services
        }
        readers = {
            node: self._node.create_client(GetParameters, f"{node}/get_parameters")
            for node in nodes
        }
        managers = dict(self._managers(services))
        clients = [*readers.values(), *managers.values()]
        self._spin(_REPLY_S, lambda: all(client.service_is_ready() for client in clients))
        lists = {at: one.call_async(one.srv_type.Request()) for at, one in managers.items()}
        # One name a request, since rclcpp answers with nothing if any of them is not declared.
        # One request at a time to each node, since a service queues only ten.
        for name in PARAMETERS:
            request = GetParameters.Request(names=[name])
            replies = self._replies(
                {node: one.call_async(request) for node, one in readers.items()}
            )
            readers = {node: readers[node] for node in replies}
            for node, reply in replies.items():
                if reply.values and reply.values[0].type:
                    value = parameter_value_to_python(reply.values[0])
                    survey.parameters.setdefault(node, {})[name] = value
        for namespace, reply in self._replies(lists).items():
            for one in reply.controller:
                survey.active[resolve(one.name, namespace)] = one.state == "active"

    def _managers(self, services: set[str]) -> Iterator[tuple[str, Any]]:
        """Each controller manager's namespace and a client, if ros2_control is installed here."""
        with suppress(ImportError):
            kind = import_module("controller_manager_msgs.srv").ListControllers
            for name in services:
                if name.endswith("/list_controllers"):
                    yield name.rsplit("/", 2)[0], self._node.create_client(kind, name)

    def _replies(self, futures: dict[str, Any]) -> dict[str, Any]:
        self._spin(_REPLY_S, lambda: all(future.done() for future in futures.values()))
        return {key: future.result() for key, future in futures.items() if future.done()}


def _take(heard: Heard, raw: bytes) -> None:
    heard.add(time.time(), raw)


def _endpoint(info: Any) -> Endpoint:
    qos = info.qos_profile
    latched = qos.durability == DurabilityPolicy.TRANSIENT_LOCAL
    demands = {
        "transient local durability": latched,
        "a deadline": 0 < qos.deadline.nanoseconds < _FOREVER_NS,
        "manual liveliness": qos.liveliness == LivelinessPolicy.MANUAL_BY_TOPIC,
        "a liveliness lease": 0 < qos.liveliness_lease_duration.nanoseconds < _FOREVER_NS,
    }
    return Endpoint(
        resolve(info.node_name, info.node_namespace),
        info.topic_type,
        qos.reliability == ReliabilityPolicy.RELIABLE,
        latched,
        tuple(name for name, demanded in demands.items() if demanded),
    )
