"""Where episodes live, and what each says about itself.

data/episodes/NAME/   metadata.yaml, NAME.mcap, episode.json, robot.yaml
data/recording/NAME/  the same, while it is being written
"""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, FiniteFloat

from lcil_ros.core import Ending
from lcil_ros.documents import read_document

KEPT = "episodes"
IN_PROGRESS = "recording"
INFO_FILE = "episode.json"
ROBOT_FILE = "robot.yaml"


class EpisodeInfo(BaseModel):
    """`topics` gives the name in the bag of each topic of the robot file, and of the ticks.

    `progress` is that of the run which the episode goes on from, if any.
    """

    version: Literal[1] = 1
    sentences: Annotated[list[str], Field(min_length=1)]
    outcome: Ending
    topics: dict[str, str]
    progress: list[FiniteFloat] = []


def read_info(episode: Path) -> EpisodeInfo:
    return read_document(EpisodeInfo, episode / INFO_FILE)


def list_episodes(data: Path) -> list[Path]:
    """The kept episodes, oldest first."""
    return sorted(path for path in (data / KEPT).glob("[!.]*") if path.is_dir())
