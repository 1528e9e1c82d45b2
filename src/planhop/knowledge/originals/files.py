"""The bytes of a source: an upload's from the store, and any other file's from its place.

The index says which uploads are wanted. It is another database, so an upload is kept before it is indexed,
under a hold, and each change to the index is followed by a sweep. That also clears up after a killed process.
"""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from functools import partial

from planhop.core.errors import InputError, UnreadableFileError
from planhop.core.scope import Scope, private_collection
from planhop.knowledge.digests import digest_of_file
from planhop.knowledge.index import Source
from planhop.knowledge.indexing.files import Supplied, is_path, read_bytes
from planhop.knowledge.indexing.jobs.staged import Staged
from planhop.knowledge.readers import ReadLimits
from planhop.store.database import Connection, Database, Schema, Store

_VERSION_1 = (
    """CREATE TABLE uploads (id TEXT PRIMARY KEY, brand TEXT NOT NULL, collection TEXT NOT NULL,
        key TEXT NOT NULL, digest TEXT NOT NULL, held_until REAL NOT NULL)""",
    "CREATE INDEX uploads_by_digest ON uploads (brand, digest)",
    """CREATE TABLE chunks (brand TEXT NOT NULL, digest TEXT NOT NULL, number INTEGER NOT NULL,
        bytes BLOB NOT NULL, PRIMARY KEY (brand, digest, number))""",
)
SCHEMA = Schema("originals", (_VERSION_1,))

_CHUNK_BYTES = 1_000_000
_HELD_SECONDS = 24 * 3600
_SUPPLIED = Supplied("", b"").key


class NoOriginalError(InputError):
    """Only the text that was read from the file is at hand."""


class Originals:
    def __init__(self, store: Store, index: Database) -> None:
        """`index` has the index's tables. A sweep must see every collection, whoever set it off."""
        self._database, self._index = store.database(SCHEMA), index
        self._staged = Staged(store) if store.shared else None

    @asynccontextmanager
    async def following(
        self, scope: Scope, sources: Iterable[object] = (), collection: str = ""
    ) -> AsyncIterator[None]:
        """Around a change to the index, which may add the uploads among `sources` to `collection`."""
        held = {secrets.token_hex(16): each for each in sources if isinstance(each, Supplied)}
        await self._sweep(scope)
        try:
            for id, file in held.items():
                keep = partial(_keep, id=id, brand=scope.brand, collection=collection, file=file)
                await self._database.write(keep, about=scope.brand)
            yield
        finally:
            await self._sweep(scope, [*held])

    async def erase(self, scope: Scope) -> None:
        """The user's private uploads, also those that never reached the index."""

        def erase(db: Connection) -> None:
            sql = "SELECT id FROM uploads WHERE brand = ? AND collection = ?"
            ids = [id for (id,) in db.execute(sql, [scope.brand, private_collection(scope)]).fetchall()]
            _drop(db, ids)

        if self._database.exists:
            await self._database.write(erase, about=scope.brand)
            await self._database.scrub()

    async def read(self, source: Source, scope: Scope, limits: ReadLimits) -> bytes:
        """Only ever the very bytes that were indexed."""
        if not source.digest:
            raise NoOriginalError("some of the file's records have been removed; add it again")
        if source.key.startswith(_SUPPLIED):
            data = await self._database.read(lambda db: _joined(db, scope.brand, source.digest))
            fault = "the file was not kept when it was uploaded; upload it again"
        elif is_path(source.key):
            try:
                data = await asyncio.to_thread(read_bytes, source.key, limits)
            except UnreadableFileError:
                raise NoOriginalError("the file can no longer be read in its folder; add it again") from None
            fault = "the file has changed since it was added; add it again"
        else:
            raise NoOriginalError("the file lies on another server; open it there")
        if await asyncio.to_thread(digest_of_file, data) != source.digest:
            raise NoOriginalError(fault)
        return data

    async def _sweep(self, scope: Scope, released: Sequence[str] = ()) -> None:
        """Each upload has a row of its own, so one that arrives meanwhile is not among those judged."""
        sql = "SELECT id, collection, key, digest, held_until FROM uploads WHERE brand = ? ORDER BY id"
        if not self._database.exists:
            return
        if not (rows := await self._database.read(lambda db: db.execute(sql, [scope.brand]).fetchall())):
            return
        wanted, now, ended = await self._wanted(scope), time.time(), set(released)
        arrived, unwanted = [], []
        for id, collection, key, digest, held_until in rows:
            if (collection, key, digest) in wanted:
                wanted.remove((collection, key, digest))  # one row is enough
                arrived += [(id,)] * bool(held_until)
            elif held_until < now or id in ended:
                unwanted.append(id)

        def settle(db: Connection) -> None:
            db.executemany("UPDATE uploads SET held_until = 0 WHERE id = ?", arrived)
            _drop(db, unwanted)

        if arrived or unwanted:
            await self._database.write(settle, about=scope.brand)

    async def _wanted(self, scope: Scope) -> set[tuple[str, ...]]:
        awaited = await self._staged.awaited(scope, None) if self._staged else []
        sql = "SELECT collection, key, digest FROM sources WHERE brand = ? AND key LIKE ?"
        rows = await self._index.read(lambda db: db.execute(sql, [scope.brand, f"{_SUPPLIED}%"]).fetchall())
        return {*map(tuple, rows), *((each.collection, each.key, each.digest) for each in awaited)}


def _keep(db: Connection, id: str, brand: str, collection: str, file: Supplied) -> None:
    data, digest = file.content, digest_of_file(file.content)
    if not db.execute("SELECT 1 FROM uploads WHERE brand = ? AND digest = ?", [brand, digest]).fetchone():
        for number, start in enumerate(range(0, len(data), _CHUNK_BYTES)):
            chunk = data[start : start + _CHUNK_BYTES]
            db.execute("INSERT INTO chunks VALUES (?, ?, ?, ?)", [brand, digest, number, chunk])
    row = [id, brand, collection, file.key, digest, time.time() + _HELD_SECONDS]
    db.execute("INSERT INTO uploads VALUES (?, ?, ?, ?, ?, ?)", row)


def _drop(db: Connection, ids: Iterable[str]) -> None:
    for id in ids:
        for row in db.execute("DELETE FROM uploads WHERE id = ? RETURNING brand, digest", [id]).fetchall():
            db.execute(
                """DELETE FROM chunks WHERE brand = :brand AND digest = :digest
                AND NOT EXISTS (SELECT 1 FROM uploads WHERE brand = :brand AND digest = :digest)""",
                {**row},
            )


def _joined(db: Connection, brand: str, digest: str) -> bytes:
    rows = db.execute(
        "SELECT bytes FROM chunks WHERE brand = ? AND digest = ? ORDER BY number", [brand, digest]
    )
    return b"".join(row[0] for row in rows)
