"""Kills, a full disk and bad messages: nothing may be lost, and nothing unsafe be sent."""

from lcil_ros.nodes.processes import require_ros


def measure(seed: int) -> dict[str, float]:
    require_ros()
    from lcil_ros.benchmarks.faults_control import measure_control
    from lcil_ros.benchmarks.faults_storage import measure_storage

    return measure_storage(seed) | measure_control(seed)
