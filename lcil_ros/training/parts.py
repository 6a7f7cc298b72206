"""Trains each part of a model that the episodes call for."""

from collections.abc import Sequence
from dataclasses import replace

from lcil_ros.episodes.episode import Episode
from lcil_ros.policies.parts import Parts
from lcil_ros.policies.presets import CONTRASTIVE
from lcil_ros.progress import Progress
from lcil_ros.robot.spec import Robot
from lcil_ros.training.places.trainer import train_places
from lcil_ros.training.recipe import Recipe
from lcil_ros.training.trainer import train


def train_parts(
    robot: Robot, episodes: Sequence[Episode], recipe: Recipe, progress: Progress | None = None
) -> Parts:
    """Skills from the labelled episodes. Places from all, if any is for that or the recipe says."""
    parts, contrastive = Parts(), recipe.policy.lower() == CONTRASTIVE
    if contrastive or any(episode.tells_of_places for episode in episodes):
        parts.places = train_places(robot, episodes, recipe, progress)
    if any(episode.shown.any() and not episode.is_free for episode in episodes):
        parts.skills = train(
            robot, episodes, replace(recipe, policy="lcil") if contrastive else recipe, progress
        )
    return parts
