"""Simulated worlds and their teachers."""

WORLDS = ["yard", "house", "town", "maze", "metaworld"]
