"""What lcil init and lcil doctor make of a graph or a bag. Nothing here needs ROS."""
