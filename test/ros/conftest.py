import gc
import os
from itertools import count

import pytest

from lcil_ros.benchmarks.browser import chromium, find_chromium

_numbers = count()


@pytest.fixture(scope="module", autouse=True)
def short_pauses():
    """Tests play sensors, which must not fall silent while all of PyTorch's objects are walked."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture(scope="session")
def new_namespace():
    """Keeps what one test's nodes leave behind in the graph away from the next test's."""
    return lambda: f"/test_{next(_numbers)}"


@pytest.fixture(scope="module")
def browser():
    """Its microphone plays a recording of the word "stop", where there is one."""
    if not (find_chromium() or os.environ.get("LCIL_REQUIRE_ROS")):
        pytest.skip("needs Chromium")
    clip = os.path.expandvars("$LCIL_TEST_DATA/speech/stop/00.wav")
    fakes = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
    with chromium([*fakes, f"--use-file-for-fake-audio-capture={clip}"]) as launched:
        yield launched
