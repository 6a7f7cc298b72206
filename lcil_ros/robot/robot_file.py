"""Reads a robot file, and says exactly where a wrong one is wrong."""

import re
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from lcil_ros.documents import explain
from lcil_ros.errors import InputError, choices
from lcil_ros.files import share_folder
from lcil_ros.robot.codecs import make_codec
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.observations import JOINT_STATE
from lcil_ros.robot.rotations import rotations
from lcil_ros.robot.spec import Robot

MAX_FILE_BYTES = 256 * 1024
MAX_VALUES = 20_000
MAX_DEPTH = 20
MAX_VALUE_LENGTH = 1000


class _Loader(yaml.SafeLoader):
    """Bounds what a file stands for, since a few aliases can stand for billions of values."""

    def __init__(self, text: str | bytes) -> None:
        super().__init__(text)
        self._values = self._depth = 0
        self._sizes: dict[int, int] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        event, before = self.peek_event(), self._values
        line = f"line {event.start_mark.line + 1}"
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise yaml.YAMLError(f"{line}: it is nested more than {MAX_DEPTH} deep")
        if len(getattr(event, "value", "")) > MAX_VALUE_LENGTH:
            raise yaml.YAMLError(f"{line}: a value may have {MAX_VALUE_LENGTH} characters at most")
        node = super().compose_node(parent, index)
        self._depth -= 1
        if isinstance(event, yaml.AliasEvent):
            # One that has no size yet is inside what it stands for, and so has no end.
            self._values += self._sizes.get(id(node), MAX_VALUES)
        else:
            self._values += 1
            self._sizes[id(node)] = self._values - before
        if self._values > MAX_VALUES:
            raise yaml.YAMLError(f"{line}: with its aliases it has over {MAX_VALUES} values")
        return node

    def fetch_flow_collection_start(self, token_class: Any) -> None:
        # The scanner runs ahead of the nodes, and slows with each bracket that is open.
        if self.flow_level > MAX_DEPTH:
            raise yaml.YAMLError(f"line {self.line + 1}: it is nested more than {MAX_DEPTH} deep")
        super().fetch_flow_collection_start(token_class)

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError, TypeError, OverflowError):
            line, kind = node.start_mark.line + 1, node.tag.rpartition(":")[2]
            raise yaml.YAMLError(f"line {line}: the value is not a possible {kind}") from None

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        """Refuses a repeated key, of which YAML would silently keep the last: it may be a limit."""
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    line = key.start_mark.line + 1
                    raise yaml.YAMLError(f"line {line}: '{key.value}' is given twice")
                seen.add(key.value)
        return super().construct_mapping(node, deep)


# YAML 1.1 reads 5e-2 and -.5 as text.
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"[-+]?((\d+\.?\d*|\.\d+)[eE][-+]?\d+|\.\d+)$"),
    list("-+.0123456789"),
)


def find_robot_file(path_or_name: str | Path) -> Path:
    path = Path(path_or_name).expanduser()
    if path.is_file():
        return path
    shipped = {file.stem: file for file in sorted((share_folder() / "config").glob("*.yaml"))}
    if (name := str(path_or_name).removesuffix(".yaml")) in shipped:
        return shipped[name]
    raise InputError(
        f"there is no robot file '{path_or_name}'; give a path, or a built-in name "
        f"({choices(shipped)})"
    )


def load_robot(path_or_name: str | Path, types: MessageTypes | None = None) -> Robot:
    """Reads the file at a path, or the one of that name in config/."""
    path = find_robot_file(path_or_name)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: a robot file may have {MAX_FILE_BYTES // 1024} KiB at most")
    robot, types = parse_spec(path.read_bytes(), str(path)), types or MessageTypes()
    for name, observation in robot.observations.items():
        try:
            if observation.type != JOINT_STATE:
                make_codec(observation, types)
            rotations(observation, types)
        except InputError as error:
            raise InputError(f"{path}: observations.{name}: {error}") from None
    return robot


def parse_spec(text: str | bytes, source: str) -> Robot:
    """Checks all but whether the message types are installed. `source` is named in errors."""
    try:
        return Robot.model_validate(yaml.load(text, _Loader))
    except ValidationError as error:
        raise InputError(f"{source}: {explain(error)}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{source} is not valid YAML: {' '.join(str(error).split())}") from None


def dump_robot(robot: Robot) -> str:
    given = robot.model_dump(mode="json", exclude_unset=True)
    return yaml.safe_dump({"version": robot.version, **given}, sort_keys=False)
