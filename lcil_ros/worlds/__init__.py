"""Simulated worlds and their teachers."""
