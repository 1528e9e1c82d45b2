"""Tells of changes that any process makes, with one query for all that this one watches of a brand."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass, field

from planhop.conversations.store import ConversationStore
from planhop.core.errors import StoreError

_POLL_SECONDS = 0.25


@dataclass
class _Watch:
    version: int
    watchers: dict[asyncio.Event, str | None] = field(default_factory=dict)
    polling: asyncio.Task[None] | None = None


class Watcher:
    def __init__(self, store: ConversationStore) -> None:
        self._store, self._stopped = store, False
        self._watches: dict[str, _Watch] = {}

    async def changes(self, brand: str, conversation: str | None = None) -> AsyncGenerator[int]:
        """The brand's version: at once, and after each change to that conversation, or to any."""
        version = await self._store.version(brand)
        watch, news = self._watches.setdefault(brand, _Watch(version)), asyncio.Event()
        watch.watchers[news] = conversation
        watch.polling = watch.polling or asyncio.create_task(self._poll(brand, watch))
        try:
            while not self._stopped:
                yield watch.version
                await news.wait()
                news.clear()
        finally:
            del watch.watchers[news]
            if not watch.watchers:
                watch.polling.cancel()
                del self._watches[brand]

    def stop(self) -> None:
        """Ends every stream."""
        self._stopped = True
        for watch in self._watches.values():
            for news in watch.watchers:
                news.set()

    async def _poll(self, brand: str, watch: _Watch) -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            with suppress(StoreError):
                changed = await self._store.changed(brand, watch.version)
                watch.version = max(changed.values(), default=watch.version)
                for news, conversation in watch.watchers.items():
                    if changed and (conversation is None or conversation in changed):
                        news.set()
