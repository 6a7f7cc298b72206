from nav_msgs.msg import Odometry

from lcil_ros.episodes.replay import load_episodes
from lcil_ros.nodes.client import Operator
from lcil_ros.nodes.processes import NodeProcesses
from lcil_ros.nodes.yard_client import YardClient


def test_the_towns_teacher_is_recorded_through_the_nodes(new_namespace, tmp_path):
    namespace = new_namespace()
    with NodeProcesses(namespace) as nodes, Operator(namespace, nodes.check) as operator:
        nodes.start_robot(robot="town", data=tmp_path)
        nodes.start("simulator", world="town")
        poses, town = operator.listen(Odometry, "odom"), YardClient(operator)
        operator.start_demonstration(["turn left at the junction"])
        town.drive("turn left at the junction")
        operator.finish_demonstration(keep=True)
        assert town.state.at == "left" and poses[-1].pose.pose.position.y > 8
    (episode,) = load_episodes(tmp_path, print)[1]
    assert episode.observations["pose"].shape[1] == 4
