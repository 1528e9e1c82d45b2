"""Every change to the index. Each function runs inside one transaction."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import NamedTuple

from planhop.knowledge.index import Entry, NewDocument, NewPassage, Source, StoredDocument
from planhop.knowledge.sql import reads
from planhop.knowledge.terms import indexed_terms, title_keys
from planhop.store.database import Connection

PASSAGE_COLUMNS = "brand, document, public_id, digest, page, location, unit, cells, context, text"

_PASSAGES_AT_ONCE = 5000


class PassageRow(NamedTuple):
    values: tuple[object, ...]
    """For `PASSAGE_COLUMNS`."""
    heading: str
    body: str
    """Both as the keyword index is to see them."""


AddPassages = Callable[[Connection, str, int, NewDocument, Sequence[PassageRow]], None]
"""Takes the brand, and the document with its id."""


def put(db: Connection, brand: str, embedder: str, entries: Sequence[Entry], add: AddPassages) -> None:
    reads.state(db, brand).require(embedder)
    _delete_sources(db, brand, [entry.source for entry in entries])
    for entry in (entry for entry in entries if entry.documents):
        source = entry.source
        encoded = {"brand": brand, "given": json.dumps(source.given), "fields": json.dumps(source.fields)}
        [(source_id,)] = db.execute(
            """INSERT INTO sources (brand, collection, key, name, root, digest, recipe, given, fields)
            VALUES (:brand, :collection, :key, :name, :root, :digest, :recipe, :given, :fields)
            RETURNING id""",
            asdict(source) | encoded,
        )
        for document in entry.documents:
            _insert_document(db, brand, source_id, document, add)
    for entry in entries:
        if entry.fence:
            entry.fence(db)
    _changed(db, brand, embedder)


def _insert_document(
    db: Connection, brand: str, source_id: int, document: NewDocument, add: AddPassages
) -> None:
    [(document_id,)] = db.execute(
        "INSERT INTO documents (brand, source, name, title, metadata) VALUES (?, ?, ?, ?, ?) RETURNING id",
        [brand, source_id, document.name, document.title, json.dumps(document.metadata)],
    )
    db.executemany(
        "INSERT INTO titles VALUES (?, ?, ?)",
        [(document_id, key, brand) for key in title_keys(document.title)],
    )
    # In parts, since PostgreSQL ends a transaction that is silent for long. Its fields go with the first.
    for start in range(0, len(document.passages) or 1, _PASSAGES_AT_ONCE):
        part = document.passages[start : start + _PASSAGES_AT_ONCE]
        rows = [_row(brand, document_id, document, passage) for passage in part]
        add(db, brand, document_id, replace(document, metadata={}) if start else document, rows)
    for table in document.tables:
        db.execute(
            "INSERT INTO typed_tables (brand, document, public_id, description, rows) VALUES (?, ?, ?, ?, ?)",
            [brand, document_id, table.about.id, table.about.model_dump_json(), json.dumps(table.rows)],
        )


def _row(brand: str, document_id: int, document: NewDocument, passage: NewPassage) -> PassageRow:
    chunk = passage.chunk
    identity = (brand, document_id, passage.id, passage.digest)
    content = (chunk.place.page, chunk.location, chunk.unit, json.dumps(chunk.cells), passage.context)
    heading = indexed_terms(" ".join(dict.fromkeys((*document.labels, *chunk.headings))))
    return PassageRow((*identity, *content, chunk.text), heading, indexed_terms(chunk.text))


def remove(
    db: Connection, brand: str, sources: Sequence[Source], documents: Sequence[StoredDocument]
) -> None:
    _delete_sources(db, brand, sources)
    thinned = {
        (row["source"],)
        for document in documents
        for row in db.execute(
            """DELETE FROM documents WHERE brand = ? AND name = ?
            AND EXISTS (SELECT 1 FROM sources s WHERE s.id = source AND s.collection = ? AND s.name = ?)
            RETURNING source""",
            [brand, document.name, document.collection, document.metadata["path"]],
        ).fetchall()
    }
    # Without its digest a file counts as changed, so adding it again brings its documents back.
    db.executemany("UPDATE sources SET digest = '' WHERE id = ?", thinned)
    db.executemany(
        "DELETE FROM sources WHERE id = ? AND NOT EXISTS (SELECT 1 FROM documents WHERE source = sources.id)",
        thinned,
    )
    db.execute("UPDATE brands SET version = version + 1 WHERE brand = ?", [brand])


def _delete_sources(db: Connection, brand: str, sources: Sequence[Source]) -> None:
    db.executemany(
        "DELETE FROM sources WHERE brand = ? AND collection = ? AND key = ?",
        [(brand, source.collection, source.key) for source in sources],
    )


def tidy(db: Connection, brand: str) -> None:
    db.execute(
        """DELETE FROM vectors
        WHERE brand = :brand AND embedder = (SELECT embedder FROM brands WHERE brand = :brand) AND digest IN (
            SELECT digest FROM released r WHERE brand = :brand
            AND NOT EXISTS (SELECT 1 FROM passages WHERE brand = :brand AND digest = r.digest))""",
        {"brand": brand},
    )
    db.execute("DELETE FROM released WHERE brand = ?", [brand])


def switch_embedder(db: Connection, brand: str, embedder: str) -> bool:
    if reads.unembedded(db, brand, embedder, limit=0)[1]:
        return False
    db.execute(
        """DELETE FROM vectors WHERE brand = :brand AND (embedder != :embedder
            OR NOT EXISTS (SELECT 1 FROM passages WHERE brand = :brand AND digest = vectors.digest))""",
        {"brand": brand, "embedder": embedder},
    )
    _changed(db, brand, embedder)
    return True


def _changed(db: Connection, brand: str, embedder: str) -> None:
    db.execute(
        """INSERT INTO brands VALUES (?, 1, ?)
        ON CONFLICT (brand) DO UPDATE SET version = brands.version + 1, embedder = excluded.embedder""",
        [brand, embedder],
    )
