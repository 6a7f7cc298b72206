"""The town of the L-CIL paper: a car, roads and junctions."""
