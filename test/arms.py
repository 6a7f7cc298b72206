"""An arm with a gripper and a leader, and a bench on which the control loop drives it."""

import numpy as np

from helpers import FixedPolicy
from lcil_ros.control.controller import Controller
from lcil_ros.control.loop import ControlLoop
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.robot_file import parse_spec

TYPES = MessageTypes()
JOINT_STATE = "sensor_msgs/msg/JointState"
PERIOD = 0.05
NAMES = ["upper arm", "elbow", "jaw"]
LEADER = """\
    teleop_topic: leader
    teleop_type: sensor_msgs/msg/JointState
"""
ARM = f"""\
name: arm
rate_hz: 20
observations:
  joints:
    topic: joint_states
    type: sensor_msgs/msg/JointState
    joints: [jaw, elbow, upper arm]
actions:
  arm:
    topic: commands
    type: std_msgs/msg/Float64MultiArray
    command: position
    joints: [upper arm, elbow, jaw]
    limits: {{elbow: [0.5, 2.5], jaw: [0.0, 2.0], upper arm: [-1.0, 1.0]}}
    speeds: 1.0
{LEADER}"""


def joint_state(positions, names=NAMES):
    return TYPES.encode(JOINT_STATE, {"name": names, "position": np.array(positions, float)})


class Bench:
    """The joints go where they are sent, but no lower than `floor`."""

    def __init__(self, text=ARM, start=(0.3, 1.0, 1.0)):
        self.policy, self.now = FixedPolicy((0.9, 2.0, 0.0)), 10.0
        self.controller = Controller(parse_spec(text, "arm"), self.policy)
        self.loop = ControlLoop(self.controller, TYPES)
        self.joints, self.floor, self.reports = np.array(start), -np.inf, True
        self.sent, self.modes = [], []
        self.tick()

    def act(self, step):
        self.modes.append(step.mode)
        if "arm" in step.send:
            self.sent.append(step.send["arm"])
            if self.controller.robot.actions["arm"].is_position:
                self.joints = np.maximum(step.send["arm"], self.floor)
        return step

    def tick(self, count=1, teleop=None, period=PERIOD):
        for _ in range(count):
            self.now += period
            if self.reports:
                self.loop.streams.push("joints", joint_state(self.joints), self.now)
            if teleop:
                self.steer(teleop())
            step = self.act(self.loop.tick(self.now))
        return step

    def steer(self, raw):
        return self.act(self.loop.steer("arm", raw, self.now))

    def go(self):
        self.sent.clear()
        return self.act(self.controller.order("go", self.now))

    def cancel(self):
        self.sent.clear()
        return self.act(self.controller.cancel("cancelled"))
