"""Demonstrations, stored as rosbag2 recordings."""
