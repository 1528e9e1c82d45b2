"""A worker's side of a job. Any step may be taken twice, even at once, and no harm is done."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from planhop.core.errors import ModelError, SettingsError, UnreadableFileError, UnwantedFileError
from planhop.core.scope import Scope
from planhop.knowledge.index import Entry, Index
from planhop.knowledge.indexing.embedding import PAGE, embed_and_keep
from planhop.knowledge.indexing.entries import Change, make_entry, reason_in
from planhop.knowledge.indexing.files import is_file
from planhop.knowledge.indexing.jobs import staged, work_queue
from planhop.knowledge.indexing.jobs.schema import SCHEMA
from planhop.knowledge.indexing.jobs.staged import Outcome
from planhop.knowledge.indexing.jobs.work_queue import Piece
from planhop.models.encoders import Embedder
from planhop.store.database import Connection, Store

T = TypeVar("T")

MOST_DEATHS = 2
"""After so many a piece is done alone, and after so many more it is given up."""

_DEADLY = "workers died again and again while they indexed it; split the file, or give them more memory"


class Indexer:
    def __init__(self, store: Store, index: Index, embedder: Embedder) -> None:
        self._database, self._index, self._embedder = store.database(SCHEMA), index, embedder

    async def ready(self, job: str) -> list[int] | None:
        """The pieces to do next. There are none while its caller may bring more, and `None` at its end."""
        found, brand = await self._database.read(
            lambda db: (work_queue.ready(db, job), work_queue.brand_of(db, job))
        )
        if brand is None:
            return None
        if not found and await self._write(job, lambda db: work_queue.embed_if_abandoned(db, job)):
            return await self.ready(job)
        if not found and await self._write(job, lambda db: work_queue.end_if_abandoned(db, job)):
            await self._index.tidy(Scope(brand=brand))
            return None
        return found

    async def do(self, number: int) -> None:
        """Takes a piece as far as it can go now."""
        if not (piece := await self._write(number, lambda db: work_queue.begin(db, number))):
            return
        if piece.embedder != self._embedder.name:
            raise SettingsError(
                f"a worker has the embedder {self._embedder.name}, not {piece.embedder}; "
                "restart the workers with the same settings"
            )
        if piece.deaths >= MOST_DEATHS and not piece.alone:
            await self._write(number, lambda db: work_queue.set_apart(db, piece))
        elif piece.deaths >= MOST_DEATHS:
            await self._give_up(piece)
        elif piece.kind == "files":
            await self._index_files(piece)
        elif piece.kind == "texts":
            await self._embed_share(piece)
        else:
            await self._spread_lacking(piece)

    async def survived(self, number: int) -> None:
        """For a try that was cut short by something other than its worker's death."""
        await self._write(number, lambda db: work_queue.survived(db, number))

    async def fail(self, job: str, error: Exception) -> None:
        await self._write(job, lambda db: work_queue.fail(db, job, error))

    async def _index_files(self, piece: Piece) -> None:
        files = await self._database.read(lambda db: staged.awaited_in(db, piece.id))
        entries = [await asyncio.to_thread(_entry, file, change, piece) for file, change in files.items()]
        await self._store(piece, entries)

    async def _spread_lacking(self, piece: Piece) -> None:
        texts, lacking = await self._index.unembedded(piece.embedder, piece.scope, PAGE)
        if texts:
            shares = await asyncio.to_thread(work_queue.shares_of, texts)
            await self._write(piece.id, lambda db: work_queue.spread(db, piece, shares, lacking - len(texts)))
        elif piece.kind == "vectors" or await self._index.switch_embedder(piece.embedder, piece.scope):
            await self._finish(piece)

    async def _embed_share(self, piece: Piece) -> None:
        async for done in embed_and_keep(piece.texts, self._index, self._embedder, piece.scope):
            remaining = len(piece.texts) - done
            await self._write(piece.id, partial(work_queue.advance, piece=piece.id, remaining=remaining))
        await self._finish(piece)

    async def _give_up(self, piece: Piece) -> None:
        if piece.kind != "files":
            error = ModelError("workers died again and again while they embedded; give them more memory")
            await self.fail(piece.job, error)
            return
        files = await self._database.read(lambda db: staged.sources_in(db, piece.id))
        outcome = Outcome(unreadable=_DEADLY)
        await self._store(
            piece, [_fenced(Entry(source, ()), file, outcome) for file, source in files.items()]
        )

    async def _store(self, piece: Piece, entries: Sequence[tuple[Entry, Outcome]]) -> None:
        changes = []
        for entry, outcome in entries:
            if entry.documents or outcome.outdated:
                changes.append(entry)
            elif entry.fence:  # what can't be read keeps its last good copy
                await self._write(piece.id, entry.fence)
        if changes:
            await self._index.put(changes, piece.embedder, piece.scope)
        await self._finish(piece)

    async def _finish(self, piece: Piece) -> None:
        await self._write(piece.id, lambda db: work_queue.finish(db, piece.id))

    async def _write(self, about: str | int, work: Callable[[Connection], T]) -> T:
        return await self._database.write(work, about=str(about))


def _entry(file: int, change: Change, piece: Piece) -> tuple[Entry, Outcome]:
    try:
        entry, warnings = make_entry(change, piece.settings, piece.scope)
    except UnreadableFileError as error:
        outdated = isinstance(error, UnwantedFileError) and is_file(change.source.key)
        outcome = Outcome(unreadable=reason_in(error, change.file_name), outdated=outdated)
        return _fenced(Entry(change.source, ()), file, outcome)
    return _fenced(entry, file, Outcome(warnings=tuple(warnings)))


def _fenced(entry: Entry, file: int, outcome: Outcome) -> tuple[Entry, Outcome]:
    return replace(entry, fence=lambda db: staged.settle(db, file, outcome)), outcome
