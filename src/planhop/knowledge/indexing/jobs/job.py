"""One call of `add`, `finish` or `rebuild`, as its caller sees it."""

import asyncio
import logging
import secrets
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from planhop.core.errors import InputError, ModelError, PlanhopError, SettingsError, StoreError
from planhop.core.scope import Scope
from planhop.knowledge.index import Source
from planhop.knowledge.indexing.entries import Change
from planhop.knowledge.indexing.jobs import staged, work_queue
from planhop.knowledge.indexing.jobs.schema import SCHEMA
from planhop.knowledge.report import OnProgress, Progress
from planhop.knowledge.settings import KnowledgeSettings
from planhop.store.database import Connection, Store

_POLL_SECONDS = 0.25
LONELY_SECONDS = 5
NO_WORKER = "waits for a worker; start `planhop worker` with the same settings"
_READING = {"chunk_characters", "embedded_rows", "limits"}
"""The settings by which files are read. They are the caller's, as its sources record them."""
_ERRORS = {error.__name__: error for error in (InputError, SettingsError, ModelError)}

_logger = logging.getLogger("planhop")


class JobQueue(Protocol):
    async def put_job(self, job_id: str) -> None: ...

    async def workers(self) -> int: ...


@dataclass(frozen=True)
class Workers:
    store: Store
    queue: JobQueue


class Standing(NamedTuple):
    pieces: int
    """Those that are not done."""
    embedded: int
    passages: int
    files: int
    """Those that are awaited."""
    name: str
    """Of the first of them."""


class Job:
    """It starts with the first thing that is handed over, so a call with nothing to do needs no worker."""

    def __init__(
        self,
        workers: Workers,
        embedder: str,
        settings: KnowledgeSettings,
        scope: Scope,
        on_progress: OnProgress | None,
    ) -> None:
        self._database, self._queue = workers.store.database(SCHEMA), workers.queue
        self._id, self._brand, self._on_progress = secrets.token_hex(8), scope.brand, on_progress
        self._row = [self._id, scope.brand, embedder, settings.model_dump_json(include=_READING)]
        self._started = False
        self._standing = Standing(0, 0, 0, 0, "")
        self._looked_at = self._moved_at = time.monotonic()
        self._lonely = False

    async def hand_over(self, changes: Sequence[Change]) -> None:
        """These are indexed whatever becomes of the caller."""

        def stage(db: Connection) -> None:
            self._check_in(db)
            piece = work_queue.add_piece(db, self._id, "files")
            staged.stage(db, self._brand, self._id, piece, changes)

        if changes:
            await self._start()
            await self._database.write(stage, about=self._brand)
            self._standing = self._standing._replace(files=self._standing.files + len(changes))

    async def tell(self, read: int, total: int, name: str = "") -> None:
        """Tells the progress, given how many files the caller has been through."""
        if self._started and time.monotonic() > self._looked_at + _POLL_SECONDS:
            await self._look()
        standing = self._standing
        name = f"({NO_WORKER})" if self._lonely else name or standing.name
        if self._on_progress and standing.passages:
            done = standing.embedded
            self._on_progress(Progress(stage="passages", done=done, total=standing.passages, name=name))
        if self._on_progress and (total or self._lonely):
            self._on_progress(Progress(stage="files", done=read - standing.files, total=total, name=name))

    async def outcomes(self, total: int) -> list[tuple[Source, staged.Outcome]]:
        """Waits for all that was handed over. `total` also counts the files that were not."""
        if not self._started:
            await self.tell(total, total)
            return []
        async with self._finished(total):
            return await self._database.read(lambda db: staged.outcomes(db, self._id))

    async def embed(self, kind: work_queue.Kind) -> int:
        await self._start()
        await self._database.write(lambda db: work_queue.add_piece(db, self._id, kind), about=self._id)
        async with self._finished(0):
            return self._standing.embedded

    async def _start(self) -> None:
        """The queue has the job before the store has any bytes, so that none can be left behind."""
        if self._started:
            return
        sql = "INSERT INTO jobs (id, brand, embedder, settings) VALUES (?, ?, ?, ?)"
        await self._database.write(lambda db: db.execute(sql, self._row), about=self._id)
        try:
            await self._queue.put_job(self._id)
        except StoreError:
            await self._forget()
            raise
        self._started, self._moved_at = True, time.monotonic()

    @asynccontextmanager
    async def _finished(self, total: int) -> AsyncIterator[None]:
        while True:
            before = self._standing, self._lonely
            await self._look()
            if before != (self._standing, self._lonely):
                await self.tell(total, total)
            if not self._standing.pieces:
                break
            await asyncio.sleep(_POLL_SECONDS)
        yield
        await self._forget()

    async def _look(self) -> None:
        def look(db: Connection) -> Standing:
            self._check_in(db)
            return Standing(*work_queue.tally(db, self._id), *staged.tally(db, self._id))

        standing = await self._database.write(look, about=self._id)
        now = self._looked_at = time.monotonic()
        if standing != self._standing:
            self._standing, self._moved_at, self._lonely = standing, now, False
        elif not self._lonely and now > self._moved_at + LONELY_SECONDS:
            self._moved_at = now
            with suppress(StoreError):
                self._lonely = not await self._queue.workers()
            if self._lonely:
                _logger.warning("indexing %s", NO_WORKER)

    def _check_in(self, db: Connection) -> None:
        """Keeps the job open, and raises what made it fail."""
        sql = "UPDATE jobs SET heard_at = now() WHERE id = ? RETURNING error_kind, error"
        if not (row := db.execute(sql, [self._id]).fetchone()):
            raise StoreError("the workers finished what they had while this process was away; run it again")
        if row["error"]:
            raise _ERRORS.get(row["error_kind"], PlanhopError)(row["error"])

    async def _forget(self) -> None:
        sql = "DELETE FROM jobs WHERE id = ?"
        with suppress(StoreError):  # a worker does it in the end
            await self._database.write(lambda db: db.execute(sql, [self._id]), about=self._id)
