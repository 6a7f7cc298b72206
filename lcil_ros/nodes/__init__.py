"""Thin ROS 2 shells around the layers below."""
