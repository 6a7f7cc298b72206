"""Run by a Python that has LeRobot: reads a dataset as training does, and saves what it got."""

import sys

import numpy as np
from lerobot.datasets.lerobot_dataset import LeRobotDataset

root, dump = sys.argv[1:]
dataset = LeRobotDataset("local/export", root=root, delta_timestamps={"action": [0.0, 0.1]})
frames = [dataset[at] for at in range(len(dataset))]
np.savez(dump, **{key: np.array([np.asarray(one[key]) for one in frames]) for key in frames[0]})
