"""Where episodes live, and what each says about itself.

data/episodes/NAME/   metadata.yaml, NAME.mcap, episode.json, robot.yaml
data/recording/NAME/  the same, while it is being recorded, or until it is recovered
"""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from lcil_ros.core import Ending
from lcil_ros.documents import read_document
from lcil_ros.files import write_atomically

KEPT = "episodes"
IN_PROGRESS = "recording"
INFO_FILE = "episode.json"
ROBOT_FILE = "robot.yaml"
MAX_EPISODE_S = 3600.0


class StreamCounts(BaseModel):
    """How one stream arrived. `slow_s` is the time for which it was slower than it should be."""

    messages: int = 0
    rate_hz: FiniteFloat = 0.0
    gaps: int = 0
    longest_gap_s: FiniteFloat = 0.0
    slow_s: FiniteFloat = 0.0


class EpisodeInfo(BaseModel):
    """`topics` gives the name in the bag of each topic of the robot file, and of the ticks.

    `progress` is that of the run which the episode goes on from, if any. `source` names the
    recording that it was imported from. A `recovered` one was cut short. `places` gives the stamp
    of the tick at which each was named.
    """

    model_config = ConfigDict(extra="allow")

    version: Literal[1] = 1
    sentences: Annotated[list[str], Field(min_length=1)]
    outcome: Ending
    topics: dict[str, str]
    progress: list[FiniteFloat] = []
    source: str = ""
    recovered: bool = False
    streams: dict[str, StreamCounts] = {}
    places: dict[str, FiniteFloat] = {}

    @property
    def text(self) -> str:
        return self.model_dump_json(indent=2) + "\n"


def read_info(episode: Path) -> EpisodeInfo:
    return read_document(EpisodeInfo, episode / INFO_FILE)


def write_info(episode: Path, info: EpisodeInfo) -> None:
    write_atomically(episode / INFO_FILE, info.text)


def list_episodes(data: Path) -> list[Path]:
    """The kept episodes, oldest first."""
    return sorted(path for path in (data / KEPT).glob("[!.]*") if path.is_dir())
