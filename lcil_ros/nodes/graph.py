"""The names and qualities of service of the ROS graph. All names are relative."""

from importlib import import_module
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile

from lcil_ros.errors import InputError

COMMAND = "lcil/command"
EXECUTE = "lcil/execute"
HEARD = "lcil/heard"
PUSH_TO_TALK = "lcil/push_to_talk"
STATUS = "lcil/status"
UNCERTAINTY = "lcil/uncertainty"
REQUEST = "lcil/demonstration_request"
STOP = "lcil/stop"
RESUME = "lcil/resume"
CARRY_ON = "lcil/carry_on"
CANCEL = "lcil/cancel"
CONFIRM = "lcil/confirm"
LEARNING = "lcil/learning"
ROLL_BACK = "lcil/roll_back"
START_DEMONSTRATION = "lcil/start_demonstration"
FINISH_DEMONSTRATION = "lcil/finish_demonstration"
RECORDING = "lcil/recording"
MODELS = "lcil/models"
HEAR = "lcil/hear"
NAME_PLACE = "lcil/name_place"
PLACES = "lcil/places"
GOAL_IMAGE = "lcil/goal_image"
GOAL_POSE = "lcil/goal_pose"
PLAN = "lcil/plan"
WAYPOINT = "lcil/waypoint/compressed"
STEPS = "lcil/steps"
SEARCH = "lcil/search"
COURIER = "lcil/courier"
CONSOLE = "lcil/console"
ROBOT = "lcil/robot"
DIAGNOSTICS = "/diagnostics"
WORLD_STATE = "sim/state"
RESET_WORLD = "sim/reset"
WORLD_MAP = "sim/map"
SWITCH_WORLD = "sim/switch"
TEACH = "sim/teach"

# A late subscriber gets the last message.
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# To subscribe to a latched topic without losing any of a quick series.
EVERY_LATCHED = QoSProfile(depth=50, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def message_class(type_name: str) -> Any:
    try:
        package, _, name = type_name.split("/")
        return getattr(import_module(f"{package}.msg"), name)
    except (ImportError, AttributeError, ValueError):
        raise InputError(
            f"ROS cannot load the type {type_name}; source the workspace that defines it"
        ) from None
