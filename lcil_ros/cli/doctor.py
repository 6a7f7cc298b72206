"""lcil doctor. It must run in a Python that lacks libraries, so it imports them late."""

import sys
from functools import partial

from lcil_ros.errors import LcilError
from lcil_ros.inspection.findings import Finding, problem, report
from lcil_ros.inspection.python import check_pythons
from lcil_ros.nodes.processes import checked_namespace, require_ros


def doctor(robot: str, namespace: str, use_sim_time: bool, seconds: float, as_json: bool) -> None:
    try:
        findings = _examine(robot, checked_namespace(namespace), use_sim_time, seconds)
    except ImportError as error:
        message = f"it was not examined, since this Python cannot load all that it takes: {error}"
        findings = [problem("python", "graph", message, "mend the Python first")]
    sys.exit(report([*check_pythons(), *findings], as_json))


def _examine(path: str, namespace: str, use_sim_time: bool, seconds: float) -> list[Finding]:
    from lcil_ros.inspection.diagnosis import diagnose, topics_to_hear
    from lcil_ros.robot.robot_file import load_robot

    robot = load_robot(path)
    try:
        require_ros()
    except LcilError as error:
        return [problem("ros", "graph", "it cannot be examined from this Python", str(error))]
    from lcil_ros.nodes.surveyor import survey_graph

    survey = survey_graph(partial(topics_to_hear, robot, namespace), namespace, seconds)
    return diagnose(robot, survey, use_sim_time)
