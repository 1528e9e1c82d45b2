"""Files that wait for a worker.

A file is settled once, and its bytes go then: by the transaction that stores it, or by a later `add` or
`remove` of the same source, whichever comes first. So nothing can put back an old or removed version.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict

from planhop.core.errors import ConflictError
from planhop.core.record import Record
from planhop.core.scope import Scope
from planhop.knowledge.index import Source
from planhop.knowledge.indexing.entries import Change
from planhop.knowledge.indexing.jobs.schema import SCHEMA
from planhop.store.database import Connection, Store

_PART_BYTES = 8_000_000
# With the schema's name, as it also runs in the index's transactions. All lock in one order.
_SETTLE = """
    WITH settled AS (
        UPDATE planhop_indexing.files SET outcome = ? WHERE id IN (
            SELECT id FROM planhop_indexing.files WHERE outcome IS NULL AND {} ORDER BY id FOR UPDATE
        ) RETURNING id
    ), emptied AS (DELETE FROM planhop_indexing.contents WHERE file IN (SELECT id FROM settled))
    SELECT count(*) FROM settled"""


class Outcome(Record):
    warnings: tuple[str, ...] = ()
    unreadable: str = ""
    """The reason."""
    outdated: bool = False
    """It is a file on the disk that has changed, so it has lost its text. Any other source has kept it."""
    overtaken: bool = False


class Staged:
    """What every `add` and `remove` must heed, also one that has no workers."""

    def __init__(self, store: Store) -> None:
        self._database = store.database(SCHEMA)

    async def awaited(self, scope: Scope, collection: str | None) -> list[Source]:
        """Ask before reading the index, so that a file that is stored meanwhile is in one of the two."""
        sql = """SELECT source FROM files
            WHERE outcome IS NULL AND brand = ? AND collection = coalesce(?, collection)"""
        rows = await self._database.read(lambda db: db.execute(sql, [scope.brand, collection]).fetchall())
        return [_source(row[0]) for row in rows]

    async def call_off(self, sources: Sequence[Source], scope: Scope) -> None:
        """On return, each has been stored already or never will be."""
        if sources:
            await self._database.write(lambda db: _overtake(db, scope.brand, sources), about=scope.brand)


def stage(db: Connection, brand: str, job: str, piece: int, changes: Sequence[Change]) -> None:
    _overtake(db, brand, [change.source for change in changes])
    for source, data, file_name in changes:
        [(file,)] = db.execute(
            """INSERT INTO files (brand, job, piece, collection, key, source, file_name)
            VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id""",
            [brand, job, piece, source.collection, source.key, json.dumps(asdict(source)), file_name],
        )
        for start in range(0, len(data), _PART_BYTES):
            part = data[start : start + _PART_BYTES]
            db.execute("INSERT INTO contents VALUES (?, ?, ?, ?)", [brand, file, start, part])


def sources_in(db: Connection, piece: int) -> dict[int, Source]:
    sql = "SELECT id, source FROM files WHERE piece = ? AND outcome IS NULL"
    return {file: _source(source) for file, source in db.execute(sql, [piece])}


def awaited_in(db: Connection, piece: int) -> dict[int, Change]:
    def content(file: int) -> bytes:
        parts = db.execute("SELECT bytes FROM contents WHERE file = ? ORDER BY start", [file])
        return b"".join(row[0] for row in parts)

    sql = "SELECT id, source, file_name FROM files WHERE piece = ? AND outcome IS NULL ORDER BY id"
    rows = db.execute(sql, [piece]).fetchall()
    return {file: Change(_source(source), content(file), name) for file, source, name in rows}


def settle(db: Connection, file: int, outcome: Outcome) -> None:
    if not db.execute(_SETTLE.format("id = ?"), [outcome.model_dump_json(), file]).fetchone()[0]:
        raise ConflictError("one of its files was stored, replaced or removed meanwhile")


def tally(db: Connection, job: str) -> tuple[int, str]:
    """How many of its files are awaited, and the name of the first."""
    sql = "SELECT count(*) OVER (), source FROM files WHERE job = ? AND outcome IS NULL ORDER BY id LIMIT 1"
    row = db.execute(sql, [job]).fetchone()
    return (row[0], _source(row[1]).name) if row else (0, "")


def outcomes(db: Connection, job: str) -> list[tuple[Source, Outcome]]:
    rows = db.execute("SELECT source, outcome FROM files WHERE job = ? AND outcome IS NOT NULL", [job])
    return [(_source(source), Outcome.model_validate_json(outcome)) for source, outcome in rows]


def _overtake(db: Connection, brand: str, sources: Sequence[Source]) -> None:
    among = "brand = ? AND (collection, key) IN (SELECT * FROM unnest(?::text[], ?::text[]))"
    places = [source.collection for source in sources], [source.key for source in sources]
    db.execute(_SETTLE.format(among), [Outcome(overtaken=True).model_dump_json(), brand, *places])


def _source(stored: str) -> Source:
    return Source(**json.loads(stored))
