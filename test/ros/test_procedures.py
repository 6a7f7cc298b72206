"""Both forms of procedure cloning through the real nodes: record an expert, train, run and draw."""

import math

import pytest
from geometry_msgs.msg import TwistStamped
from lcil_ros.msg import Search, Steps, Tick, WorldState
from nav_msgs.msg import Odometry, Path
from pages import expect
from std_msgs.msg import String

from errands import ERRAND, ERRAND_CART, Parker, PostWorld
from helpers import lcil
from lcil_ros.benchmarks.browser import open_console
from lcil_ros.core import Outcome
from lcil_ros.episodes.folder import list_episodes
from lcil_ros.episodes.replay import load_episodes
from lcil_ros.errors import LcilError
from lcil_ros.experts import Decision
from lcil_ros.nodes import graph
from lcil_ros.nodes.client import Operator
from lcil_ros.nodes.experts import record_expert
from lcil_ros.nodes.goal_client import go_to_pose
from lcil_ros.nodes.processes import NodeProcesses
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.ticks import TICK_TOPIC
from lcil_ros.training.parts import train_parts
from lcil_ros.training.recipe import Recipe


def run_clone(nodes, operator, robot, data, steps):
    nodes.stop("control", "recorder")
    nodes.start("console", robot=robot, data=data)
    train_parts(*load_episodes(data, print), Recipe("procedure", steps=steps)).save(data / "model")
    nodes.start("control", robot=robot, data=data, model=data / "model")
    operator.wait(lambda: operator.status.model, "the model", 90)
    # Its sensors and the latched map reach it a moment later.
    reports = operator.listen(Tick, TICK_TOPIC)
    operator.wait(lambda: sum(not tick.fault for tick in reports) > 10, "the sensors")


def test_a_search_is_recorded_cloned_driven_and_drawn(tmp_path, new_namespace, browser):
    with NodeProcesses(space := new_namespace()) as nodes, Operator(space, nodes.check) as operator:
        nodes.start("simulator", world="maze", seed=2)
        nodes.start("control", robot="maze")
        nodes.start("recorder", robot="maze", data=tmp_path)
        expert = ["--expert", "lcil_ros.experts.maze:Searcher", "--namespace", space]
        ended = lcil("record", "go to the given pose", *expert)
        assert ended.returncode == 0 and "kept" in ended.stderr, ended.stderr
        run_clone(nodes, operator, "maze", tmp_path, 300)
        plans = operator.listen(Path, graph.PLAN, graph.LATCHED)
        searches = operator.listen(Search, graph.SEARCH, graph.LATCHED)
        poses = operator.listen(Odometry, "odom")
        states = operator.listen(WorldState, graph.WORLD_STATE)
        page = open_console(browser, operator.console_url)

        assert go_to_pose(operator, 0.3, 0.3, 0.0)[0] is Outcome.ASKED
        assert go_to_pose(operator, 0.9, 0.9, 0.0) == (Outcome.DONE, "done")
        at, plan = poses[-1].pose.pose.position, next(plan for plan in plans if plan.poses)
        assert math.dist((at.x, at.y), (0.9, 0.9)) < 0.15 and not states[-1].collided
        assert plan.header.frame_id == "map" and plan.poses[-1].pose.position.x == 0.9
        assert len(searches) == 1
        expect(page.locator("#working-note")).to_contain_text("a path after")
        page.close()


def test_steps_are_recorded_cloned_followed_and_listed(tmp_path, new_namespace, browser):
    (robot := tmp_path / "cart.yaml").write_text(ERRAND_CART)
    with NodeProcesses(space := new_namespace()) as nodes, Operator(space, nodes.check) as operator:
        nodes.start("control", robot=robot)
        nodes.start("recorder", robot=robot, data=tmp_path)
        world, types, commands = (
            PostWorld(),
            MessageTypes(),
            operator.listen(TwistStamped, "cmd_vel"),
        )
        odometry = operator.node.create_publisher(Odometry, "odom", 10)

        def advance():
            world.step([commands[-1].twist.linear.x if commands else 0.0])
            odometry.publish(world.messages(0.0, types)["odometry"])

        operator.node.create_timer(0.05, advance)
        for x, post in (0.0, 0.6), (0.2, 0.9), (-0.2, 0.5), (0.1, 0.7):
            world.reset(x, post)
            assert "kept" in record_expert(operator, Parker(), [ERRAND])

        orders = operator.node.create_publisher(String, graph.COMMAND, 10)

        class Endless:
            def decide(self, command, frame):
                if frame.arrays["odometry"][0] > 0.1:
                    orders.publish(String(data="stop"))
                return Decision({"base": [0.3, 0]})

        world.reset(0.0, 9.0)
        with pytest.raises(LcilError, match="told to stop"):
            record_expert(operator, Endless(), [ERRAND])
        operator.wait(lambda: commands[-1].twist.linear.x == 0, "the stop")
        assert len(list_episodes(tmp_path)) == 4

        run_clone(nodes, operator, robot, tmp_path, 200)
        intents = operator.listen(Steps, graph.STEPS, graph.EVERY_LATCHED)
        page = open_console(browser, operator.console_url)
        page.evaluate(
            "window.listed = new Set(); const list = document.getElementById('step-list');"
            "new MutationObserver(() => listed.add(list.firstChild?.firstChild.data))"
            ".observe(list, { childList: true })"
        )
        world.reset(0.05, 0.8)
        operator.pause(0.2)
        outcome = operator.execute(ERRAND)[0]
        for _ in range(4):
            outcome = operator.execute("carry on")[0] if outcome is Outcome.ASKED else outcome
        assert outcome is Outcome.DONE and world.miss < 0.1
        assert intents[0].names == ["<b>hurry</b>", "creep"]
        assert list(intents[0].numbers) == pytest.approx([0.6, 0.7], abs=0.02)
        expect(page.locator("#working-note")).to_have_text("no step is left")
        assert page.evaluate("listed.has('<b>hurry</b>')")
        page.close()
