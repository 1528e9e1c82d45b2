"""Stored rows as the protocol's types."""

import json
from collections.abc import Iterable, Iterator, Sequence

from planhop.knowledge.index import IndexState, Source, StoredDocument
from planhop.knowledge.passage import Cell, Passage
from planhop.store.database import Connection, Row

_PASSAGES = """
    SELECT p.id, p.brand, public_id, text, page, location, cells, unit, d.name, title, metadata, collection
    FROM passages p JOIN documents d ON d.id = p.document JOIN sources s ON s.id = d.source"""
_MOST_MARKS = 500


def state(db: Connection, brand: str) -> IndexState:
    row = db.execute(
        """SELECT version, CASE WHEN EXISTS (SELECT 1 FROM passages WHERE brand = :brand) THEN embedder END
        FROM brands WHERE brand = :brand""",
        {"brand": brand},
    ).fetchone()
    return IndexState(*row) if row else IndexState()


def passages(db: Connection, ids: Sequence[int]) -> list[Passage]:
    """In the order of `ids`."""
    rows = {row["id"]: row for row in _among(db, f"{_PASSAGES} WHERE p.id IN ({{}})", ids)}
    return [_passage(rows[each]) for each in ids]


def by_public_ids(db: Connection, brand: str, ids: Sequence[str]) -> list[Passage]:
    # The brand is compared here, or SQLite would walk all of its passages.
    rows = _among(db, f"{_PASSAGES} WHERE p.public_id IN ({{}})", ids)
    return [_passage(row) for row in rows if row["brand"] == brand]


def openings(db: Connection, titled: Iterable[tuple[str, int]], k: int) -> dict[str, list[Passage]]:
    """From pairs of a title's key and a passage's id, the first `k` passages for each key."""
    ids: dict[str, list[int]] = {}
    for key, passage in titled:
        ids.setdefault(key, []).append(passage)
    return {key: passages(db, found[:k]) for key, found in ids.items()}


def _among(db: Connection, sql: str, values: Sequence[object], *before: object) -> Iterator[Row]:
    """`sql` has a `{}` for the list, which is given a part at a time."""
    for start in range(0, len(values), _MOST_MARKS):
        part = values[start : start + _MOST_MARKS]
        yield from db.execute(sql.format(", ".join("?" * len(part))), [*before, *part]).fetchall()


def _passage(row: Row) -> Passage:
    return Passage(
        id=row["public_id"],
        document=row["name"],
        text=row["text"],
        title=row["title"],
        page=row["page"],
        location=row["location"],
        collection=row["collection"],
        metadata=json.loads(row["metadata"]),
        cells=tuple(Cell(column=name, span=(start, end)) for name, start, end in json.loads(row["cells"])),
        unit=row["unit"],
    )


def passages_of(db: Connection, brand: str, document: str) -> list[Passage]:
    rows = db.execute(f"{_PASSAGES} WHERE d.brand = ? AND d.name = ? ORDER BY p.id", [brand, document])
    return [*map(_passage, rows)]


def sources(db: Connection, brand: str, collection: str | None) -> list[Source]:
    rows = db.execute(
        """SELECT collection, key, name, root, digest, recipe, given, fields FROM sources
        WHERE brand = ? AND collection = coalesce(?, collection) ORDER BY collection, key""",
        [brand, collection],
    )
    return [
        Source(**{**row, "given": json.loads(row["given"]), "fields": json.loads(row["fields"])})
        for row in rows
    ]


def documents(db: Connection, brand: str, collection: str | None) -> list[StoredDocument]:
    rows = db.execute(
        """SELECT d.name, d.title, s.collection, d.metadata,
            (SELECT count(*) FROM passages WHERE document = d.id) AS passages
        FROM sources s JOIN documents d ON d.source = s.id
        WHERE s.brand = ? AND s.collection = coalesce(?, s.collection) ORDER BY s.collection, d.name""",
        [brand, collection],
    )
    return [StoredDocument(**{**row, "metadata": json.loads(row["metadata"])}) for row in rows]


def missing_vectors(db: Connection, brand: str, embedder: str, digests: Sequence[bytes]) -> set[bytes]:
    kept = "SELECT digest FROM vectors WHERE brand = ? AND embedder = ? AND digest IN ({})"
    return set(digests) - {digest for (digest,) in _among(db, kept, digests, brand, embedder)}


def unembedded(db: Connection, brand: str, embedder: str, limit: int) -> tuple[dict[bytes, str], int]:
    lacking = """FROM passages p WHERE brand = :brand AND digest IS NOT NULL AND NOT EXISTS
        (SELECT 1 FROM vectors WHERE brand = :brand AND embedder = :embedder AND digest = p.digest)"""
    values = {"brand": brand, "embedder": embedder, "limit": limit}
    texts = dict(
        db.execute(
            f"SELECT digest, min(context || text) {lacking} GROUP BY digest LIMIT :limit", values
        ).fetchall()
    )
    return texts, db.execute(f"SELECT count(DISTINCT digest) {lacking}", values).fetchone()[0]
