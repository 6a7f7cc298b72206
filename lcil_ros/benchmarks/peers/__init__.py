"""Programs for the peers' own Python. They import nothing of lcil_ros."""
