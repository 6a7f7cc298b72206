"""The console's rules, without a browser: who is let in, who drives, and what a name can reach."""

import asyncio
import shutil
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lcil_ros.console import shelf
from lcil_ros.console.access import TOKEN_VARIABLE, Access
from lcil_ros.console.board import Board
from lcil_ros.console.server import listening_socket
from lcil_ros.console.wheel import HOLD_S, KEEP_S, Wheel
from lcil_ros.control.hands import JOG_LASTS_S
from lcil_ros.core import Ending
from lcil_ros.errors import InputError

GO, REST = [0.5, 0.0], [0.0, 0.0]


@pytest.fixture(autouse=True)
def no_token(monkeypatch):
    monkeypatch.delenv(TOKEN_VARIABLE, raising=False)


@pytest.mark.parametrize("host", ["127.0.0.1:8642", "localhost:9000", "LOCALHOST", "[::1]:8642"])
def test_our_own_page_is_let_in(host):
    access = Access.to("127.0.0.1")
    assert not access.refusal(host, f"http://{host}") and access.admits("")


@pytest.mark.parametrize(
    ("host", "origin"),
    [
        ("127.0.0.1:8642", "http://other.test"),
        ("127.0.0.1:8642", "http://127.0.0.1:3000"),
        ("127.0.0.1:8642", "null"),
        ("127.0.0.1:8642", ""),
        ("other.test:8642", "http://other.test:8642"),
        ("localhost.other.test", None),
        ("other.test@localhost", None),
        ("0.0.0.0:8642", None),
        ("[", None),
        ("", None),
    ],
)
def test_another_origin_or_host_is_refused(host, origin):
    assert Access.to("127.0.0.1").refusal(host, origin)


def test_another_address_or_name_needs_a_token(monkeypatch):
    for access in (Access.to("0.0.0.0"), Access.to("192.0.2.7"), Access.to("::1", ["robot.test"])):
        assert access.admits(access.token) and not (access.admits("") or access.admits("é"))
        assert not access.refusal("192.0.2.7:8642", None) and access.refusal("other.test", None)
    assert Access.to("0.0.0.0").token != Access.to("0.0.0.0").token
    monkeypatch.setenv(TOKEN_VARIABLE, "short")
    with pytest.raises(InputError, match="16 characters"):
        Access.to("127.0.0.1")


def test_a_port_that_is_taken_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="port"):
        listening_socket("127.0.0.1", taken.getsockname()[1])


def test_one_page_drives_until_it_has_rested():
    wheel = Wheel(2, (sent := []).append)
    assert not wheel.drive(1, GO, 0, 0) and "another" in wheel.drive(2, GO, 0, 0)
    wheel.drive(2, REST, 0, 0)
    assert sent == [GO]
    wheel.drive(1, REST, 0, 0.1)
    assert not wheel.drive(2, GO, later := HOLD_S + KEEP_S, later) and sent == [GO, REST, GO]


def test_after_a_stall_only_a_new_press_drives():
    wheel = Wheel(2, (sent := []).append)
    wheel.drive(1, GO, 0, 0.01)
    wheel.watch(HOLD_S)
    assert wheel.drive(1, GO, 1, 1) and sent == [GO, REST]
    wheel.drive(1, REST, 1, 1)
    assert "slow" in wheel.drive(1, GO, 0.5, 1)
    wheel.drive(1, REST, 1, 1)
    assert not wheel.drive(1, GO, 1, 1) and sent == [GO, REST, GO]


def test_a_word_that_the_control_node_has_dropped_is_not_renewed():
    wheel = Wheel(2, (sent := []).append)
    wheel.drive(1, GO, 0, 0)
    assert "stalled" in wheel.drive(1, GO, JOG_LASTS_S, JOG_LASTS_S) and sent == [GO, REST]


@given(
    st.lists(
        st.tuples(
            st.integers(1, 3),
            st.sampled_from(["go", "go", "rest", "leave", "stop", "nothing"]),
            st.floats(0, 0.3),
            st.floats(-0.1, 0.4),
        )
    )
)
def test_the_robot_moves_only_on_a_fresh_word_of_a_page_that_is_there(events):
    wheel, now, words = Wheel(2, (sent := [REST]).append), 0.0, {}
    for page, event, pause, delay in events:
        now += pause
        if event == "go":
            refused = wheel.drive(page, [page / 4, 0.0], now - delay, now)
            words |= {} if refused else {page: now - delay}
        elif event == "stop":
            wheel.take_away("stopped")
            words.clear()
        elif event != "nothing":
            wheel.leave(page) if event == "leave" else wheel.drive(page, REST, now, now)
            words.pop(page, None)
        wheel.watch(now)
        if driver := round(4 * sent[-1][0]):
            assert 0 <= now - words[driver] <= HOLD_S


def test_a_page_that_does_not_read_keeps_only_the_latest_news():
    board = Board()
    with board.reader() as slow:
        for number in range(1000):
            board.post("doubt", number)
        assert asyncio.run(slow.read()) == {"doubt": 999}


@pytest.mark.parametrize("name", ["..", "../outside", "../../outside", "/", "", "scripted", "link"])
def test_no_name_reaches_outside_the_data_folder(yard_data, tmp_path, name):
    data = shutil.copytree(yard_data, tmp_path / "data")
    episode = next((data / "episodes").iterdir())
    for outside in (data / "outside", tmp_path / "outside"):
        shutil.copytree(episode, outside)
    (data / "episodes/link").symlink_to(outside)
    for job in (shelf.replay, shelf.delete, shelf.restore):
        with pytest.raises(InputError, match="no episode"):
            job(data, name)
    with pytest.raises(InputError, match="no episode"):
        shelf.relabel(data, name, "go", Ending.FINISHED)
