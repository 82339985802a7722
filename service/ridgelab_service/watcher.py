"""Lets any number of requests wait for jobs and batches at the cost of one query."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from fastapi.concurrency import run_in_threadpool

from ridgelab_store import jobs
from ridgelab_store.database import OUTAGES, Database

# Workers announce what they finish. The poll is for announcements that got lost.
_POLL_SECONDS = 0.5


class Watcher:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.closed = False
        self._events: dict[str, set[asyncio.Event]] = {}
        self._loop: asyncio.AbstractEventLoop | None = None

    @contextmanager
    def watch(self, name: str) -> Iterator[asyncio.Event]:
        """An event that is set when this job or batch may be final. Watch first and read second, or miss it."""
        event = asyncio.Event()
        self._events.setdefault(name, set()).add(event)
        try:
            yield event
        finally:
            self._events[name].remove(event)
            if not self._events[name]:
                del self._events[name]

    async def pause(self, event: asyncio.Event, seconds: float) -> None:
        if not self.closed:
            with suppress(TimeoutError):
                await asyncio.wait_for(event.wait(), seconds)
            event.clear()

    def announce(self, names: Iterable[str]) -> None:
        """From any thread."""
        if self._loop and not self.closed:
            self._loop.call_soon_threadsafe(self._wake, names)

    def close(self) -> None:
        """Let every waiting request answer with what it has, so that the server can stop."""
        self.closed = True
        self._wake(self._events)

    async def poll(self) -> None:
        self._loop = asyncio.get_running_loop()
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            if names := set(self._events):
                with suppress(*OUTAGES):
                    self._wake(names - await run_in_threadpool(self._unfinished, names))

    def _unfinished(self, names: set[str]) -> set[str]:
        with self.database.read() as connection:
            return jobs.unfinished(connection, names)

    def _wake(self, names: Iterable[str]) -> None:
        for name in names:
            for event in self._events.get(name, ()):
                event.set()
