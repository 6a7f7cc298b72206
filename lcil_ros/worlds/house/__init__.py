"""A house of six rooms, for the yard's robot."""
