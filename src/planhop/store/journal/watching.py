"""Waits for other processes' appends, with one query for all the runs that this process follows."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import suppress

from planhop.core.errors import StoreError

_PAUSE = 0.05
_LONGEST_WAIT = 2


class Watch:
    def __init__(self, latest: Callable[[Collection[str]], Awaitable[Mapping[str, int]]]) -> None:
        """`latest` gives the number of each run's last event."""
        self._latest = latest
        self._waiting: dict[asyncio.Event, tuple[str, int]] = {}
        self._looking: asyncio.Task[None] | None = None

    async def news(self, run_id: str, after: int) -> None:
        self._waiting[news := asyncio.Event()] = run_id, after
        self._looking = self._looking or asyncio.create_task(self._keep_looking())
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(_LONGEST_WAIT):
                    await news.wait()
        finally:
            del self._waiting[news]
            if self._looking and not self._waiting:
                self._looking.cancel()
                self._looking = None

    async def _keep_looking(self) -> None:
        while True:
            await asyncio.sleep(_PAUSE)
            with suppress(StoreError):  # each follower meets it in its own next read
                latest = await self._latest({run_id for run_id, _ in self._waiting.values()})
                for news, (run_id, after) in self._waiting.items():
                    if latest.get(run_id, -1) > after:
                        news.set()
