"""Meta-World's MT10 (Yu et al., 2019) as an arm with a gripper."""
