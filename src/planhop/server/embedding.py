"""Gives vectors, in the background, to the passages that are so far found by keywords only."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NoReturn

from planhop.app.components import Components
from planhop.core.record import Record
from planhop.core.scope import Scope
from planhop.server.problems import as_problem, logger

_LOOK_SECONDS = 15.0
_GIVE_WAY_SECONDS = 15.0
"""How long a batch waits for the server to fall idle. One that never does still gets there in the end."""


class Embedding(Record):
    waiting: int
    """How many passages have no vector yet."""
    error: str = ""
    """Why this process's last try to embed them failed. It tries again by itself."""


class Backlog:
    """The store says what is left, so any replica takes up what any process has left undone."""

    def __init__(self, components: Components, brands: Iterable[str], is_busy: Callable[[], bool]) -> None:
        self._knowledge, self._workers, self._is_busy = components.knowledge, components.indexers, is_busy
        self._seen: dict[str, int | None] = dict.fromkeys(brands)
        """How many passages of each brand waited at the last look. `None` to begin whatever the number."""
        self._errors: dict[str, str] = {}
        self._woken = asyncio.Event()

    def wake(self, scope: Scope) -> None:
        self._seen[scope.brand] = None
        self._woken.set()

    async def of(self, scope: Scope) -> Embedding:
        waiting = await self._knowledge.unembedded(scope)
        return Embedding(waiting=waiting, error=self._errors.get(scope.brand, "") if waiting else "")

    async def keep_embedding(self) -> NoReturn:
        while True:
            self._woken.clear()
            for brand in [*self._seen]:
                try:
                    await self._look(brand)
                except Exception as error:
                    message = as_problem(error).message
                    if self._errors.get(brand) != message:
                        logger.warning("passages wait for their vectors: %s", message)
                    self._errors[brand] = message
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), _LOOK_SECONDS)

    async def _look(self, brand: str) -> None:
        """A number that falls is another process's work."""
        scope, before = Scope(brand=brand), self._seen[brand]
        waiting = self._seen[brand] = await self._knowledge.unembedded(scope)
        if waiting and before in (None, waiting):
            await self._knowledge.finish(scope, workers=self._workers, before_batch=self._give_way)
            self._errors.pop(brand, None)

    async def _give_way(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_GIVE_WAY_SECONDS):
                while self._is_busy():
                    await asyncio.sleep(0.1)
