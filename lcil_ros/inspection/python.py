"""Whether a Python has what the nodes need. This runs on the standard library alone."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module, metadata
from importlib.util import find_spec
from pathlib import Path

from lcil_ros.files import share_folder
from lcil_ros.inspection.findings import Finding, problem, report

_MODULES = {
    "opencv-python-headless": "cv2",
    "pillow": "PIL",
    "pyspellchecker": "spellchecker",
    "pyyaml": "yaml",
}
# These can be present and yet not load, as when they were compiled for another NumPy.
_COMPILED = {"cv2", "onnxruntime", "torch"}
_PROBE = (
    "import json; from lcil_ros.inspection.python import shortcomings; "
    "print(json.dumps(shortcomings()))"
)
_PROBE_S = 120


def check_pythons() -> Iterator[Finding]:
    """This Python, which lcil run uses, and the one that ros2 launch would use."""
    yield _verdict(sys.executable, shortcomings())
    if other := _launched_python():
        found = _verdict(other, _shortcomings_of(other))
        subject = "python of ros2 launch"
        yield Finding(found.level, found.check, subject, found.message, found.mend)


def shortcomings(requirements: str | None = None) -> list[str]:
    """Each library of a requirements file that is missing, broken, or of a wrong version."""
    text = _requirements_file().read_text("utf-8") if requirements is None else requirements
    lines = re.findall(r"^([\w.-]+)([^#;\n]*)", text, re.MULTILINE)
    names = defaultdict(list)
    for name, versions in lines:
        names[_shortcoming(name, versions.strip())].append(name)
    return [f"{', '.join(some)}: {lack}" for lack, some in names.items() if lack]


@contextmanager
def explaining_missing_libraries() -> Iterator[None]:
    """For the programs that colcon installs, which any Python may start."""
    try:
        yield
    except ImportError:
        if not (lacks := shortcomings()):
            raise
        found = _verdict(sys.executable, lacks)
        if sys.argv[1:2] == ["doctor"]:
            sys.exit(report([found], "--json" in sys.argv))
        sys.exit(f"lcil: {found.message}. To mend it, {found.mend}")


def _shortcoming(name: str, versions: str) -> str:
    module = _MODULES.get(name, name.replace("-", "_"))
    try:
        if find_spec(module) is None:
            return "missing"
        if module in _COMPILED:
            import_module(module)
    except Exception as error:
        return f"does not load ({error})"
    # Another distribution may provide the module, and packaging comes with the requirements.
    with suppress(ImportError):
        from packaging.specifiers import SpecifierSet

        if not SpecifierSet(versions).contains(version := metadata.version(name), True):
            return f"version {version}, not {versions}"
    return ""


def _verdict(python: str, lacks: list[str]) -> Finding:
    if not lacks:
        return Finding("ok", "python", "python", f"{python} has every requirement")
    install = shlex.join(["pip", "install", "-r", str(_requirements_file())])
    return problem(
        "python",
        "python",
        f"{python} lacks libraries. {'; '.join(lacks)}",
        f"activate the virtual environment in this terminal, or install them in one: {install}",
    )


def _requirements_file() -> Path:
    return share_folder() / "requirements.txt"


def _launched_python() -> str | None:
    """The python3 on PATH, if colcon has installed the nodes and it is of another environment."""
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    if not any(Path(prefix, "lib/lcil_ros/control").is_file() for prefix in prefixes):
        return None
    python = shutil.which("python3")
    # A virtual environment's python is a link to the system's, so only the folders can tell.
    same = not python or Path(python).parent.samefile(Path(sys.executable).parent)
    return None if same else python


def _shortcomings_of(python: str) -> list[str]:
    try:
        ended = subprocess.run([python, "-c", _PROBE], capture_output=True, timeout=_PROBE_S)
        return list(json.loads(ended.stdout.splitlines()[-1]))
    except (OSError, subprocess.TimeoutExpired, IndexError, ValueError):
        return ["lcil_ros: does not load"]
