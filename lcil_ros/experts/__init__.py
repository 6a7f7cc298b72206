"""Experts: scripts and planners that drive a robot, and show their working."""

from lcil_ros.experts.protocol import Decision, Expert
from lcil_ros.procedures import Search, Steps

__all__ = ["Decision", "Expert", "Search", "Steps"]
