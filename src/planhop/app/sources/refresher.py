"""Refreshes each source when it is due. Every replica runs one, and a lease decides which does the work."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Literal

from planhop.app.components import Components
from planhop.app.sources import records
from planhop.app.sources.kinds import Kind, Source, sources_of
from planhop.app.sources.records import Changes, Lease, Outcome, SourceRecords, is_due
from planhop.app.teams import Teams
from planhop.core.errors import PlanhopError, StoreError
from planhop.core.record import Record
from planhop.core.scope import Scope
from planhop.core.text import printable
from planhop.http.secrets import masked
from planhop.store.database import Row

TICK_SECONDS = 5.0
LONGEST_SECONDS = 3600.0
"""A source that hangs is given up. What a long one has stored by then stays, and its next try goes on."""

_LONGEST_LINE = 500
_logger = logging.getLogger("planhop")

State = Literal["waiting", "refreshing", "current", "partial", "failed"]


class SourceStanding(Record):
    """Times are in seconds since 1970."""

    id: str
    kind: Kind
    name: str
    places: tuple[str, ...]
    """Its paths and URLs, without passwords and queries."""
    collection: str
    minutes: float
    """Between refreshes. 0 is only on request."""
    state: State = "waiting"
    """`partial` is a refresh that could not read everything."""
    tried: float | None = None
    succeeded: float | None = None
    due: float | None = None
    changed: float | None = None
    """When a refresh last changed anything."""
    changes: Changes = Changes()
    """What that one changed."""
    failure: str = ""
    failures: int = 0
    """In a row."""


class Refresher:
    def __init__(
        self,
        components: Components,
        teams: Teams,
        brands: Iterable[str],
        on_refreshed: Callable[[Scope], None] = lambda _: None,
    ) -> None:
        """A refresh stores documents' text, and leaves their vectors to `on_refreshed`."""
        self._on_refreshed = on_refreshed
        self._records, self._access = SourceRecords(components.store), components.access
        self._sources = {
            brand: {each.entry.id: each for each in sources_of(brand, components, teams)} for brand in brands
        }
        self._woken = asyncio.Event()
        self._under_way: dict[records.Entry, asyncio.Task[None]] = {}

    def has_sources(self, brand: str) -> bool:
        return bool(self._sources.get(brand))

    async def standings(self, scope: Scope) -> list[SourceStanding]:
        """They name files, so a collection's sources are shown only to its readers."""
        if not self.has_sources(scope.brand):
            return []
        rows, now = await self._records.of_brand(scope.brand)
        return [
            _standing(source, rows.get(id), now)
            for id, source in self._sources[scope.brand].items()
            if not source.collection or self._access.allows(scope, source.collection)
        ]

    async def request(self, brand: str, id: str) -> bool:
        """False if there is no such source. One that is being refreshed is refreshed again afterwards."""
        if source := self._sources.get(brand, {}).get(id):
            await self._records.request(source.entry)
            self._woken.set()
        return bool(source)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        ticking = asyncio.create_task(self._keep_ticking())
        try:
            yield
        finally:
            tasks = [ticking, *self._under_way.values()]
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def _keep_ticking(self) -> None:
        while True:
            self._woken.clear()
            try:
                for brand in filter(self.has_sources, self._sources):
                    await self._start_due(brand)
            except PlanhopError as error:
                _logger.warning("sources can't be refreshed for now: %s", error)
            with suppress(TimeoutError):
                async with asyncio.timeout(TICK_SECONDS):
                    await self._woken.wait()

    async def _start_due(self, brand: str) -> None:
        rows, now = await self._records.of_brand(brand)
        for id, source in self._sources[brand].items():
            entry = source.entry
            is_free = entry not in self._under_way and is_due(entry, rows.get(id), now)
            if is_free and (lease := await self._records.take(entry)):
                self._under_way[entry] = asyncio.create_task(self._hold(source, lease))

    async def _hold(self, source: Source, lease: Lease) -> None:
        work = asyncio.create_task(_attempt(source, lease))
        try:
            while not (await asyncio.wait([work], timeout=records.LEASE_SECONDS / 3))[0]:
                with suppress(StoreError):  # a lease that has lapsed is still good until another takes it
                    if not await self._records.hold(lease, records.LEASE_SECONDS):
                        return
            self._on_refreshed(Scope(brand=lease.entry.brand))
            with suppress(StoreError):  # the lease lapses, and it is done again
                await self._records.finish(lease, work.result())
        finally:
            if work.cancel():
                await asyncio.wait([work])
                with suppress(StoreError):
                    await self._records.hold(lease, 0)
            del self._under_way[source.entry]
            self._woken.set()


async def _attempt(source: Source, lease: Lease) -> Outcome:
    try:
        async with asyncio.timeout(LONGEST_SECONDS):
            outcome = await source.refresh(lease.requested)
    except PlanhopError as error:
        outcome = Outcome(failure=str(error), succeeded=False)
    except TimeoutError:
        outcome = Outcome(failure="it took too long, and was stopped; the next try goes on", succeeded=False)
    except Exception as error:  # whatever it is, the other sources and later tries go on
        outcome = Outcome(failure=f"{type(error).__name__}: {error}", succeeded=False)
    lines = masked(outcome.failure, source.places).splitlines()
    failure = "\n".join(printable(line[:_LONGEST_LINE]) for line in lines[:5])
    if failure:
        _logger.warning("the source %s could not be refreshed in full: %s", source.name, failure)
    return outcome._replace(failure=failure)


def _standing(source: Source, row: Row | None, now: float) -> SourceStanding:
    entry = source.entry
    unread = SourceStanding(
        id=entry.id,
        kind=source.kind,
        name=printable(source.name),
        places=tuple(printable(masked(place)) for place in source.places),
        collection=source.collection,
        minutes=entry.seconds / 60,
    )
    if row is None:
        return unread
    facts = {name: row[name] for name in ("tried", "succeeded", "changed", "failure", "failures")}
    facts["due"] = row["due"] if entry.seconds and row["settings"] == entry.settings else None
    facts["changes"] = Changes.model_validate_json(row["changes"])
    return unread.model_copy(update=facts | {"state": _state(row, now)})


def _state(row: Row, now: float) -> State:
    if row["requested"] or row["held_until"] > now:
        return "refreshing"
    if row["failure"]:
        return "partial" if row["succeeded"] == row["tried"] else "failed"
    return "current" if row["tried"] else "waiting"
