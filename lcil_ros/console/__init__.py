"""The operator's page and its web server. Only the console node, which owns them, knows ROS."""
