"""Judges a robot file against a survey of the live graph."""

from collections.abc import Mapping

from lcil_ros.inspection.absence import is_deserted, network_mend
from lcil_ros.inspection.clock_checks import check_clock, check_stamps
from lcil_ros.inspection.command_checks import check_commands
from lcil_ros.inspection.controllers import is_description
from lcil_ros.inspection.findings import Finding, problem
from lcil_ros.inspection.map_checks import check_map
from lcil_ros.inspection.sensor_checks import check_sensors
from lcil_ros.inspection.survey import Survey, resolve
from lcil_ros.robot.maps import MAP_TYPE
from lcil_ros.robot.spec import Robot


def topics_to_hear(robot: Robot, namespace: str, offered: Mapping[str, str]) -> list[str]:
    """`offered` gives each published topic's type."""
    wanted = {(seen.topic, seen.type) for seen in robot.observations.values()}
    for action in robot.actions.values():
        wanted |= {(action.topic, action.type), (action.input_topic, action.input_type)}
    wanted |= {(robot.map.topic, MAP_TYPE)} if robot.map else set()
    wanted = {(resolve(topic, namespace), type_name) for topic, type_name in wanted}
    return [
        name
        for name, kind in offered.items()
        if (name, kind) in wanted or is_description(name, kind)
    ]


def diagnose(robot: Robot, survey: Survey, use_sim_time: bool) -> list[Finding]:
    clock = check_clock(survey, use_sim_time)
    if is_deserted(survey):
        topics = [seen.topic for seen in robot.observations.values()]
        topics += [action.topic for action in robot.actions.values()]
        message = (
            "no robot is in sight: every topic is silent and nobody listens "
            f"({', '.join(map(survey.full_name, topics))})"
        )
        return [clock, problem("silent", "graph", message, network_mend(survey))]
    if use_sim_time and clock.level == "ok":
        survey = survey.in_simulated_time()
    # Against a wrong clock every stamp is wrong, and that has been said.
    stamps = check_stamps(robot, survey) if clock.level == "ok" else ()
    sensors = [*check_sensors(robot, survey), *check_map(robot, survey)]
    return [clock, *sensors, *stamps, *check_commands(robot, survey)]
