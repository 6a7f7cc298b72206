"""Trains each part of a model that the episodes call for."""

from collections.abc import Sequence
from dataclasses import replace

from lcil_ros.episodes.episode import Episode
from lcil_ros.errors import InputError
from lcil_ros.policies.device import enough_memory
from lcil_ros.policies.parts import Parts
from lcil_ros.policies.presets import CONTRASTIVE, PROCEDURE
from lcil_ros.progress import Progress
from lcil_ros.robot.spec import Robot
from lcil_ros.training.places.trainer import train_places
from lcil_ros.training.recipe import Recipe
from lcil_ros.training.search import train_search
from lcil_ros.training.steps import NO_PROCEDURE
from lcil_ros.training.trainer import train


@enough_memory()
def train_parts(
    robot: Robot, episodes: Sequence[Episode], recipe: Recipe, progress: Progress | None = None
) -> Parts:
    """Skills from the labelled episodes. Places from all, if any is for that or the recipe says.

    Where the recipe clones procedures, an episode with a search teaches that alone.
    """
    parts, policy = Parts(), recipe.policy.lower()
    if policy == PROCEDURE and any(episode.searches for episode in episodes):
        parts.search = train_search([one for one in episodes if one.searches], recipe, progress)
        episodes = [one for one in episodes if not one.searches]
    if policy == PROCEDURE and not any(episode.steps for episode in episodes):
        if not parts.search:
            raise InputError(NO_PROCEDURE)
        policy = "lcil"
    if policy == CONTRASTIVE or any(episode.tells_of_places for episode in episodes):
        parts.places = train_places(robot, episodes, recipe, progress)
    if any(episode.shows_a_skill for episode in episodes) or not parts.by_name:
        policy = "lcil" if policy == CONTRASTIVE else policy
        parts.skills = train(robot, episodes, replace(recipe, policy=policy), progress)
    return parts
