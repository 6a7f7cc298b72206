"""A console with a token, on an arm that the test plays."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import aiohttp
import pytest
from pages import expect, expect_mode, hold_until
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from lcil_ros.benchmarks.browser import open_console
from lcil_ros.console.access import TOKEN_VARIABLE
from lcil_ros.nodes.client import Operator
from lcil_ros.nodes.processes import NodeProcesses

TOKEN = "a token/with odd&signs"
ARM = """\
name: arm
rate_hz: 20
observations:
  camera: {topic: image, type: sensor_msgs/msg/Image}
  joints: {topic: joint_states, type: sensor_msgs/msg/JointState, joints: [a, b], max_age_s: 5}
actions:
  arm:
    topic: commands
    type: std_msgs/msg/Float64MultiArray
    command: position
    joints: [a, b]
    limits: {a: [-1, 1], b: [-1, 1]}
    speeds: 0.5
"""
OPEN_SOCKET = """(url) => new Promise((resolve) => Object.assign(new WebSocket(url), {
    onopen: () => resolve("open"), onerror: () => resolve("refused") }))"""
GAMEPAD = """window.pad = { mapping: "standard", axes: [0, 0, 0, -1], buttons: [] };
    navigator.getGamepads = () => [window.pad];"""


@pytest.fixture(scope="module")
def live(tmp_path_factory, new_namespace, browser):
    folder, namespace = tmp_path_factory.mktemp("arm"), new_namespace()
    (folder / "arm.yaml").write_text(ARM)
    with NodeProcesses(namespace) as nodes, Operator(namespace, nodes.check) as operator:
        nodes.start("control", robot=folder / "arm.yaml")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(TOKEN_VARIABLE, TOKEN)
            nodes.start("console", robot=folder / "arm.yaml", data=folder)
        commands = operator.listen(Float64MultiArray, "commands")
        joints = operator.node.create_publisher(JointState, "joint_states", 10)

        def pose():
            return list(commands[-1].data) if commands else [0.3, -0.2]

        operator.node.create_timer(
            0.02, lambda: joints.publish(JointState(name=["a", "b"], position=pose()))
        )
        url = operator.console_url
        page = open_console(browser, f"{url}#token=a%20token%2Fwith%20odd%26signs")
        yield SimpleNamespace(**locals())


def test_without_its_token_a_page_gets_nothing_until_it_is_typed(live, browser):
    assert "token" not in live.url and "token" not in live.page.url
    page = browser.new_page()
    page.goto(live.url)
    expect(page.locator("#token")).to_be_visible()
    for path in ("page", "camera/camera", "page?token=wrong"):
        assert page.evaluate(OPEN_SOCKET, f"ws{live.url[4:]}live/{path}") == "refused"
    page.fill("#token", TOKEN)
    page.press("#token", "Enter")
    expect_mode(page, "idle")
    page.close()


def test_another_site_can_neither_drive_nor_watch_even_with_the_token(live, browser):
    site = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=live.folder))
    threading.Thread(target=site.serve_forever, daemon=True).start()
    page = browser.new_page()
    page.goto(f"http://127.0.0.1:{site.server_port}/")
    for path in ("page", "camera/camera"):
        url = f"ws{live.url[4:]}live/{path}?token=a%20token%2Fwith%20odd%26signs"
        assert (live.page.evaluate(OPEN_SOCKET, url), page.evaluate(OPEN_SOCKET, url)) == (
            "open",
            "refused",
        )
    page.set_content(f'<iframe src="{live.url}"></iframe>')
    assert not page.frames[1].locator("#stop").count()
    page.close()
    site.shutdown()


def test_a_foreign_host_a_path_and_a_wild_message_get_nowhere(live):
    async def visit():
        async with aiohttp.ClientSession() as client:
            foreign = await client.get(live.url, headers={"Host": "other.test"})
            outside = await client.get(f"{live.url}..%2Fserver.py")
            async with client.ws_connect(f"{live.url}live/page", params={"token": TOKEN}) as page:
                beat = None
                while not beat:
                    beat = (await page.receive_json()).get("beat")
                await page.send_json({"drive": [9, 0], "beat": beat})
                async for _ in page:
                    pass
            return foreign.status, outside.status

    with ThreadPoolExecutor() as thread:
        assert thread.submit(asyncio.run, visit()).result(30) == (403, 404)
    live.operator.pause(0.2)
    assert not live.commands


def test_an_arm_is_jogged_by_the_keyboard_and_by_a_gamepad(live):
    page, keys = live.page, live.page.keyboard
    page.get_by_label("b of arm up").focus()
    down, up = partial(keys.down, " "), partial(keys.up, " ")
    hold_until(live.operator, down, up, lambda: live.pose()[1] > -0.1, "joint b to move")
    up()
    page.evaluate(GAMEPAD)
    live.operator.pause(0.5)
    assert live.pose()[0] == 0.3
    dead_man = partial(page.evaluate, "(pressed) => (pad.buttons = [{}, {}, {}, {}, { pressed }])")

    def let_go():
        dead_man(False)
        live.operator.pause(0.2)

    hold_until(live.operator, partial(dead_man, True), let_go, lambda: live.pose()[0] > 0.35, "a")
    keys.press("Escape")
    expect_mode(page, "stopped")
