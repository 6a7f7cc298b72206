"""Which nodes a robot needs, and on which machine, for `lcil run` and the launch files."""

from collections.abc import Mapping
from importlib.metadata import PackageNotFoundError, version

from lcil_ros.errors import InputError, choices
from lcil_ros.files import share_folder

ALL, ROBOT, WORKSTATION = ROLES = ["all", "robot", "workstation"]
# Each node with the launch arguments that it takes as parameters.
_ARGUMENTS = {
    "control": ["robot", "model", "data", "device", "autostart"],
    "recorder": ["robot", "data"],
    "learner": ["model", "data", "device", "learn"],
    "courier": ["role", "robot", "model", "data"],
    "console": ["robot", "data", "console_address", "console_port"],
    "speech": [],
}
# The robot runs on without these, and they are started again.
RESPAWNED = {"learner", "courier"}
RESPAWN_DELAY_S = 2.0
# The robot runs on without these too. They have said why they ended.
OPTIONAL = {"speech", "console"}
# Fast DDS took the second name with its version 3, which Kilted has.
PROFILE_VARIABLES = ["FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"]
_KILTED_RCLPY = 9


def nodes_for(
    console: bool, speech: bool, role: str
) -> dict[str, tuple[list[str], dict[str, bool]]]:
    """Each node with the launch arguments that it takes, and with parameters of its own."""
    if role not in ROLES:
        raise InputError(f"there is no role '{role}'; {choices(ROLES)}")
    console &= role != ROBOT
    wanted = {
        "control": role != WORKSTATION,
        "recorder": role != WORKSTATION,
        "learner": role != ROBOT,
        "courier": role != ALL,
        "console": console,
        "speech": console or speech,
    }
    # For the console's button alone, the speech node opens no microphone.
    own = {"speech": {"listen": speech}}
    return {node: (names, own.get(node, {})) for node, names in _ARGUMENTS.items() if wanted[node]}


def dds_profile(environment: Mapping[str, str]) -> dict[str, str]:
    """The variable that gives Fast DDS room for large pictures, unless it has a profile already."""
    if any(name in environment for name in PROFILE_VARIABLES):
        return {}
    try:
        is_new = int(version("rclpy").partition(".")[0]) >= _KILTED_RCLPY
    except PackageNotFoundError:
        is_new = False
    return {PROFILE_VARIABLES[is_new]: str(share_folder() / "config/fastdds.xml")}
