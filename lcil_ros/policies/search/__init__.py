"""Procedure cloning's conditionally independent form: a cloned search over a map."""
