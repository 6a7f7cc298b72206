"""What a user may choose about a training."""

from dataclasses import dataclass

from lcil_ros.language.pretrained import TEXT_ENCODER


@dataclass(frozen=True)
class Recipe:
    """`steps` of None grows with the data, and `chunks` of None leaves that to the data.

    With `auxiliary`, an expert's steps are only a further loss. That is a baseline.
    """

    policy: str = "lcil"
    seed: int = 0
    steps: int | None = None
    device: str = "auto"
    text_encoder: str = TEXT_ENCODER
    chunks: bool | None = None
    vision: str = "cnn"
    auxiliary: bool = False
