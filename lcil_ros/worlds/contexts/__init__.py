"""Gymnasium bodies in several contexts, after Thakur et al. (2019), and their demonstrators."""
