"""A search as a page draws it."""

import base64
from typing import Any

import cv2
import numpy as np

from lcil_ros.procedures import BLOCKED, GOAL, Search

# Blue, green, red and opacity. What was not reached stays clear, so that the page's colour shows.
_WALL, _FIRST, _LAST = (112, 102, 96, 255), (140, 200, 40, 255), (245, 190, 140, 255)


def search_drawing(search: Search) -> dict[str, Any]:
    """The picture has a pixel for each cell, with the first row on top. It fades round by round."""
    share = (search.rounds / max(search.rounds.max(), 1))[..., None]
    pixels = (1 - share) * _FIRST + share * _LAST
    pixels[search.cells < GOAL] = 0
    pixels[search.cells == BLOCKED] = _WALL
    png = cv2.imencode(".png", pixels.astype(np.uint8))[1]
    return {
        "picture": "data:image/png;base64," + base64.b64encode(png).decode(),
        "rounds": int(search.rounds.max()),
        "goal": np.argwhere(search.cells == GOAL)[0, ::-1].tolist(),
        "path": search.path[:: 1 + len(search.path) // 5000].tolist(),
    }
