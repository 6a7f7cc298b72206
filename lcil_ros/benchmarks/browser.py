"""A headless Chromium on the console, for its benchmark and its tests."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from lcil_ros.errors import LcilError

LAPTOP = {"viewport": {"width": 1366, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}
_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
_FLAGS = ["--disable-gpu", "--disable-quic", "--no-proxy-server"]


def find_chromium() -> str | None:
    return (
        next(filter(None, map(shutil.which, _PROGRAMS)), None) if find_spec("playwright") else None
    )


@contextmanager
def chromium(flags: Sequence[str] = ()) -> Iterator[Any]:
    if not (program := find_chromium()):
        raise LcilError("this needs Chromium on the PATH, and lcil_ros with its bench extra")
    from playwright.sync_api import sync_playwright

    # No name but this machine's resolves, so the browser's own services reach nothing.
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*_FLAGS, offline, *flags])


def open_console(browser: Any, url: str, device: dict[str, Any] = LAPTOP, **options: Any) -> Any:
    """A page in a context of its own, once the control node is there."""
    page = browser.new_context(**device, **options).new_page()
    page.goto(url)
    page.wait_for_selector("#mode:not([data-mode=offline], [data-mode=waiting])", timeout=300_000)
    return page
