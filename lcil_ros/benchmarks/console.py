"""The console's delays in a real browser, with three pages open on the real nodes."""

import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from lcil_ros.benchmarks.browser import LAPTOP, PHONE, chromium, open_console
from lcil_ros.core import Array
from lcil_ros.errors import LcilError
from lcil_ros.nodes.isolation import isolate
from lcil_ros.nodes.processes import NodeProcesses, require_ros
from lcil_ros.robot.messages import MessageTypes, stamp_fields, stamp_seconds
from lcil_ros.robot.observations import IMAGE
from lcil_ros.robot.ticks import TICK_TOPIC, TICK_TYPE
from lcil_ros.worlds.yard.teacher import TAUGHT_TARGETS
from lcil_ros.worlds.yard.world import Yard

RUNS, PRESSES, STOPS, LARGE_S = 18, 40, 5, 30.0
# A tick is late if it comes this many periods after the one before.
LATE = 1.5
_LARGE_HZ = 30
_LARGE_ROBOT = f"""\
name: large
rate_hz: {_LARGE_HZ}
observations:
  camera: {{topic: image, type: {IMAGE}, may_repeat: true}}
actions:
  base: {{topic: cmd_vel, type: geometry_msgs/msg/Twist, limits: {{angular.z: [-1, 1]}}}}
"""
# Notes when each picture is about to be painted, and when each key was pressed or let go.
_PROBE = """() => {
  Object.assign(window, { ages: [], keyed: 0 });
  const canvas = document.querySelector("figure canvas");
  new MutationObserver(() => {
    const stamp = canvas.dataset.stamp;
    requestAnimationFrame(() => ages.push(Date.now() - 1000 * stamp));
  }).observe(canvas, { attributeFilter: ["data-stamp"] });
  for (const kind of ["keydown", "keyup"]) {
    const note = (key) => (keyed = Date.now() - (performance.now() - key.timeStamp));
    addEventListener(kind, note, true);
  }
}"""


def measure(seed: int) -> dict[str, float]:
    require_ros()
    isolate()
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        return _yard(browser, Path(scratch), seed) | _large_camera(browser, Path(scratch))


def _yard(browser: Any, data: Path, seed: int) -> dict[str, float]:
    from lcil_ros.nodes.client import Operator
    from lcil_ros.nodes.yard_client import YardClient

    with NodeProcesses() as nodes, Operator(check=nodes.check) as operator:
        nodes.start_robot(console=True, robot="yard", model="yard", data=data)
        nodes.start("simulator")
        operator.wait(lambda: "idle" in [one.state for one in operator.learning], "learner", 600)
        yard = YardClient(operator)
        with _watched(browser, operator, 10) as (pages, figures):
            for at in range(RUNS):
                yard.reset(1000 * seed + at)
                yard.execute(f"go to the {TAUGHT_TARGETS[at % len(TAUGHT_TARGETS)]}")
            yard.execute("cancel")
            driving = _Driving(operator, pages[0], np.random.default_rng(seed))
            presses = np.array([driving.press_and_release() for _ in range(PRESSES)])
        figures["drive_p50_ms"], figures["drive_p99_ms"] = np.percentile(presses[:, 0], [50, 99])
        figures["release_stop_ms"] = presses[:, 1].max()
        return figures | driving.worst_stops(nodes.running["console"])


def _large_camera(browser: Any, data: Path) -> dict[str, float]:
    """640x480 at 30 Hz, on a robot that ticks as often."""
    from lcil_ros.nodes.client import Operator
    from lcil_ros.nodes.graph import message_class

    (robot := data / "large.yaml").write_text(_LARGE_ROBOT)
    pixels, types = Yard(640, 480).reset(seed=0)[0]["camera"].reshape(-1), MessageTypes()
    image = {"height": 480, "width": 640, "encoding": "rgb8", "step": 3 * 640, "data": pixels}
    with NodeProcesses("/large") as nodes, Operator("/large", nodes.check) as operator:
        nodes.start_robot(console=True, robot=robot, data=data)
        camera = operator.node.create_publisher(message_class(IMAGE), "image", 1)

        def publish() -> None:
            camera.publish(types.encode(IMAGE, image | stamp_fields("header.stamp", time.time())))

        operator.node.create_timer(1 / _LARGE_HZ, publish)
        with _watched(browser, operator, _LARGE_HZ) as (_, figures):
            operator.pause(LARGE_S)
    return {f"large_{key}": value for key, value in figures.items()}


