"""lcil init."""

import shlex
from functools import partial
from pathlib import Path

from lcil_ros.errors import InputError
from lcil_ros.inspection.blocks import FILL_IN
from lcil_ros.inspection.clock_checks import check_clock
from lcil_ros.inspection.drafting import draft_robot
from lcil_ros.inspection.roles import topics_to_hear
from lcil_ros.inspection.survey import Survey
from lcil_ros.nodes.processes import checked_namespace, require_ros
from lcil_ros.progress import tell
from lcil_ros.robot.robot_file import parse_spec


def init(out: Path, bag: Path | None, namespace: str, seconds: float) -> None:
    out = out.expanduser()
    if out.exists() or out.is_symlink():
        raise InputError(f"{out} exists already; give another name, or move it away")
    if not out.parent.is_dir():
        raise InputError(f"there is no folder {out.parent}; make it first")
    survey = _survey(bag, checked_namespace(namespace), seconds)
    source = f"the bag {bag.resolve().name}" if bag else "the live graph"
    draft = draft_robot(survey, out.stem, source)
    with out.open("x", encoding="utf-8") as file:
        file.write(draft.text)
    for notice in draft.notices:
        tell(notice)
    try:
        parse_spec(draft.text, str(out))
    except InputError as error:
        lack = (
            f"each {FILL_IN} is replaced" if FILL_IN in draft.text else f"this is mended: {error}"
        )
        tell(f"Wrote {out}. It will be refused until {lack}")
    else:
        step = ["import", str(bag)] if bag else ["doctor"]
        more = " --command TEXT --data DIR" if bag else ""
        tell(
            f"Wrote {out}. Read it, then: {shlex.join(['lcil', *step, '--robot', str(out)])}{more}"
        )


def _survey(bag: Path | None, namespace: str, seconds: float) -> Survey:
    choose = partial(topics_to_hear, namespace)
    if bag:
        from lcil_ros.inspection.bag_survey import survey_bag

        return survey_bag(bag, choose, namespace, tell)
    require_ros()
    from lcil_ros.nodes.surveyor import survey_graph

    tell("Listening to the robot")
    survey = survey_graph(choose, namespace, seconds)
    is_simulated = check_clock(survey, use_sim_time=True).level == "ok"
    return survey.in_simulated_time() if is_simulated else survey
