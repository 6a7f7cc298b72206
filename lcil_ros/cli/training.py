"""lcil train."""

import time
from functools import partial
from pathlib import Path

from lcil_ros.episodes.replay import load_episodes
from lcil_ros.language.word_vectors import DEFAULT_ENCODER
from lcil_ros.policies.device import pick_device
from lcil_ros.policies.model import check_writable
from lcil_ros.policies.presets import preset_named
from lcil_ros.progress import tell, track, training_progress
from lcil_ros.training.trainer import Recipe, train


def train_model(
    data: Path,
    out: Path,
    policy: str,
    device: str,
    seed: int,
    steps: int | None,
    text_encoder: str | None,
) -> None:
    started, out = time.monotonic(), out.expanduser().resolve()
    preset_named(policy)
    chosen = pick_device(device)
    robot, episodes = load_episodes(data.expanduser(), tell, partial(track, what="Reading"))
    check_writable(out)
    tell(
        f"{len(episodes)} episodes of '{robot.name}', {sum(map(len, episodes))} ticks, on {chosen}"
    )
    recipe = Recipe(policy, seed, steps, device, text_encoder or DEFAULT_ENCODER)
    with training_progress() as progress:
        model = train(robot, episodes, recipe, progress)
    for task in model.manifest.tasks:
        tell(f"  {task.episodes:4} x {task.sentences[0]}")
    if earlier := model.save(out):
        tell(f"The model that was there is now {earlier}")
    tell(f"Wrote {out} in {time.monotonic() - started:.0f} s")