@contextmanager
def _watched(browser: Any, operator: Any, rate_hz: float) -> Iterator[tuple[list[Any], Any]]:
    """Three pages, and the figures of their pictures and of the ticks, filled in at the end."""
    from lcil_ros.nodes.graph import message_class

    pages = [open_console(browser, operator.console_url, one) for one in (LAPTOP, LAPTOP, PHONE)]
    operator.pause(3.0)
    for page in pages:
        page.evaluate(_PROBE)
    ticks, figures = operator.listen(message_class(TICK_TYPE), TICK_TOPIC, 1000), dict[str, float]()
    started = time.monotonic()
    yield pages, figures
    ages = np.concatenate([page.evaluate("ages") for page in pages])
    gaps: Array = np.diff([stamp_seconds(tick.stamp) for tick in ticks])
    figures["frame_age_p50_ms"], figures["frame_age_p99_ms"] = np.percentile(ages, [50, 99])
    figures["frames_per_s"] = len(ages) / len(pages) / (time.monotonic() - started)
    figures["late_ticks"], figures["ticks"] = float(np.mean(gaps > LATE / rate_hz)), len(gaps)


class _Driving:
    """Times the command topic against a page's keys. The browser shares this machine's clock."""

    def __init__(self, operator: Any, page: Any, rng: np.random.Generator) -> None:
        from geometry_msgs.msg import Twist

        self._operator, self._page, self._rng = operator, page, rng
        self._turning, self._changed = False, 0.0
        operator.node.create_subscription(Twist, "cmd_vel", self._on_command, 10)
        page.focus("#pad")

    def press_and_release(self) -> list[float]:
        keys = self._page.keyboard
        presses = [lambda: keys.down("a"), lambda: keys.up("a")]
        return [self._after(press) - self._page.evaluate("keyed") for press in presses]

    def worst_stops(self, console: Any) -> dict[str, float]:
        """Milliseconds to the stop after a page falls silent, and after the console node does."""
        tools = self._page.context.new_cdp_session(self._page)

        def freeze_page() -> None:
            tools.send("Debugger.enable")
            tools.send("Debugger.pause")

        ways = {
            "silent_page": (freeze_page, lambda: tools.send("Debugger.disable")),
            "silent_console": (
                lambda: console.send_signal(signal.SIGSTOP),
                lambda: console.send_signal(signal.SIGCONT),
            ),
        }
        return {
            f"{name}_stop_ms": max(self._stop_after(*way) for _ in range(STOPS))
            for name, way in ways.items()
        }

    def _stop_after(self, silence: Callable[[], Any], mend: Callable[[], Any]) -> float:
        began: list[float] = []

        def noted() -> None:
            silence()
            began.append(1000 * time.time())

        self._after(lambda: self._page.keyboard.down("a"))
        try:
            return self._after(noted) - began[0]
        finally:
            mend()
            self._page.keyboard.up("a")

    def _after(self, act: Callable[[], Any]) -> float:
        """When the robot was told to start or to stop turning, in milliseconds since 1970."""
        self._operator.pause(self._rng.uniform(0.3, 0.5))
        was, acted = self._turning, threading.Event()
        # The browser's calls block, and the commands must be heard meanwhile.
        listener = threading.Thread(target=self._listen, args=[was, acted])
        listener.start()
        try:
            act()
        finally:
            acted.set()
            listener.join()
        if self._turning == was:
            raise LcilError("the robot did not follow the page")
        return self._changed

    def _listen(self, was: bool, acted: threading.Event) -> None:
        with suppress(LcilError):
            self._operator.wait(lambda: acted.is_set() and self._turning != was, "a command", 5)

    def _on_command(self, command: Any) -> None:
        if (turning := command.angular.z > 0) != self._turning:
            self._turning, self._changed = turning, 1000 * time.time()
