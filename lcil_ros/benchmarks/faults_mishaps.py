"""A robot, its operator and its policy, to which one thing after another goes wrong."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from lcil_ros.benchmarks.faults_judge import Judge
from lcil_ros.benchmarks.faults_robots import JOINTS, ODOMETRY
from lcil_ros.control.controller import Controller
from lcil_ros.control.loop import WATCH_PERIODS, ControlLoop
from lcil_ros.core import Array, Frame, Instruction, Mode, Prediction, Step, Understood
from lcil_ros.robot.actions import JOY
from lcil_ros.robot.commands import CommandCodec
from lcil_ros.robot.messages import MessageTypes, stamp_fields
from lcil_ros.robot.observations import JOINT_STATE
from lcil_ros.robot.spec import Robot

_NOT_FINITE = [math.nan, math.inf, -math.inf]
_WILD = [*_NOT_FINITE, 1e300, -1e9, 40.0, 0.0]
_SENSOR_FAULTS = ["silent", "cut", "noise", "not finite", "misshapen", "repeats"]
_TELEOP_FAULTS = ["silent", "cut", "noise", "wild", "floods"]
_POLICY_FAULTS = ["wild", "raises", "ends"]
_OTHER_FAULTS = ["pause", "leap", "burst", "jam", "moved", "stop", "cancel"]
_SUBSTEPS = round(1 / WATCH_PERIODS)


class Mishaps:
    """Calls the loop as the control node does. It is its own `Policy`."""

    def __init__(
        self, described: dict[str, Any], types: MessageTypes, rng: np.random.Generator
    ) -> None:
        self._robot, self._types, self._rng = Robot.model_validate(described), types, rng
        self._loop = ControlLoop(Controller(self._robot, self), types)
        self.judge = Judge(described)
        self._step_s = WATCH_PERIODS / self._robot.rate_hz
        self._clock, self._steady_s, self._substep = self._pick([500.0, 1.8e9]), 0.0, 0
        self._joints = dict(zip(JOINTS, rng.uniform(-1.8, 1.8, len(JOINTS)), strict=True))
        self._rest_where_it_stands()
        # Each fault that is going on, by what it ails, with the steady time at which it ends.
        self._faults: dict[str, tuple[str, float]] = {}
        self._last_sound: dict[str, bytes] = {}
        self._steering: list[str] = []
        self._aim = np.zeros(len(self._robot.action_fields))

    def understand(self, text: str) -> Understood:
        return [Instruction(text, text, np.zeros(1), math.inf)]

    def start(self, instruction: Instruction, progress: Sequence[float] = ()) -> None:
        pass

    def predict(self, frame: Frame, held: Array) -> Prediction:
        fault = self._fault("policy")
        if fault == "raises":
            raise RuntimeError("out of memory")
        return Prediction(self._wild(self._aim) if fault == "wild" else self._aim, {}, bool(fault))

    def play_one(self) -> None:
        """Sets the robot going, and lets a fault begin. It may last into the next."""
        self._set_going()
        self._run(int(self._rng.integers(2, 6)))
        robot, lasts_s = self._robot, self._pick([0.01, 0.05, 0.2, 0.5, 0.9])
        ailing, faults = self._pick(
            [
                *[(self._pick(list(robot.observations)), _SENSOR_FAULTS)] * 3,
                (f"teleop {self._pick(self._steering or list(robot.actions))}", _TELEOP_FAULTS),
                ("policy", _POLICY_FAULTS),
                *[("world", _OTHER_FAULTS)] * 2,
            ]
        )
        fault = self._pick(faults)
        self._faults[ailing] = (fault, self._steady_s + lasts_s + 2 * self._step_s)
        if ailing == "world":
            self._befall(fault)
        self._run(math.ceil(self._pick([0.3, 1.0, 1.0]) * lasts_s * robot.rate_hz) + 1)

    def _set_going(self) -> None:
        controller, self.judge.is_stopped = self._loop.controller, False
        self._act(controller.resume())
        self._aim = self._rng.uniform(-3, 3, len(self._aim))
        by_hand = self._rng.random() < 0.4
        self._steering = [
            name for name in self._robot.actions if self._rng.random() < by_hand * 0.7
        ]
        if not by_hand and controller.mode is not Mode.RUNNING:
            if controller.mode is Mode.TELEOP and self._rng.random() < 0.7:
                self._act(controller.cancel("cancelled"))
            self._act(controller.order("go", self._clock))

    def _befall(self, fault: str) -> None:
        if fault == "leap":
            self._clock += self._pick([-100.0, -0.3, -0.01, 0.3, 1e4]) if self._clock > 200 else 1e4
        elif fault == "stop":
            self._act(self._loop.controller.stop())
            self.judge.is_stopped = True
        elif fault in ("cancel", "moved"):
            self._steering = []
            self._act(self._loop.controller.cancel("cancelled"))
        if fault == "moved":
            self._run(round(self._robot.rate_hz * self._pick([0.5, 0.9])))
            shift = self._pick([0.0, 0.02, 1.0])
            for joint, place in self._joints.items():
                self._joints[joint] = np.clip(place + shift * self._rng.normal(), -2, 2)
            self._rest_where_it_stands()

    def _run(self, ticks: int) -> None:
        loop, judge = self._loop, self.judge
        for _ in range(ticks * _SUBSTEPS):
            self._steady_s += self._step_s
            paused = self._fault("world") == "pause"
            judge.paused_s = judge.paused_s + self._step_s if paused else 0.0
            if not paused:
                self._clock += self._step_s
                judge.time += self._step_s
                self._move()
            judge.look()
            self._substep = (self._substep + 1) % _SUBSTEPS
            if self._substep == 0:
                for name in self._robot.observations:
                    for _ in range(3 if self._fault("world") == "burst" else 1):
                        self._sense(name)
                if self._robot.paced_by is None and not paused:
                    self._tick()
            else:
                for group in self._steering:
                    for _ in range(8 if self._fault(f"teleop {group}") == "floods" else 1):
                        self._steer(group)
            self._act(loop.watch(self._clock, self._steady_s))
            if loop.is_due(self._clock):
                self._tick()

    def _move(self) -> None:
        if self._fault("world") == "jam":
            return
        for group, action in self._robot.actions.items():
            for joint, setpoint in zip(action.joints, self.judge.setpoints[group], strict=False):
                gap = setpoint - self._joints[joint]
                self._joints[joint] += 0.4 * gap if action.is_position else setpoint * self._step_s

    def _rest_where_it_stands(self) -> None:
        for group, action in self._robot.actions.items():
            if action.is_position:
                self.judge.setpoints[group] = np.array([self._joints[j] for j in action.joints])
            self.judge.setpoints.setdefault(group, np.zeros(len(action.fields)))

    def _sense(self, name: str) -> None:
        fault = self._fault(name)
        if fault == "silent":
            return
        raw = self._reading(self._robot.observations[name].type, fault)
        if not fault:
            self.judge.sensed[name], self._last_sound[name] = self.judge.time, raw
            self.judge.reported |= self._joints if name == "joints" else {}
        raw = self._last_sound.get(name, b"") if fault == "repeats" else self._damage(raw, fault)
        if self._loop.streams.push(name, raw, self._clock) and name == self._robot.paced_by:
            self._tick()

    def _reading(self, kind: str, fault: str) -> bytes:
        values: dict[str, Any] = dict(stamp_fields("header.stamp", self._clock))
        spoilt = fault in ("not finite", "misshapen")
        if kind == ODOMETRY:
            values["twist.twist.linear.x"] = self._pick(_NOT_FINITE) if spoilt else 0.1
        elif kind == JOINT_STATE:
            names = self._rng.permutation(JOINTS).tolist()
            places = np.array([self._joints[name] for name in names])
            if fault == "not finite":
                places[:] = self._pick(_NOT_FINITE)
            elif fault == "misshapen":
                names, places = self._pick([(names, places[:1]), (names, places[:0]), ([], places)])
            values |= {"name": names, "position": places}
        else:
            pixels = self._rng.integers(0, 256, 100 if spoilt else 16 * 16, np.uint8)
            values |= {"width": 16, "height": 16, "step": 16, "encoding": "mono8", "data": pixels}
        return self._types.encode(kind, values)

    def _steer(self, group: str) -> None:
        action, fault = self._robot.actions[group], self._fault(f"teleop {group}")
        if fault == "silent":
            return
        wanted = self._aim[self._robot.action_slices[group]]
        wanted = wanted * self._rng.uniform(-1 if fault == "floods" else 0.8, 1)
        # What goes straight to the driver is the human's own affair, so that stays sound.
        if fault == "wild" and action.teleop_topic:
            wanted = self._wild(wanted)
        if action.joy:
            axes = wanted.clip(-1e30, 1e30).astype(np.float32)[: self._pick([0, *[2] * 30])]
            raw = self._types.encode(JOY, {"axes": axes, "buttons": np.ones(1, np.int32)})
        else:
            raw = CommandCodec(action, action.input_type, self._types).encode(wanted, self._clock)
        if action.teleop_topic:
            raw = self._damage(raw, fault)
        else:
            self.judge.bypass(group, wanted)
        if fault not in ("cut", "noise") or not action.teleop_topic:
            self.judge.steered[group] = self.judge.time
        self._act(self._loop.steer(group, raw, self._clock))

    def _damage(self, raw: bytes, fault: str) -> bytes:
        if fault == "cut":
            return raw[: self._rng.integers(len(raw) // 2)]
        return raw[:4] + self._rng.bytes(int(self._rng.integers(40))) if fault == "noise" else raw

    def _wild(self, values: Array) -> Array:
        return np.where(self._rng.random(len(values)) < 0.5, self._pick(_WILD), values)

    def _tick(self) -> None:
        self.judge.tick(self._clock)
        self._act(self._loop.tick(self._clock))

    def _act(self, step: Step) -> None:
        for group, command in step.send.items():
            raw = self._loop.commands[group].encode(command, self._clock)
            self.judge.receive(group, raw, by_policy=step.mode is Mode.RUNNING)

    def _fault(self, ailing: str) -> str:
        fault, until = self._faults.get(ailing, ("", 0.0))
        return fault if self._steady_s <= until else ""

    def _pick(self, options: Sequence[Any]) -> Any:
        return options[int(self._rng.integers(len(options)))]
