"""HalfCheetah, Swimmer and the pendulum with other masses and lengths, which no sensor shows."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import gymnasium

from lcil_ros.errors import LcilError


@dataclass(frozen=True)
class Context:
    """`masses` is in kg by MuJoCo's body index. The lengths, in metres, are the swimmer's."""

    masses: dict[int, float] = field(default_factory=dict)
    torso: float = 1.0
    middle: float = 1.0


@dataclass(frozen=True)
class Family:
    environment: str
    contexts: list[Context]


FAMILIES = {
    "cheetah": Family(
        "HalfCheetah-v5",
        [
            Context(), Context({1: 10, 2: 5}), Context({1: 0.5}), Context({2: 4.5}),
            Context({2: 3}), Context({1: 0.8}), Context({1: 0.8, 2: 0.5}),
            Context({1: 0.5, 2: 0.5}), Context({1: 10, 2: 4.5}), Context({1: 10, 2: 6}),
        ],
    ),
    "swimmer": Family(
        "Swimmer-v5",
        [
            Context(), Context(torso=1.5), Context(torso=4), Context(torso=10), Context(middle=1.5),
            Context({2: 25}), Context({2: 28}), Context({2: 32}), Context({3: 32}),
            Context({3: 32}, torso=10),
        ],
    ),
}  # fmt: skip


def make_body(family: str, index: int) -> gymnasium.Env:
    try:
        import mujoco
    except ImportError:
        raise LcilError('this needs MuJoCo; run make setup, or pip install ".[bench]"') from None
    # Gymnasium's own cheetah file draws a deprecation warning each time that it is loaded.
    mujoco.set_mju_user_warning(lambda _: None)
    name, context = FAMILIES[family].environment, FAMILIES[family].contexts[index]
    world: Any = gymnasium.make(name, disable_env_checker=True)
    if (context.torso, context.middle) != (1.0, 1.0):
        world = _stretched_swimmer(name, world.unwrapped.fullpath, context)
    for body, mass in context.masses.items():
        world.unwrapped.model.body_mass[body] = mass
    mujoco.mj_setConst(world.unwrapped.model, world.unwrapped.data)
    return world


def make_pendulum(mass: float) -> gymnasium.Env:
    world: Any = gymnasium.make("Pendulum-v1", disable_env_checker=True)
    world.unwrapped.m = mass
    return world


def _stretched_swimmer(name: str, path: str, context: Context) -> gymnasium.Env:
    tree = ElementTree.parse(path)
    for place, key, value in [
        ("body[@name='torso']/geom", "fromto", f"{0.5 + context.torso} 0 0 0.5 0 0"),
        ("body[@name='mid']/geom", "fromto", f"0 0 0 {-context.middle} 0 0"),
        ("body[@name='back']", "pos", f"{-context.middle} 0 0"),
    ]:
        (element,) = tree.findall(f".//{place}")
        element.set(key, value)
    with tempfile.TemporaryDirectory() as scratch:
        stretched = Path(scratch, "swimmer.xml")
        tree.write(stretched)
        return gymnasium.make(name, xml_file=str(stretched), disable_env_checker=True)
