"""Stored rows as the protocol's types. A listing builds only the page that it shows."""

import json
from collections.abc import Iterable, Iterator, Sequence

from planhop.knowledge.embedded_text import embedded_text
from planhop.knowledge.index import IndexState, Page, Source, StoredDocument, StoredFile
from planhop.knowledge.passage import Cell, Passage
from planhop.store.database import Connection, Row

_PASSAGES = """
    SELECT p.id, p.brand, public_id, text, page, location, cells, unit, d.name, title, metadata, collection
    FROM passages p JOIN documents d ON d.id = p.document JOIN sources s ON s.id = d.source"""
_TO_EMBED = "digest, context, text, cells, page"
_MOST_MARKS = 500

_DOCUMENTS = "sources s JOIN documents d ON d.source = s.id"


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
    sql = """SELECT DISTINCT digest FROM passages p WHERE brand = ? AND NOT EXISTS
        (SELECT 1 FROM vectors WHERE brand = p.brand AND embedder = ? AND digest = p.digest)
        AND digest IN ({})"""
    return {digest for (digest,) in _among(db, sql, digests, brand, embedder)}


def unembedded(
    db: Connection, brand: str, embedder: str, limit: int, collection: str | None = None
) -> tuple[dict[bytes, str], int]:
    lacking = """FROM passages p WHERE brand = :brand AND digest IS NOT NULL AND NOT EXISTS
        (SELECT 1 FROM vectors WHERE brand = :brand AND embedder = :embedder AND digest = p.digest)"""
    if collection is not None:
        lacking += f" AND document IN (SELECT d.id FROM {_DOCUMENTS} WHERE s.collection = :collection)"
    values = {"brand": brand, "embedder": embedder, "limit": limit, "collection": collection}
    count = db.execute(f"SELECT count(DISTINCT digest) {lacking}", values).fetchone()[0]
    sql = f"SELECT {_TO_EMBED} {lacking} ORDER BY id LIMIT :limit"
    return _texts(db.execute(sql, values).fetchall()) if count and limit else {}, count


def unembedded_among(db: Connection, brand: str, embedder: str, ids: Sequence[str]) -> dict[bytes, str]:
    sql = f"""SELECT brand, {_TO_EMBED} FROM passages p WHERE digest IS NOT NULL AND NOT EXISTS
        (SELECT 1 FROM vectors WHERE brand = p.brand AND embedder = ? AND digest = p.digest)
        AND public_id IN ({{}})"""
    return _texts(row for row in _among(db, sql, ids, embedder) if row["brand"] == brand)


def _texts(rows: Iterable[Row]) -> dict[bytes, str]:
    return {
        row["digest"]: embedded_text(row["context"], row["text"], json.loads(row["cells"]), row["page"])
        for row in rows
    }


def collections(db: Connection, brand: str) -> list[str]:
    return sorted(
        row[0] for row in db.execute("SELECT DISTINCT collection FROM sources WHERE brand = ?", [brand])
    )


def page_of_files(
    db: Connection, brand: str, among: Sequence[str], offset: int, limit: int
) -> Page[StoredFile]:
    chosen = f"FROM sources s WHERE s.brand = ? AND {_one_of('s.collection', among)}"
    rows = db.execute(
        f"""SELECT f.name, f.collection,
            (SELECT CASE count(*) WHEN 1 THEN min(title) ELSE '' END FROM documents WHERE source = f.id)
                AS title,
            (SELECT count(*) FROM documents WHERE source = f.id) AS documents,
            (SELECT count(*) FROM documents d JOIN passages p ON p.document = d.id WHERE d.source = f.id)
                AS passages
        FROM (SELECT s.id, s.name, s.collection {chosen} ORDER BY s.collection, s.name LIMIT ? OFFSET ?) f
        ORDER BY f.collection, f.name""",
        [brand, *among, limit, offset],
    ).fetchall()
    return Page(_count(db, chosen, [brand, *among]), offset, [StoredFile(**row) for row in rows])


def page_of_documents(
    db: Connection, brand: str, among: Sequence[str], offset: int, limit: int
) -> Page[StoredDocument]:
    chosen = f"FROM {_DOCUMENTS} WHERE s.brand = ? AND {_one_of('s.collection', among)}"
    rows = db.execute(
        f"""SELECT d.name, d.title, page.collection, d.metadata,
            (SELECT count(*) FROM passages WHERE document = d.id) AS passages
        FROM (SELECT d.id, s.collection {chosen} ORDER BY s.collection, d.name, d.id LIMIT ? OFFSET ?) page
        JOIN documents d ON d.id = page.id ORDER BY page.collection, d.name, d.id""",
        [brand, *among, limit, offset],
    ).fetchall()
    found = [StoredDocument(**{**row, "metadata": json.loads(row["metadata"])}) for row in rows]
    return Page(_count(db, chosen, [brand, *among]), offset, found)


def page_of_passages(
    db: Connection, brand: str, document: str, among: Sequence[str], at: int | str, limit: int
) -> Page[Passage]:
    sql = (
        f"SELECT s.name, d.id, s.collection FROM {_DOCUMENTS} WHERE d.brand = ? AND d.name = ? ORDER BY d.id"
    )
    named = [(name, number) for name, number, place in db.execute(sql, [brand, document]) if place in among]
    sql = "SELECT document, id FROM passages WHERE public_id = ?"
    marked = dict(db.execute(sql, [at]).fetchall()) if isinstance(at, str) else {}
    # A file that is in several collections is read once, from the one that has the marked passage.
    numbers = [*dict(sorted(named, key=lambda pair: pair[1] in marked)).values()]
    chosen = f"FROM passages WHERE {_one_of('document', numbers)}"
    offset = at if isinstance(at, int) else 0
    if middle := next((marked[number] for number in numbers if number in marked), None):
        offset = max(0, _count(db, f"{chosen} AND id < ?", [*numbers, middle]) - limit // 2)
    rows = db.execute(
        f"SELECT id {chosen} ORDER BY id LIMIT ? OFFSET ?", [*numbers, limit, offset]
    ).fetchall()
    return Page(_count(db, chosen, numbers), offset, passages(db, [row[0] for row in rows]))


def _one_of(column: str, values: Sequence[object]) -> str:
    return f"{column} IN ({', '.join('?' * len(values)) or 'NULL'})"


def _count(db: Connection, rows: str, values: Sequence[object]) -> int:
    return int(db.execute(f"SELECT count(*) {rows}", values).fetchone()[0])
