"""The console in headless Chromium, on the real nodes and the simulated yard."""

import re
import signal
from types import SimpleNamespace

import pytest
from geometry_msgs.msg import Twist
from lcil_ros.msg import WorldMap
from pages import drive_to, expect, expect_mode, hold_until, say

from helpers import outside
from lcil_ros.benchmarks.browser import PHONE, open_console
from lcil_ros.episodes.folder import list_episodes, read_info
from lcil_ros.nodes import graph
from lcil_ros.nodes.client import Operator
from lcil_ros.nodes.processes import NodeProcesses

MARKUP = "<img src=x onerror=alert(1)> <b>dance</b>"


@pytest.fixture(scope="module")
def live(tmp_path_factory, new_namespace, browser):
    data, namespace = tmp_path_factory.mktemp("data"), new_namespace()
    with NodeProcesses(namespace) as nodes, Operator(namespace, nodes.check) as operator:
        nodes.start_robot(console=True, robot="yard", model="yard", data=data)
        nodes.start("simulator")
        page, errors = open_console(browser, url := operator.console_url), []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("dialog", lambda dialog: errors.append(dialog))
        commands, maps = (
            operator.listen(Twist, "cmd_vel"),
            operator.listen(WorldMap, graph.WORLD_MAP, 1),
        )
        yield SimpleNamespace(**locals())
        assert not errors


def turning(live):
    return live.commands and live.commands[-1].angular.z > 0


def start_turning(live, page):
    page.focus("#pad")
    keys = page.keyboard
    live.commands.clear()
    hold_until(
        live.operator, lambda: keys.down("a"), lambda: keys.up("a"), lambda: turning(live), "a turn"
    )


def assert_stays_stopped(live):
    live.operator.wait(lambda: not turning(live), "a stop")
    live.operator.pause(0.5)
    assert not turning(live)


def test_the_page_shows_the_camera_and_the_taught_commands(live):
    expect(live.page.locator("figure:not(.stale) canvas")).to_have_attribute(
        "data-stamp", re.compile(r"\d{10}")
    )
    expect(live.page.locator("#taught button")).to_have_count(6)
    loaded = live.page.evaluate("performance.getEntriesByType('resource').map((one) => one.name)")
    assert loaded and all(name.startswith(live.url) for name in loaded)


@pytest.mark.parametrize("ending", ["release", "blur", "hide", "freeze", "close"])
def test_driving_is_hold_to_move(live, browser, ending):
    page = open_console(browser, live.url) if ending == "close" else live.page
    tools = page.context.new_cdp_session(page)
    start_turning(live, page)
    if ending == "release":
        page.keyboard.up("a")
    elif ending == "blur":
        page.focus("#text")
    elif ending == "hide":
        # A headless browser never hides a tab by itself.
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    elif ending == "freeze":
        # The socket stays open and says nothing, as when the network has gone.
        tools.send("Debugger.enable")
        tools.send("Debugger.pause")
        live.operator.wait(lambda: not turning(live), "a stop")
        tools.send("Debugger.disable")
    else:
        page.context.close()
    assert_stays_stopped(live)
    live.page.keyboard.up("a")


def test_one_page_drives_and_a_phone_can_stop_it(live, browser):
    phone = open_console(browser, live.url, PHONE)
    start_turning(live, live.page)
    expect(phone.locator("#drive-note")).to_have_text("another page is driving")
    phone.locator("#pad").tap(position={"x": 70, "y": 15})
    phone.evaluate("scrollTo(0, 1e6)")
    expect(phone.locator("#stop")).to_be_in_viewport(ratio=1)
    assert phone.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
    phone.tap("#stop")
    expect_mode(live.page, "stopped")
    phone.tap("#resume")
    expect_mode(live.page, "idle")
    assert_stays_stopped(live)
    live.page.keyboard.up("a")
    phone.context.close()


