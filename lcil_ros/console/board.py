"""The latest news under each heading. A slow page misses news, and so never makes a queue."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class Reader:
    def __init__(self, unread: dict[str, Any]) -> None:
        self._unread, self._has_news = unread, asyncio.Event()
        self._has_news.set()

    def post(self, heading: str, news: Any) -> None:
        self._unread[heading] = news
        self._has_news.set()

    async def read(self) -> dict[str, Any]:
        await self._has_news.wait()
        self._has_news.clear()
        unread, self._unread = self._unread, {}
        return unread


class Board:
    """For the event loop's thread alone."""

    def __init__(self) -> None:
        self.latest: dict[str, Any] = {}
        self.readers: set[Reader] = set()

    def post(self, heading: str, news: Any) -> None:
        if heading not in self.latest or news != self.latest[heading]:
            self.latest[heading] = news
            for reader in self.readers:
                reader.post(heading, news)

    @contextmanager
    def reader(self) -> Iterator[Reader]:
        self.readers.add(reader := Reader(dict(self.latest)))
        try:
            yield reader
        finally:
            self.readers.remove(reader)
