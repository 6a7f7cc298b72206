"""Starts the nodes for one robot. `lcil run` starts the same ones without ros2 launch."""

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription
from lcil_ros.nodes.lineup import OPTIONAL, RESPAWN_DELAY_S, RESPAWNED, dds_profile, nodes_for

# Each argument's default, type and description. One without a default is required.
ARGUMENTS = {
    "robot": (None, str, "A robot file, or the name of one in config/"),
    "data": ("lcil_data", str, "The folder for episodes and learned models"),
    "model": ("", str, "A model folder; without one the robot can only be driven and recorded"),
    "device": ("auto", str, "auto, cpu or cuda"),
    "role": ("all", str, "all, or robot on one machine and workstation on another"),
    "learn": ("true", bool, "Fine-tune the model on each new demonstration"),
    "speech": ("false", bool, "Take spoken commands too"),
    "console": ("true", bool, "Serve the operator's page"),
    "console_address": ("", str, "127.0.0.1 if empty; any other than loopback needs a token"),
    "console_port": ("", int, "The first free one from 8642 if empty"),
    "namespace": ("", str, "Moves every relative name"),
    "params_file": ("", str, "A ROS parameter file, such as one that sets c and m"),
    "use_sim_time": ("false", bool, "Follow /clock"),
    "autostart": ("true", bool, "Configure and activate the control node at once"),
    "log_level": ("info", str, "debug, info, warn or error"),
}


def nodes(context):
    files = list(filter(None, [LaunchConfiguration("params_file").perform(context)]))
    wanted = [
        IfCondition(LaunchConfiguration(one)).evaluate(context) for one in ("console", "speech")
    ]

    role = LaunchConfiguration("role").perform(context)
    context.environment.update(dds_profile(context.environment))

    def parameters(names):
        return {
            name: ParameterValue(LaunchConfiguration(name), value_type=ARGUMENTS[name][1])
            for name in [*names, "use_sim_time"]
            if LaunchConfiguration(name).perform(context)
        }

    return [
        Node(
            package="lcil_ros",
            executable=node,
            namespace=LaunchConfiguration("namespace"),
            parameters=[*files, parameters(names) | own],
            ros_arguments=["--log-level", LaunchConfiguration("log_level")],
            output="screen",
            on_exit=None if node in RESPAWNED | OPTIONAL else Shutdown(),
            respawn=node in RESPAWNED,
            respawn_delay=RESPAWN_DELAY_S,
        )
        for node, (names, own) in nodes_for(*wanted, role).items()
    ]


def generate_launch_description():
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, _, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])