def test_a_killed_console_stops_the_robot_and_the_page_comes_back(live):
    start_turning(live, live.page)
    live.nodes.running["console"].send_signal(signal.SIGKILL)
    assert_stays_stopped(live)
    expect(live.page.locator("#offline")).to_be_visible()
    port = int(live.url.rstrip("/").rpartition(":")[2])
    live.nodes.start("console", robot="yard", data=live.data, console_port=port)
    expect_mode(live.page, "idle")
    expect(live.page.locator("figure:not(.stale) canvas")).to_be_visible()
    assert_stays_stopped(live)
    live.page.keyboard.up("a")


def test_markup_stays_text_and_can_be_explained(live):
    page = live.page
    say(page, MARKUP)
    expect(page.locator("#log .said").last).to_have_text(MARKUP)
    say(page, "climb up the <b>ladder</b> over there")
    expect(page.locator("#log .said").last).to_contain_text("<b>ladder</b>")
    # A request names the words that were not understood, without their punctuation.
    expect(page.locator("#request-command")).to_have_text("climb up the b ladder b over there")
    expect(page.locator("#request-pictures img")).to_be_visible()
    assert not page.locator("main b, #request b, img[src=x]").count()
    page.click("#that-means")
    page.select_option("#meant", "go to the blue ball")
    page.press("#means-form button", "Enter")
    expect(page.locator("#log")).to_contain_text("started 'go to the blue ball'")
    say(page, "stop")
    expect_mode(page, "idle")


def test_a_held_button_is_heard(live):
    outside("speech")
    live.page.focus("#talk")
    live.page.keyboard.down(" ")
    expect(live.page.locator("#talk-note")).to_have_text("Listening…")
    live.operator.pause(1.5)
    live.page.keyboard.up(" ")
    expect(live.page.locator("#talk-note")).to_have_text("Heard “stop”", timeout=200_000)


def test_the_whole_story(live):
    page, text = live.page, "go to the blue ball"

    def give():
        page.click("#restart")
        live.operator.pause(0.5)
        live.operator.statuses.clear()
        say(page, text)
        ended = lambda: {"running"} < {one.mode for one in live.operator.statuses}  # noqa: E731
        live.operator.wait(ended, "the run's end", 60)
        return live.operator.status.mode

    page.click("#switches >> text=new floor")
    assert give() == "asking"
    expect(page.locator("#request-reason")).to_contain_text("looks new")
    for number in (1, 2, 3):
        page.press("#show-me", "Enter")
        drive_to(page, live.operator, live.maps, "blue ball")
        expect(page.locator("#take-sentence")).to_have_text(text)
        page.click("#keep")
        expect(page.locator("#progress")).to_be_visible(timeout=120_000)
        expect(page.locator("#model-count")).to_have_text(f"{number:04} in use", timeout=240_000)
        if give() == "idle":
            break
    expect(page.locator("#whereabouts")).to_have_text("at the blue ball")
    page.click("#models summary")
    page.dblclick("#roll-back")
    expect(page.locator("#model-count")).not_to_have_text(f"{number:04} in use")


def test_a_take_is_recorded_replayed_relabelled_and_deleted(live):
    page, before = live.page, list_episodes(live.data)
    live.nodes.stop("learner")
    for answer in ("#discard", "#keep"):
        page.fill("#lesson", MARKUP)
        page.press("#lesson", "Enter")
        expect(page.locator("#take-sentence")).to_have_text(MARKUP)
        start_turning(live, page)
        page.keyboard.up("a")
        page.click(answer)
        expect(page.locator("#take")).to_be_hidden()
    (kept,) = set(list_episodes(live.data)) - set(before)
    page.click("#episodes summary")
    page.get_by_label(f"Open {MARKUP}").click()
    expect(page.locator("#viewer-pictures img")).to_have_attribute("src", re.compile("^data:image"))
    page.fill("#sentences", "spin\r\n\r\nturn round")
    page.click("#relabel-form >> text=Save")
    page.get_by_label("Open spin").click()
    assert read_info(kept).sentences == ["spin", "turn round"]
    page.click("#delete")
    expect(page.locator("#episode-count")).to_have_text(str(len(before)))
    page.check("#deleted")
    page.get_by_label("Restore spin").click()
    live.operator.wait(kept.is_dir, "the episode to be restored")
