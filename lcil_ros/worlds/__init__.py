"""Simulated worlds and their teachers."""

WORLDS = ["yard", "town", "metaworld"]
