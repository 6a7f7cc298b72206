import os
from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings

from lcil_ros.nodes.isolation import isolate

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=100,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")
isolate()

if not (find_spec("rclpy") and find_spec("lcil_ros.msg")):
    if os.environ.get("LCIL_REQUIRE_ROS"):
        raise pytest.UsageError("rclpy or the built messages are missing; run make setup")
    collect_ignore = ["ros"]


def pytest_report_header():
    return "ROS is missing: test/ros is left out" if "collect_ignore" in globals() else None


@pytest.fixture(scope="session")
def yard_data(tmp_path_factory):
    """Three demonstrations each of two commands."""
    from lcil_ros.training.yard_rig import YardRig

    data = tmp_path_factory.mktemp("yard")
    YardRig().record(data, ["red box", "blue ball"] * 3, 500)
    return data


@pytest.fixture(scope="session")
def yard_episodes(yard_data):
    from lcil_ros.episodes.replay import load_episodes

    return load_episodes(yard_data, print)


@pytest.fixture(scope="session")
def shipped_model():
    from lcil_ros.policies.model import load_model

    return load_model("yard")
