"""The trainer, its batches and the calibration of asking."""
