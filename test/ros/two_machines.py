"""A robot and a workstation in two network namespaces, whose link is cut in mid-take.

It runs as a program, in a new network namespace that stands for the robot's machine.
"""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry

from errands import ERRAND, ERRAND_CART, Parker, PostWorld
from helpers import LCIL
from lcil_ros.episodes.folder import list_episodes
from lcil_ros.nodes.client import Operator
from lcil_ros.nodes.experts import record_expert
from lcil_ros.nodes.lineup import PROFILE_VARIABLES
from lcil_ros.nodes.processes import NodeProcesses
from lcil_ros.robot.messages import MessageTypes

# Both share this machine's memory, through which Fast DDS would get round the cut.
NO_SHARED_MEMORY = """<dds xmlns="http://www.eprosima.com"><profiles>
<participant profile_name="udp" is_default_profile="true">
<rtps><builtinTransports>UDPv4</builtinTransports></rtps></participant></profiles></dds>"""
JOGGER = """
import time, rclpy
from std_msgs.msg import Float64MultiArray
rclpy.init()
jog = rclpy.create_node("keyboard").create_publisher(Float64MultiArray, "lcil/jog", 1)
while True:
    jog.publish(Float64MultiArray(data=[0.3, 0.0]))
    time.sleep(0.03)
"""


def started(stack, command):
    process = stack.enter_context(subprocess.Popen(list(map(str, command))))
    stack.callback(process.terminate)
    return process


def wire_up(stack):
    """Returns what to put before a command to run it on the workstation."""
    holder = started(stack, ["unshare", "--net", "sleep", "600"])
    while Path(f"/proc/{holder.pid}/ns/net").readlink() == Path("/proc/self/ns/net").readlink():
        pass
    there = ["nsenter", "--target", str(holder.pid), "--net"]
    subprocess.run(
        f"ip link add wire type veth peer name wire netns {holder.pid}".split(), check=True
    )
    for side, host in ([], 1), (there, 2):
        for words in (
            "link set lo up",
            f"address add 10.0.0.{host}/24 dev wire",
            "link set wire up",
            "route add default dev wire",
        ):
            subprocess.run([*side, "ip", *words.split()], check=True)
    return there


def contents(data):
    return {
        f"{one.name}/{file.name}": file.read_bytes()
        for one in list_episodes(data)
        for file in one.iterdir()
    }


def main(folder):
    ours, theirs, robot, model = (folder / name for name in ("robot", "desk", "cart.yaml", "model"))
    robot.write_text(ERRAND_CART)
    (folder / "udp.xml").write_text(NO_SHARED_MEMORY)
    (folder / "quick.yaml").write_text("/**: {ros__parameters: {steps: 100}}")
    os.environ.update(
        dict.fromkeys(PROFILE_VARIABLES, str(folder / "udp.xml")),
        ROS_AUTOMATIC_DISCOVERY_RANGE="SUBNET",
    )
    with ExitStack() as stack:
        there = wire_up(stack)
        nodes = stack.enter_context(NodeProcesses())
        nodes.start_robot(role="robot", robot=robot, data=ours, model=model)
        options = ["--robot", robot, "--data", theirs, "--model", model, "--no-console"]
        started(
            stack,
            [
                *there,
                *LCIL,
                "run",
                "--role",
                "workstation",
                *options,
                "--params-file",
                folder / "quick.yaml",
            ],
        )
        operator = stack.enter_context(Operator(check=nodes.check))
        world, types, commands = (
            PostWorld(),
            MessageTypes(),
            operator.listen(TwistStamped, "cmd_vel"),
        )
        odometry = operator.node.create_publisher(Odometry, "odom", 10)

        def speed():
            return commands[-1].twist.linear.x if commands else 0.0

        def advance():
            world.step([speed()])
            odometry.publish(world.messages(0.0, types)["odometry"])

        world.reset(0.0, 9.0)
        operator.node.create_timer(0.05, advance)
        operator.wait(lambda: operator.statuses and operator.learning, "both machines", 180)
        operator.wait(lambda: contents(theirs) == contents(ours), "the earlier episodes", 120)

        operator.start_demonstration(["creep on"])
        jogger = started(stack, [*there, sys.executable, "-c", JOGGER])
        operator.wait(lambda: speed() > 0 and world.x > 0.1, "the workstation to drive")
        subprocess.run([*there, "ip", "link", "set", "wire", "down"], check=True)
        operator.wait(lambda: operator.status.mode == "idle" and not speed(), "the stop")
        stood = world.x
        operator.pause(1.0)
        assert world.x == stood and jogger.poll() is None
        jogger.kill()
        assert "kept" in operator.finish_demonstration(keep=True)
        world.reset(0.0, 0.7)
        assert "kept" in record_expert(operator, Parker(), [ERRAND])
        assert len(list_episodes(ours)) == len(list_episodes(theirs)) + 2

        for words in "link set wire up", "route add default dev wire":
            subprocess.run([*there, "ip", *words.split()], check=True)
        operator.wait(lambda: contents(theirs) == contents(ours), "the new episodes", 120)
        operator.wait(lambda: "creep on" in operator.status.taught, "the new model", 180)
        assert Path(operator.status.model).is_relative_to(ours)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
