"""The simulator bridge: a world as the topics of a real robot, in real time."""

import time
from functools import partial
from itertools import cycle
from typing import Any

import cv2
import numpy as np
from rclpy.node import Node

from lcil_ros.core import Mode
from lcil_ros.errors import InputError, SensorError, choices
from lcil_ros.msg import Recording, Shape, Status, WorldMap, WorldState
from lcil_ros.nodes import graph
from lcil_ros.nodes.runtime import declare, run_node, seconds
from lcil_ros.robot.commands import CommandCodec
from lcil_ros.robot.maps import MAP_TYPE
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.robot_file import load_robot
from lcil_ros.srv import ResetWorld, StartDemonstration, SwitchWorld
from lcil_ros.worlds.stages import STAGES, Teaching

# Like a real driver, the simulated one stops when commands cease.
DRIVER_TIMEOUT_S = 0.5
_TEACHER_PATIENCE_S = 25.0


class SimulatorNode(Node):
    def __init__(self) -> None:
        super().__init__("lcil_simulator")
        world = declare(self, "world", "yard", "The simulated world", read_only=True)
        seed = declare(self, "seed", 0, "Chooses the first layout", read_only=True)
        if world not in STAGES:
            raise InputError(f"there is no world '{world}'; {choices(STAGES)}")
        self._types = MessageTypes()
        robot = load_robot(world, self._types)
        self._robot, self._slices = robot, robot.action_slices
        self._sensors = {
            name: self.create_publisher(graph.message_class(seen.type), seen.topic, 5)
            for name, seen in robot.observations.items()
        }
        self._codecs, self._teleop = {}, {}
        for group, action in robot.actions.items():
            kind = graph.message_class(action.type)
            self._codecs[group] = CommandCodec(action, action.type, self._types)
            self._teleop[group] = self.create_publisher(kind, action.input_topic, 10)
            take = partial(self._on_command, group)
            self.create_subscription(kind, action.topic, take, 10, raw=True)
        self._state = self.create_publisher(WorldState, graph.WORLD_STATE, graph.LATCHED)
        self.create_service(ResetWorld, graph.RESET_WORLD, self._on_reset)
        self.create_service(StartDemonstration, graph.TEACH, self._on_teach)
        self._map = self.create_publisher(WorldMap, graph.WORLD_MAP, 1)
        self.create_service(SwitchWorld, graph.SWITCH_WORLD, self._on_switch)
        self.create_subscription(Status, graph.STATUS, self._on_status, graph.EVERY_LATCHED)
        self.create_subscription(Recording, graph.RECORDING, self._on_recording, 10)
        kind = graph.message_class(MAP_TYPE)
        self._grid = robot.map and self.create_publisher(kind, robot.map.topic, graph.LATCHED)
        self._switched_on: list[str] = []
        self._stage = STAGES[world]()
        self._world = self._stage.world
        self._reset(seed)
        # The teacher reacts half a step after each picture, so never before the robot has seen it.
        halves = cycle([self._advance, self._teach])
        self.create_timer(0.5 / robot.rate_hz, lambda: next(halves)())

    def close(self) -> None:
        self._world.close()

    def _reset(self, seed: int) -> None:
        self._seed = seed
        self._stage.reset(seed)
        if self._grid:
            self._grid.publish(self._world.map_message(self._types))
        self._rng = np.random.default_rng([seed, 1])
        self._command = self._stage.resting()
        self._command_came = np.zeros_like(self._command)
        self._teaching: Teaching | None = None

    def _advance(self) -> None:
        fresh = time.monotonic() - self._command_came < DRIVER_TIMEOUT_S
        followed = np.where(fresh | self._robot.is_position, self._command, 0.0)
        observation, _, _, _, info = self._world.step(followed)
        messages = self._stage.messages(observation, seconds(self), self._types)
        for name, raw in messages.items():
            self._sensors[name].publish(raw)
        self._state.publish(WorldState(**info, teaching=self._teaching is not None))
        if self._map.get_subscription_count() and (sketch := self._stage.sketch()):
            robot, *shapes = (Shape(**fields) for fields in sketch)
            switches = {"switches": self._stage.switches, "switched_on": self._switched_on}
            self._map.publish(WorldMap(seed=self._seed, robot=robot, shapes=shapes, **switches))

    def _teach(self) -> None:
        if self._teaching:
            action = self._teaching.act()
            if self._teaching.teacher.finished or time.monotonic() > self._teacher_gives_up:
                self._teaching, action = None, np.where(self._robot.is_position, action, 0.0)
            for group, part in self._slices.items():
                self._teleop[group].publish(self._codecs[group].encode(action[part], seconds(self)))

    def _on_status(self, status: Any) -> None:
        """Like a person, the teacher lets go when the robot is stopped, or its take has ended."""
        if status.mode == Mode.STOPPED:
            self._teacher_gives_up = 0.0

    def _on_recording(self, recording: Any) -> None:
        if recording.ending == "discarded":
            self._teacher_gives_up = 0.0

    def _on_command(self, group: str, raw: bytes) -> None:
        try:
            part, command = self._slices[group], self._codecs[group].decode(raw)
            self._command[part] = np.nan_to_num(command, posinf=0, neginf=0)
            self._command_came[part] = time.monotonic()
        except SensorError as error:
            self.get_logger().warning(str(error))

    def _on_reset(self, request: Any, reply: Any) -> Any:
        self._reset(request.seed)
        try:
            if request.change:
                self._stage.change(request.change, request.change_seed)
        except InputError as error:
            reply.message = str(error)
        else:
            reply.success, reply.message = True, f"layout {request.seed}"
        self._stage.switch(self._switched_on)
        return reply

    def _on_switch(self, request: Any, reply: Any) -> Any:
        if request.name not in (switches := self._stage.switches):
            reply.message = f"there is no switch '{request.name}'; {choices(switches)}"
            return reply
        others = [name for name in self._switched_on if name != request.name]
        self._switched_on = sorted(others + [request.name] * request.on)
        self._stage.switch(self._switched_on)
        reply.success, reply.message = True, f"{request.name}: {'on' if request.on else 'off'}"
        return reply

    def _on_teach(self, request: Any, reply: Any) -> Any:
        try:
            self._teaching = self._stage.show(request.command, self._rng)
            self._teacher_gives_up = time.monotonic() + _TEACHER_PATIENCE_S
            reply.success, reply.message = True, "the teacher is driving"
        except InputError as error:
            reply.message = str(error)
        return reply


def main(args: list[str] | None = None) -> None:
    cv2.setNumThreads(0)
    run_node(SimulatorNode, args)


if __name__ == "__main__":
    main()
