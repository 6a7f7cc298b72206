"""Notes in a manifest what each task's takes moved, and from which poses."""

from collections.abc import Sequence

from lcil_ros.episodes.episode import Episode
from lcil_ros.policies.extent import Extent
from lcil_ros.policies.model import Manifest


def mark_extents(manifest: Manifest, episodes: Sequence[Episode], tasks: Sequence[int]) -> None:
    """An extent that a task has already only grows."""
    for at, task in enumerate(manifest.tasks):
        own = [episode for episode, its in zip(episodes, tasks, strict=True) if its == at]
        if manifest.chunks and own:
            task.extent = Extent.of(own, manifest.chunks, task.extent)
