"""Learns places from driving that nobody labelled."""
