"""Listings a page at a time, so that none builds more than it shows."""

import json
from collections.abc import Sequence

from planhop.knowledge.index import Page, StoredDocument, StoredFile
from planhop.knowledge.passage import Passage
from planhop.knowledge.sql import reads
from planhop.store.database import Connection

_DOCUMENTS = "sources s JOIN documents d ON d.source = s.id"


def collections(db: Connection, brand: str) -> list[str]:
    return sorted(
        row[0] for row in db.execute("SELECT DISTINCT collection FROM sources WHERE brand = ?", [brand])
    )


def files(db: Connection, brand: str, among: Sequence[str], offset: int, limit: int) -> Page[StoredFile]:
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


def documents(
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


def passages(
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
    return Page(_count(db, chosen, numbers), offset, reads.passages(db, [row[0] for row in rows]))


def _one_of(column: str, values: Sequence[object]) -> str:
    return f"{column} IN ({', '.join('?' * len(values)) or 'NULL'})"


def _count(db: Connection, rows: str, values: Sequence[object]) -> int:
    return int(db.execute(f"SELECT count(*) {rows}", values).fetchone()[0])
