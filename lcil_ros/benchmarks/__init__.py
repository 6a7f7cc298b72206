"""Experiments that measure the product's own trainer, policy and control step."""
