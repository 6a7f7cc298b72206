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
from lcil_ros.policies.folder import check_writable
from lcil_ros.policies.model import Model
from lcil_ros.policies.parts import data_folders, load_parts
from lcil_ros.policies.places.model import PlacesModel
from lcil_ros.policies.places.planner import Planner
from lcil_ros.policies.presets import CONTRASTIVE, PROCEDURE, preset_named
from lcil_ros.progress import print_figures, tell, track, training_progress
from lcil_ros.robot.robot_file import parse_spec
from lcil_ros.training.archive import Archive
from lcil_ros.training.evaluation import evaluate
from lcil_ros.training.parts import train_parts
from lcil_ros.training.ranks import own_rank
from lcil_ros.training.recipe import Recipe
from lcil_ros.training.report import REPORT, write_report

_WELL_JOINED = 0.8


def train_model(data: Path, out: Path, recipe: Recipe) -> None:
    started, out = time.monotonic(), out.expanduser().resolve()
    if recipe.policy.lower() != CONTRASTIVE:
        preset_named(recipe.policy)
    backbone_named(recipe.vision)
    chosen = pick_device(recipe.device)
    robot, episodes = load_episodes(data.expanduser(), tell, partial(track, what="Reading"))
    check_writable(out)
    tell(
        f"{len(episodes)} episodes of '{robot.name}', {sum(map(len, episodes))} ticks, on {chosen}"
    )
    if shown := sum(bool(one.steps or one.searches) for one in episodes):
        unused = (
            "" if recipe.policy.lower() == PROCEDURE else ", which only --policy procedure uses"
        )
        tell(f"{shown} of them carry an expert's working{unused}")
    with training_progress() as progress:
        parts = train_parts(robot, episodes, recipe, None if own_rank() else progress)
    if own_rank():
        return
    if earlier := parts.save(out, data.expanduser()):
        tell(f"The model that was there is now {earlier}")
    kind = ", which draws chunks of actions," if parts.skills and parts.skills.network.flow else ""
    tell(f"Wrote {out}{kind} in {time.monotonic() - started:.0f} s")
    if parts.places:
        _describe_places(parts.places)
    if parts.search:
        tell(f"It has the search of {len(parts.search.manifest.episodes)} episodes")
    if parts.skills:
        for task in filter(lambda task: task.steps, parts.skills.manifest.tasks):
            tell(f"The steps of '{task.sentences[0]}': {', '.join(task.steps)}")
        names = parts.skills.manifest.episodes
        _report(parts.skills, [one for one in episodes if one.name in names], out / REPORT)


def evaluate_model(name: str, data: Path | None, report: Path | None, as_json: bool) -> None:
    parts = load_parts(name)
    figures = _describe_places(parts.places) if parts.places else {}
    if parts.search:
        figures["searches"] = len(parts.search.manifest.episodes)
        tell("Its search was checked against the expert's in training")
    if not (model := parts.skills):
        return print_figures(figures, as_json)
    manifest, places = model.manifest, data_folders(name)
    names = [*manifest.held_out, *manifest.trained_on]
    if data:
        if not (recorded := list_episodes(data.expanduser())):
            raise InputError(f"there is no episode in {data}; make some with lcil record")
        model.check_fits(parse_spec((recorded[-1] / ROBOT_FILE).read_bytes(), str(recorded[-1])))
        places, names = [data.expanduser(), *places], [*names, *(path.name for path in recorded)]
    tell("Reading the episodes")
    episodes = Archive(manifest.fingerprint, places, tell).episodes(
        track([*dict.fromkeys(names)], "Reading")
    )
    episodes = [one for one in episodes if one.shows_a_skill]
    figures |= _report(model, episodes, report or Path(f"report-{manifest.id}.html"))
    print_figures(figures, as_json)


def _describe_places(model: PlacesModel) -> dict[str, float]:
    graph, places = model.graph, model.manifest.places
    tell(f"The graph has {len(graph)} nodes and {len(graph.edges)} edges")
    shares = {name: Planner(graph, graph.embeddings[node]).reach for name, node in places.items()}
    for name, share in shares.items():
        advice = "" if share > _WELL_JOINED else ". Drive to it from the other parts"
        tell(f"{share:5.0%} of them have a route to {name}{advice}")
    if not places:
        tell("No place has a name yet. Where one is, say: this is the kitchen")
    return {
        "nodes": len(graph),
        "places": len(places),
        "least_reach": min(shares.values(), default=0),
    }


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
