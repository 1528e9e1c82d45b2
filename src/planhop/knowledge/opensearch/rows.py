"""The store's passages as OpenSearch is to hold them. Each function runs inside one transaction."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any, NamedTuple

from planhop.knowledge.digests import digest_of
from planhop.knowledge.indexing.files import is_url
from planhop.knowledge.passage import Passage
from planhop.knowledge.sql import reads
from planhop.knowledge.terms import HEADING_WEIGHT, indexed_terms
from planhop.store.database import Connection, Row

BLOCK = 4096
"""Passages are compared in blocks of this many row numbers."""
_STAMP_BYTES = 5
"""So few that a block's sum is exact in a double, which is how OpenSearch adds."""

Stamps = Mapping[int, int]
"""For each row's number, a digest of all that OpenSearch is told about that passage."""

_FROM = "FROM passages p JOIN documents d ON d.id = p.document JOIN sources s ON s.id = d.source"
_STAMPED = "p.id, p.brand, p.public_id, s.collection, d.name, d.metadata"


class Tally(NamedTuple):
    passages: int
    total: int
    """Of their stamps."""


def label(*parts: str) -> str:
    """A term to filter by. As a digest it has a bounded length, and gives no name away."""
    return digest_of(*parts).hex()


def blocks(db: Connection, brand: str) -> set[int]:
    sql = f"SELECT DISTINCT id / {BLOCK} FROM passages WHERE brand = ?"
    return {block for (block,) in db.execute(sql, [brand])}


def brands(db: Connection) -> list[str]:
    return [brand for (brand,) in db.execute("SELECT brand FROM brands ORDER BY brand")]


def stamps_in(db: Connection, brand: str, block: int) -> Stamps:
    sql = f"SELECT {_STAMPED} {_FROM} WHERE p.id >= ? AND p.id < ?"
    rows = db.execute(sql, [block * BLOCK, (block + 1) * BLOCK])
    return {row["id"]: _stamp(row) for row in rows if row["brand"] == brand}


def passages_if_unchanged(db: Connection, brand: str, hits: Stamps) -> list[Passage] | None:
    """In the order of `hits`; `None` if any of them is not the store's as it stands."""
    if {row["id"]: _stamp(row) for row in _numbered(db, brand, _STAMPED, [*hits])} != hits:
        return None
    return reads.passages(db, [*hits])


def documents(db: Connection, brand: str, numbers: list[int]) -> list[dict[str, Any]]:
    rows = _numbered(db, brand, f"{_STAMPED}, d.title, p.context, p.text", numbers)
    return [
        {"row": row["id"], "stamp": _stamp(row), "labels": _labels(row), "words": _words(row)} for row in rows
    ]


def values_by_field(db: Connection, brand: str) -> dict[str, set[str]]:
    values = defaultdict(set)
    for (metadata,) in db.execute("SELECT DISTINCT metadata FROM documents WHERE brand = ?", [brand]):
        for field, value in json.loads(metadata).items():
            values[field].add(value)
    return dict(values)


def _numbered(db: Connection, brand: str, columns: str, numbers: list[int]) -> Iterator[Row]:
    listed = ", ".join(str(int(number)) for number in numbers) or "NULL"
    # The brand is compared here, or SQLite would walk all of its passages.
    rows = db.execute(f"SELECT {columns} {_FROM} WHERE p.id IN ({listed})")
    return (row for row in rows if row["brand"] == brand)


def _stamp(row: Row) -> int:
    digest = digest_of(row["id"], row["public_id"], row["collection"], row["name"], row["metadata"])
    return int.from_bytes(digest[:_STAMP_BYTES])


def _labels(row: Row) -> list[str]:
    fields = json.loads(row["metadata"])
    return [
        label("brand", row["brand"]),
        label("collection", row["collection"]),
        label("document", row["name"]),
        *(label("field", field) for field in fields),
        *(label("value", *pair) for pair in fields.items()),
    ]


def _words(row: Row) -> str:
    """Its title, its file's name and its headings, repeated for their weight; and then its text."""
    name = row["name"]
    is_a_file = name == json.loads(row["metadata"]).get("path") and not is_url(name)
    stem = PurePath(name).stem.replace("_", " ") if is_a_file else ""
    headings = dict.fromkeys([row["title"], stem, *row["context"].removesuffix(": ").split(" > ")])
    return " ".join([indexed_terms(" ".join(headings))] * HEADING_WEIGHT + [indexed_terms(row["text"])])
