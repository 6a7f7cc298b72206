"""The real recorder, with the test as the robot and its control node."""

import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from lcil_ros.srv import NamePlace
from rclpy.qos import ReliabilityPolicy

from lcil_ros.benchmarks.faults_cart import ROBOT, Cart
from lcil_ros.core import Ending
from lcil_ros.episodes.folder import list_episodes, read_info
from lcil_ros.episodes.replay import read_episode
from lcil_ros.episodes.salvage import salvage
from lcil_ros.episodes.writer import recorded_topics
from lcil_ros.nodes import graph
from lcil_ros.nodes.client import Operator
from lcil_ros.nodes.processes import NodeProcesses


def test_a_gap_is_told_and_a_killed_take_is_recovered_at_the_next_start(tmp_path, new_namespace):
    namespace, cart, muted = new_namespace(), Cart(), set()
    (tmp_path / "cart.yaml").write_text(ROBOT)
    with NodeProcesses(namespace) as nodes, Operator(namespace) as operator:
        nodes.start("recorder", robot=tmp_path / "cart.yaml", data=tmp_path)
        publishers = {
            topic: operator.node.create_publisher(graph.message_class(kind), topic, 100)
            for topic, kind in recorded_topics(cart.robot).items()
        }

        def tick():
            for topic, raw in cart.step(time.time()).items():
                if topic not in muted:
                    publishers[topic].publish(raw)

        def is_reliable(topic):
            readers = operator.node.get_subscriptions_info_by_topic(f"{namespace}/{topic}")
            return [one.qos_profile.reliability for one in readers] == [ReliabilityPolicy.RELIABLE]

        # On finding a reliable publisher the recorder subscribes anew, which can cost a message.
        operator.wait(lambda: all(map(is_reliable, publishers)), "reliable subscriptions")
        operator.node.create_timer(0.05, tick)
        reports = operator.listen(DiagnosticArray, graph.DIAGNOSTICS)
        operator.start_demonstration(["with a gap"])
        muted.add("odom")

        def is_warned():
            heard = [one for report in reports for one in report.status]
            return any(
                one.level == DiagnosticStatus.WARN and "odometry has a gap" in one.message
                for one in heard
            )

        operator.wait(is_warned, "the warning")
        muted.clear()
        assert "odometry had" in operator.finish_demonstration(keep=True)
        assert read_info(list_episodes(tmp_path)[0]).streams["odometry"].gaps

        operator.start_demonstration(["cut short"])
        first, (bag,) = cart.ticks, tmp_path.glob("recording/[!.]*/*.mcap")
        operator.wait(lambda: len(list(salvage(bag))) > 50, "the take to reach the disk")
        # Enough of them to meet the thread that flushes the take's folder.
        for _ in range(300):
            operator.call(NamePlace, graph.NAME_PLACE, name="The Door")
        operator.wait(lambda: read_info(bag.parent).places, "the name to reach the disk")
        killed = nodes.running.pop("recorder")
        killed.kill()
        killed.wait()
        nodes.start("recorder", robot=tmp_path / "cart.yaml", data=tmp_path)
        operator.wait(lambda: len(list_episodes(tmp_path)) == 2, "the recovery")
    path = list_episodes(tmp_path)[1]
    _, episode = read_episode(path)
    assert episode.sentences == ("cut short",) and read_info(path).outcome is Ending.PARTIAL
    assert list(episode.places) == ["the door"]
    assert set(range(first, first + 10)) <= set(episode.observations["odometry"][:, 0].tolist())
