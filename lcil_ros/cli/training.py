"""lcil train and lcil eval."""

import time
from functools import partial
from pathlib import Path

from lcil_ros.episodes.episode import Episode
from lcil_ros.episodes.folder import ROBOT_FILE, list_episodes
from lcil_ros.episodes.replay import load_episodes
from lcil_ros.errors import InputError
from lcil_ros.policies.backbone import backbone_named
from lcil_ros.policies.device import pick_device
from lcil_ros.policies.model import Model, check_writable, data_folders, load_model
from lcil_ros.policies.presets import preset_named
from lcil_ros.progress import print_figures, tell, track, training_progress
from lcil_ros.robot.robot_file import parse_spec
from lcil_ros.training.archive import Archive
from lcil_ros.training.evaluation import evaluate
from lcil_ros.training.report import REPORT, write_report
from lcil_ros.training.trainer import Recipe, train


def train_model(data: Path, out: Path, recipe: Recipe) -> None:
    started, out = time.monotonic(), out.expanduser().resolve()
    preset_named(recipe.policy)
    backbone_named(recipe.vision)
    chosen = pick_device(recipe.device)
    robot, episodes = load_episodes(data.expanduser(), tell, partial(track, what="Reading"))
    check_writable(out)
    tell(
        f"{len(episodes)} episodes of '{robot.name}', {sum(map(len, episodes))} ticks, on {chosen}"
    )
    with training_progress() as progress:
        model = train(robot, episodes, recipe, progress)
    if earlier := model.save(out, data.expanduser()):
        tell(f"The model that was there is now {earlier}")
    kind = ", which draws chunks of actions," if model.manifest.chunks else ""
    tell(f"Wrote {out}{kind} in {time.monotonic() - started:.0f} s")
    _report(model, episodes, out / REPORT)


def evaluate_model(name: str, data: Path | None, report: Path | None, as_json: bool) -> None:
    model = load_model(name)
    manifest, places = model.manifest, data_folders(name)
    names = [*manifest.held_out, *manifest.trained_on]
    if data:
        if not (recorded := list_episodes(data.expanduser())):
            raise InputError(f"there is no episode in {data}; make some with lcil record")
        model.check_fits(parse_spec((recorded[-1] / ROBOT_FILE).read_bytes(), str(recorded[-1])))
        places, names = [data.expanduser(), *places], [*names, *(path.name for path in recorded)]
    tell("Reading the episodes")
    episodes = Archive(manifest, places, tell).episodes(track([*dict.fromkeys(names)], "Reading"))
    figures = _report(model, episodes, report or Path(f"report-{manifest.id}.html"))
    print_figures(figures, as_json)


def _report(model: Model, episodes: list[Episode], path: Path) -> dict[str, float]:
    evaluation = evaluate(model, episodes)
    if not evaluation.fits:
        raise InputError("no episode of this model's commands was found; name them with --data")
    for fit in evaluation.fits:
        tell(f"{len(fit.task.episodes):5} x {fit.command}: error {fit.error:.2f}")
    tell("\n".join(evaluation.advice))
    write_report(evaluation, model.manifest, path)
    tell(f"The report is {path}")
    return evaluation.figures
