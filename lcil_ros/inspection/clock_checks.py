"""Whether the nodes would run on the clock that the robot runs on."""

from collections.abc import Iterator

import numpy as np

from lcil_ros.inspection.findings import Finding, problem, warning
from lcil_ros.inspection.survey import Survey
from lcil_ros.robot.actions import TWIST_STAMPED
from lcil_ros.robot.spec import Robot
from lcil_ros.robot.stamps import CLOCK

# Beyond this a stamp is not merely late.
_FOREIGN_S = 1.0
# By default diff_drive_controller drops a stamped command that looks twice as old as this.
_AHEAD_S = 0.25


def check_clock(survey: Survey, use_sim_time: bool) -> Finding:
    topic = survey.topic(CLOCK)
    steps = np.diff(topic.heard.stamps if topic.heard else [])
    if not use_sim_time and topic.sources:
        message = f"{topic.sources[0].node} publishes /clock, but use_sim_time is off"
        mend = "give --use-sim-time here and to lcil run; if the robot is real, stop that node"
    elif not use_sim_time:
        return Finding("ok", "clock", "clock", "the system's")
    elif not topic.sources:
        message = "use_sim_time is on, but nothing publishes /clock, so time stands still"
        mend = "leave out --use-sim-time, or start the simulator and its bridge for /clock"
    elif (steps < 0).any():
        nodes = ", ".join(one.node for one in topic.sources)
        message, mend = f"/clock jumps back; it comes from {nodes}", "leave one source running"
    elif not steps.any():
        message, mend = "/clock stands still", "let the simulator or the bag play"
    else:
        return Finding("ok", "clock", "clock", f"simulated, from {topic.sources[0].node}")
    return problem("clock", "clock", message, mend)


def check_stamps(robot: Robot, survey: Survey) -> Iterator[Finding]:
    """The survey's times must be on the clock that the nodes would use."""
    is_stamped = any(action.type == TWIST_STAMPED for action in robot.actions.values())
    for name, seen in robot.observations.items():
        stamps, heard = survey.stamps(seen.topic), survey.topic(seen.topic).heard
        if stamps is None or heard is None or not (heard.times and seen.check_stamps):
            continue
        subject, lag = f"observations.{name}", float(np.median(heard.times - stamps))
        if not stamps.any():
            message = "its stamps are zero, so lost frames and a wrong clock cannot be noticed"
            mend = "have the driver stamp them; one under use_sim_time needs /clock"
            yield warning("stamps", subject, message, mend)
        elif abs(lag) > _FOREIGN_S or (is_stamped and -lag > _AHEAD_S):
            side = "behind" if lag > 0 else "ahead of"
            message = (
                f"its stamps are {abs(lag):.1f} s {side} this clock: "
                "it comes late, or its driver is on another clock and may drop stamped commands"
            )
            mend = "synchronise the machines, as with chrony, and give all nodes one use_sim_time"
            mend += "; for a sensor with a clock of its own, write check_stamps: false"
            yield problem("stamps", subject, message, mend)
