"""No damaged manifest may crash, hang or swell the program that loads it."""

import json
import random
from contextlib import suppress
from pathlib import Path

import numpy as np

from capped import run_capped
from helpers import cart, cart_episode
from lcil_ros.control.asking import Alarm
from lcil_ros.core import Frame
from lcil_ros.errors import LcilError
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.policies.model import MANIFEST, load_model
from lcil_ros.training.trainer import Recipe, train

ODD = [
    None,
    True,
    -1,
    0,
    3,
    10**9,
    10**30,
    1e308,
    float("nan"),
    "",
    "x",
    "../..",
    [],
    {},
    [[]],
    [0],
]


def places(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def load_damaged(folder, count):
    path, rng = Path(folder, MANIFEST), random.Random(0)
    sound = path.read_text()
    for _ in range(count):
        manifest = json.loads(sound)
        holder, key = rng.choice(list(places(manifest)))
        holder[key] = rng.choice([*ODD, holder[key] * 2 if isinstance(holder[key], list) else 1])
        if rng.random() < 0.1:
            del holder[key]
        text = json.dumps(manifest)
        path.write_text(text if rng.random() < 0.95 else text[: rng.randrange(len(text))])
        with suppress(LcilError):
            model = load_model(folder)
            Alarm(model.calibration)
            frame = Frame({"odometry": np.zeros(1, np.float32)})
            ImitationPolicy(model).predict_all([(frame, np.zeros(2))])


def test_a_damaged_manifest_is_refused_or_harmless(tmp_path):
    takes = [cart_episode("go", 0.4, seed) for seed in range(3)]
    train(cart(), takes, Recipe("cil", steps=1, chunks=True)).save(tmp_path / "model")
    run_capped(load_damaged, str(tmp_path / "model"), 400)
