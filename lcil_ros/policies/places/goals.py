"""Finds the node of the graph that a picture or a pose stands for."""

import cv2
import numpy as np

from lcil_ros.control.asking import Alarm
from lcil_ros.core import Array, Goal, PictureGoal, PoseGoal
from lcil_ros.errors import InputError
from lcil_ros.policies.places.model import PlacesModel, look

MAX_POSE_GAP_M = 0.5
# A radian of heading counts as this many metres.
_METRES_PER_RADIAN = 0.3
_BATCH = 128
# The critic puts any picture somewhere. So it must also look like that of one of the nearest nodes.
_MAX_PICTURE_GAP_S, _LEAST_LIKENESS, _COMPARED, _THUMBNAIL = 0.55, 0.8, 8, (10, 8)


def node_of(goal: Goal, model: PlacesModel) -> int:
    """A goal that is far from every node is refused, since the nearest would be a wrong place."""
    return _by_pose(goal, model) if isinstance(goal, PoseGoal) else _by_picture(goal, model)


def _by_pose(goal: PoseGoal, model: PlacesModel) -> int:
    poses, frame = model.graph.poses, model.manifest.pose_frame
    if np.isnan(poses).all():
        raise InputError("the drives have no poses; give the robot file a 'pose' before recording")
    if goal.frame not in ("", frame):
        raise InputError(f"the goal is in the frame '{goal.frame}', and the drives in '{frame}'")
    metres = np.hypot(*(poses[:, :2] - goal.pose[:2]).T)
    turns = np.abs(np.angle(np.exp(1j * (poses[:, 2] - goal.pose[2]))))
    gaps = np.where(metres <= MAX_POSE_GAP_M, metres + _METRES_PER_RADIAN * turns, np.inf)
    if not np.isfinite(gaps).any():
        raise InputError(f"no drive came within {MAX_POSE_GAP_M} m of that pose")
    return int(np.nan_to_num(gaps, nan=np.inf).argmin())


def _by_picture(goal: PictureGoal, model: PlacesModel) -> int:
    """The node that stays most like itself when it is given this picture for its own."""
    graph, scales = model.graph, model.manifest.preprocessor
    if not scales.cameras:
        raise InputError("this robot has no camera, so a picture says nothing to it")
    height, width = next(iter(scales.cameras.values()))
    picture = cv2.resize(goal.pixels, (width, height), interpolation=cv2.INTER_AREA)
    is_all = len(scales.cameras) == 1 and not scales.vectors
    nodes, sights = np.arange(1 if is_all else len(graph)), []
    for some in np.array_split(nodes, 1 + len(nodes) // _BATCH):
        (_, *others), states = model.stored(some)
        given = np.repeat(picture[None], len(some), axis=0)
        sights.append(look(model.network, scales, [given, *others], states))
    psi = np.concatenate([sight.psi.cpu().numpy() for sight in sights])
    away_s = graph.seconds(np.linalg.norm(graph.embeddings - psi, axis=1))
    node = int(away_s.argmin())
    pictures, states = model.stored(np.array([node]))
    doubts = model.doubts(look(model.network, scales, [picture[None], *pictures[1:]], states))[0]
    alarm = Alarm(model.calibration)
    doubt = alarm.update(doubts, ending=True)
    stored = model.stored(away_s.argsort()[:_COMPARED])[0][0]
    is_alike = max(_pattern(picture) @ _pattern(one) for one in stored) >= _LEAST_LIKENESS
    if away_s[node] > _MAX_PICTURE_GAP_S or not is_alike or doubt.score > doubt.threshold:
        raise InputError("that picture is like no place that was driven; try another view")
    return node


def _pattern(picture: Array) -> Array:
    """A vector whose product with another is their correlation. It is zero for a blank picture."""
    small = cv2.resize(picture, _THUMBNAIL, interpolation=cv2.INTER_AREA).astype(float)
    pattern = (small - small.mean(axis=(0, 1))).ravel()
    return np.asarray(pattern / (np.linalg.norm(pattern) + 1e-6))
