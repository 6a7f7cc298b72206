import ast
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import cart, lcil
from lcil_ros.cli.keyboard import ESCAPE, KeyboardDrive, split_keys
from lcil_ros.policies.model import load_model

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "--robot", "nowhere.yaml", "--data", "d"], "nowhere.yaml"),
        (["train", "--data", "nowhere", "--out", "m"], "no usable episode"),
        (["train", "--data", "d", "--out", "m", "--policy", "magic"], "elcil"),
        (["sim", "moon"], "yard"),
        (["bench", "nothing"], "yard"),
        (["say", "?!"], "no words"),
        (["record", "x" * 400], "300"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(arguments, cause):
    ended = lcil(*arguments)
    assert ended.returncode == 2 and cause in ended.stderr and "Traceback" not in ended.stderr


def test_training_needs_no_ros(yard_data, tmp_path):
    program = "import sys; sys.modules['rclpy'] = None; from lcil_ros.cli.main import main; main()"
    arguments = ["train", "--data", yard_data, "--out", tmp_path / "m", "--steps", "10"]
    ended = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True)
    assert ended.returncode == 0 and b"step 10 of 10" in ended.stderr
    assert (tmp_path / "m/report.html").is_file()
    assert len(load_model(tmp_path / "m").manifest.tasks) == 2


def test_the_source_is_valid_python_3_10():
    paths = [*ROOT.glob("lcil_ros/**/*.py"), *ROOT.glob("launch/*.py")]
    assert paths and all(ast.parse(path.read_text(), feature_version=(3, 10)) for path in paths)


def test_arrows_are_not_mistaken_for_escape():
    assert split_keys("\x1b[A\x1bODk\x1b") == ["i", "j", "k", ESCAPE]


def test_the_keyboard_drives_only_while_a_key_repeats():
    keyboard = KeyboardDrive(cart())
    keyboard.press("o", 0.0)
    assert keyboard.shares(0.5).tolist() == [0.5, -0.5]
    keyboard.press("o", 0.5)
    assert keyboard.shares(0.6).any() and not keyboard.shares(0.7).any()
    keyboard.press("i", 1.0)
    keyboard.press("k", 1.1)
    assert not keyboard.shares(1.1).any()
