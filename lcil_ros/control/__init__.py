"""The control step: modes, asking and limits. It reads no clock and does no I/O."""
