"""The web server. All that concerns the robot goes over WebSockets, behind one check."""

import asyncio
import errno
import socket
import ssl
import struct
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import count
from pathlib import Path

from aiohttp import web

from lcil_ros.console.access import Access
from lcil_ros.console.board import Board
from lcil_ros.console.page import Calls, Page
from lcil_ros.console.pictures import Feed
from lcil_ros.console.wheel import Wheel
from lcil_ros.errors import InputError

DEFAULT_PORTS = range(8642, 8662)
MAX_PAGES = 16
_MAX_MESSAGE_BYTES = 2**20
_WATCH_S, _PING_S = 0.01, 10.0
_FILES = {path.name: path for path in Path(__file__).with_name("static").iterdir()}
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def listening_socket(address: str, port: int) -> socket.socket:
    """Port 0 is the first free one of DEFAULT_PORTS."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    for candidate in [port] if port else DEFAULT_PORTS:
        try:
            return socket.create_server((address, candidate), family=family)
        except (OSError, OverflowError) as error:
            cause = f"{address}, port {candidate}: {error}"
            if getattr(error, "errno", 0) != errno.EADDRINUSE:
                break
    raise InputError(f"the console cannot listen on {cause}; give it another address or port")


def tls_context(certificate: str, key: str) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        files = [Path(name).expanduser() for name in (certificate, key or certificate)]
        context.load_cert_chain(files[0], files[1], password="")
    except OSError as error:
        raise InputError(
            f"the console cannot use the certificate '{certificate}' ({error}); give a PEM file, "
            "and a key without a password"
        ) from None
    return context


class Server:
    def __init__(
        self, access: Access, board: Board, wheel: Wheel, feeds: dict[str, Feed], calls: Calls
    ) -> None:
        self._access, self._board, self._wheel = access, board, wheel
        self._feeds, self._calls = feeds, calls
        self._numbers, self._sockets = count(1), set[web.WebSocketResponse]()

    async def serve(self, listener: socket.socket, tls: ssl.SSLContext | None) -> None:
        """Until it is cancelled."""
        app = web.Application(middlewares=[self._guard])
        app.router.add_get("/live/access", self._on_access)
        app.router.add_get("/live/page", self._on_page)
        app.router.add_get("/live/camera/{name}", self._on_camera)
        app.router.add_get("/{name:[^/]*}", self._on_file)
        # A log of requests would hold the token.
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        try:
            await web.SockSite(runner, listener, ssl_context=tls).start()
            while True:
                self._wheel.watch(time.monotonic())
                self._board.post("driver", self._wheel.holder)
                await asyncio.sleep(_WATCH_S if self._wheel.holder else 10 * _WATCH_S)
        finally:
            self._wheel.take_away("the console was shut down")
            await runner.cleanup()

    @web.middleware
    async def _guard(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if refusal := self._access.refusal(host, origin):
            raise web.HTTPForbidden(text=refusal)
        # The page's own files say nothing of the robot, and it needs them to ask for the token.
        is_file = request.match_info.handler == self._on_file
        if not (is_file or self._access.admits(request.query.get("token", ""))):
            raise web.HTTPUnauthorized(text="the token is missing or wrong")
        return await handler(request)

    async def _on_file(self, request: web.Request) -> web.Response:
        if not (path := _FILES.get(request.match_info["name"] or "index.html")):
            raise web.HTTPNotFound
        body, kind = path.read_bytes(), _TYPES[path.suffix]
        return web.Response(body=body, content_type=kind, charset="utf-8", headers=_HEADERS)

    async def _on_access(self, _: web.Request) -> web.Response:
        """A browser does not say why a WebSocket was refused, so the page asks here."""
        if len(self._board.readers) >= MAX_PAGES:
            raise web.HTTPServiceUnavailable(text=f"{MAX_PAGES} pages are open already")
        return web.Response(status=204, headers=_HEADERS)

    async def _on_page(self, request: web.Request) -> web.WebSocketResponse:
        await self._on_access(request)
        with self._board.reader() as news:
            opened = await _open(request)
            await Page(next(self._numbers), opened, news, self._wheel, self._calls).serve()
        return opened

    async def _on_camera(self, request: web.Request) -> web.WebSocketResponse:
        """Each message asks for the next picture, so none ever waits on a slow link.

        A picture is its stamp as a big-endian double, and then a JPEG. Text says what is wrong.
        """
        if not (feed := self._feeds.get(request.match_info["name"])):
            raise web.HTTPNotFound
        if len(self._sockets) >= MAX_PAGES * len(self._feeds):
            raise web.HTTPServiceUnavailable
        opened, asked = await _open(request), asyncio.Event()
        self._sockets.add(opened)
        sender = asyncio.create_task(_send_pictures(opened, feed, asked))
        try:
            async for _ in opened:
                asked.set()
        finally:
            sender.cancel()
            self._sockets.remove(opened)
        return opened


async def _open(request: web.Request) -> web.WebSocketResponse:
    opened = web.WebSocketResponse(
        timeout=1.0, heartbeat=_PING_S, compress=False, max_msg_size=_MAX_MESSAGE_BYTES
    )
    await opened.prepare(request)
    return opened


async def _send_pictures(opened: web.WebSocketResponse, feed: Feed, asked: asyncio.Event) -> None:
    sent = 0
    with suppress(ConnectionError):
        while await asked.wait():
            asked.clear()
            await feed.wait_past(sent)
            sent, picture = feed.number, await feed.newest()
            if picture.problem:
                await opened.send_str(picture.problem)
            else:
                await opened.send_bytes(struct.pack(">d", picture.stamp_s) + picture.jpeg)
