"""Mazes, and a round robot that knows its pose in one."""
