"""The robot file, and the way from raw messages to frames."""
