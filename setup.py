"""Adds to a pip install what colcon would: shared files and, where they can run, the messages."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from setuptools import Distribution, setup

ROOT = Path(__file__).resolve().parent
SHARED = ["config", "launch", "models", "msg"]
# With a sourced ROS, colcon builds the messages: a second copy for another ROS would shadow them.
BUILDS_MESSAGES = (
    (sys.platform, platform.machine()) == ("linux", "x86_64")
    and "ROS_DISTRO" not in os.environ
    and shutil.which(os.environ.get("CXX", "c++")) is not None
)


def build_with_cmake(work: Path) -> Path:
    """Builds the ament package against the ROS wheels, and returns its install prefix."""
    site_packages = Path(find_spec("ament_package").origin).parents[1]
    ros = site_packages.parents[2]
    environment = os.environ | {
        "AMENT_PREFIX_PATH": str(ros),
        "CMAKE_PREFIX_PATH": str(ros),
        "_ROS_WHEELS_BOOTSTRAP_COMPLETE": "1",
    }
    configure = [
        *("cmake", "-G", "Ninja", "-S", ROOT, "-B", work / "build"),
        "-DBUILD_TESTING=OFF",
        "-DCMAKE_BUILD_TYPE=Release",
        f"-DCMAKE_INSTALL_PREFIX={work / 'install'}",
        f"-DCMAKE_PROJECT_INCLUDE={ROOT / 'cmake/ros_wheels.cmake'}",
        f"-DPython3_EXECUTABLE={sys.executable}",
    ]
    for command in (configure, ["cmake", "--build", work / "build", "--target", "install"]):
        subprocess.run(command, env=environment, check=True)
    return work / "install"


class InstallWithMessages(Distribution().get_command_class("install_data")):
    def run(self) -> None:
        super().run()
        if not BUILDS_MESSAGES:
            return
        with tempfile.TemporaryDirectory() as work:
            prefix = build_with_cmake(Path(work))
            generated = [
                *prefix.glob("lib/*.so"),
                *prefix.glob("lib/python*/*/lcil_ros/*.so"),
                *(
                    path
                    for kind in ("msg", "srv", "action")
                    for path in prefix.glob(f"lib/python*/*/lcil_ros/{kind}/*.py")
                ),
            ]
            for path in generated:
                target = Path(self.install_dir) / path.relative_to(prefix)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, target)
                self.outfiles.append(str(target))


class PlatformDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return BUILDS_MESSAGES

    def has_data(self) -> bool:
        """An editable install runs install_data only if this says so."""
        return True


setup(
    cmdclass={"install_data": InstallWithMessages},
    distclass=PlatformDistribution,
    data_files=[
        ("share/lcil_ros", ["package.xml", "requirements.txt"]),
        *(
            (f"share/lcil_ros/{path.parent}", [str(path)])
            for folder in SHARED
            for path in sorted(Path(folder).rglob("*"))
            if path.is_file() and path.suffix != ".pyc"
        ),
    ],
)
