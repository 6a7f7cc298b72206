"""A simulated world with its shipped model, on a ROS domain that no real robot shares."""

from pathlib import Path

from launch.actions import (
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    LogInfo,
    OpaqueFunction,
    Shutdown,
)
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import LaunchDescription
from lcil_ros.nodes.isolation import isolate, joining_hint


def confine(context):
    given = LaunchConfiguration("domain").perform(context)
    domain = isolate(context.environment, int(given) if given else None)
    return [LogInfo(msg=joining_hint(domain))]


def generate_launch_description():
    world = LaunchConfiguration("world")
    return LaunchDescription(
        [
            DeclareLaunchArgument("domain", default_value="", description="An unused one if empty"),
            DeclareLaunchArgument("world", default_value="yard", choices=["yard", "house"]),
            DeclareLaunchArgument("model", default_value=world, description="A model folder"),
            OpaqueFunction(function=confine),
            IncludeLaunchDescription(
                str(Path(__file__).with_name("bringup.launch.py")),
                launch_arguments={"robot": world}.items(),
            ),
            Node(
                package="lcil_ros",
                executable="simulator",
                namespace=LaunchConfiguration("namespace"),
                parameters=[{"world": world}],
                output="screen",
                on_exit=Shutdown(),
            ),
        ]
    )
