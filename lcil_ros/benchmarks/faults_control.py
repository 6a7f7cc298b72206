"""Bad messages and faults, played to the control loop and judged by what the robot is sent."""

from collections import Counter

import numpy as np

from lcil_ros.benchmarks.faults_mishaps import Mishaps
from lcil_ros.benchmarks.faults_robots import random_robot
from lcil_ros.progress import track
from lcil_ros.robot.messages import MessageTypes

FAULTS = 10_000
FAULTS_A_ROBOT = 20
LIVE_STOPS = 40


def measure_control(seed: int) -> dict[str, float]:
    from lcil_ros.benchmarks.faults_live import time_stops

    counts = play_faults(seed, FAULTS)
    waits_s, allowed_s = time_stops(seed, LIVE_STOPS)
    counts["late_stops"] += sum(wait_s > allowed_s for wait_s in waits_s)
    return {**counts, "live_stops": len(waits_s), "slowest_live_stop_s": max(waits_s)}


def play_faults(seed: int, faults: int) -> dict[str, int]:
    """`moving_commands` and `stops_due` show that there was something to go wrong."""
    types = MessageTypes()
    counts = Counter(unsafe_commands=0, late_stops=0, moving_commands=0, stops_due=0, faults=0)
    for number in track(range(faults // FAULTS_A_ROBOT), "Playing faults"):
        rng = np.random.default_rng([seed, number])
        mishaps = Mishaps(random_robot(rng), types, rng)
        for _ in range(FAULTS_A_ROBOT):
            mishaps.play_one()
        counts.update(mishaps.judge.counts, faults=FAULTS_A_ROBOT)
    return dict(counts)
