"""The map that a robot file may name, and the latest one to have come."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from lcil_ros.core import GridMap
from lcil_ros.errors import SensorError
from lcil_ros.robot.messages import MessageTypes
from lcil_ros.robot.poses import planar
from lcil_ros.robot.sections import Number, Positive, Section, Topic

MAP_TYPE = "nav_msgs/msg/OccupancyGrid"
MAX_SIDE = 4096
_RESOLUTIONS = (0.005, 10.0)


class MapSettings(Section):
    """`radius_m` is that of a circle round the whole robot, and `speed` is in m/s."""

    topic: Topic
    radius_m: Annotated[Positive, Field(le=5)]
    margin_m: Annotated[Number, Field(ge=0.01, le=5)] = 0.05
    unknown: Literal["blocked", "free"] = "blocked"
    speed: Positive = 0.3


class MapStream:
    """A map does not age. One that comes again unchanged stays the same object."""

    def __init__(self, settings: MapSettings, types: MessageTypes) -> None:
        self.topic, self._types = settings.topic, types
        self._raw: bytes | None = None
        self._latest: GridMap | str = f"no map has come on {settings.topic}"

    def push(self, raw: bytes) -> None:
        self._raw = raw

    @property
    def latest(self) -> GridMap | str:
        """Or why there is none."""
        raw, self._raw = self._raw, None
        if raw is not None:
            try:
                grid = self._decode(raw)
                self._latest = self._latest if _is_same(grid, self._latest) else grid
            except SensorError as error:
                self._latest = f"the map on {self.topic} is unusable: {error}"
        return self._latest

    def _decode(self, raw: bytes) -> GridMap:
        message = self._types.decode(MAP_TYPE, raw)
        info, origin = message.info, planar(message.info.origin)
        if not 0 < len(message.data) == info.width * info.height <= MAX_SIDE**2:
            raise SensorError(
                f"it has {len(message.data)} cells for {info.width}x{info.height}, "
                f"and may have {MAX_SIDE}x{MAX_SIDE} at most"
            )
        if not _RESOLUTIONS[0] <= round(info.resolution, 6) <= _RESOLUTIONS[1]:
            raise SensorError("its resolution must be from {} to {} m".format(*_RESOLUTIONS))
        if not np.isfinite(origin).all():
            raise SensorError("its origin is not finite")
        occupancy = message.data.reshape(info.height, info.width)
        frame = message.header.frame_id.lstrip("/")
        return GridMap(occupancy, float(info.resolution), tuple(origin.tolist()), frame)


def other_frame(pose_frame: str, grid: GridMap) -> tuple[str, str]:
    """What is wrong with a pose in another frame than the map's, and the mend."""
    return (
        f"the pose is in the frame '{pose_frame}', and the map in '{grid.frame}'",
        "let 'pose' in the robot file name a localiser's output, such as a filter's odometry",
    )


def _is_same(grid: GridMap, other: GridMap | str) -> bool:
    if isinstance(other, str):
        return False
    places = [(one.resolution, one.origin, one.frame) for one in (grid, other)]
    return places[0] == places[1] and np.array_equal(grid.occupancy, other.occupancy)
