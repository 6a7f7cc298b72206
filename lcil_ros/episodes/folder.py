"""Where episodes live, and what each says about itself.

data/episodes/NAME/   metadata.yaml, NAME.mcap, episode.json, robot.yaml
data/recording/NAME/  the same, while it is being written
"""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from lcil_ros.errors import InputError
from lcil_ros.robot.robot_file import explain

KEPT = "episodes"
IN_PROGRESS = "recording"
INFO_FILE = "episode.json"
ROBOT_FILE = "robot.yaml"


class EpisodeInfo(BaseModel):
    """`topics` gives the name in the bag of each topic of the robot file, and of the ticks."""

    version: Literal[1] = 1
    sentences: Annotated[list[str], Field(min_length=1)]
    outcome: Literal["finished", "interrupted"]
    topics: dict[str, str]


def read_info(episode: Path) -> EpisodeInfo:
    path = episode / INFO_FILE
    try:
        return EpisodeInfo.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}") from None
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def list_episodes(data: Path) -> list[Path]:
    """The kept episodes, oldest first."""
    return sorted(path for path in (data / KEPT).glob("[!.]*") if path.is_dir())
