"""What the assistant could not answer or find. Only the latest are read, so the work has a bound."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from planhop.conversations.records import Miss
from planhop.conversations.schema import MISSED, UNANSWERED
from planhop.store.database import Connection

MOST_READ = 300
_LATEST = """FROM replies WHERE brand = :brand AND day >= :first AND day <= :last AND {}
    AND (SELECT channel FROM conversations WHERE id = conversation) = 'chat'
    ORDER BY day DESC, at DESC LIMIT :most"""


@dataclass(frozen=True)
class Gap:
    run_id: str
    at: float
    text: str
    vector: bytes | None


def questions(db: Connection, brand: str, first: date, last: date, embedder: str) -> list[Gap]:
    """The latest first, each with its vector if that embedder's is stored."""
    vector = "(SELECT vector FROM vectors WHERE vectors.run_id = replies.run_id AND embedder = :embedder)"
    sql = f"SELECT run_id, at, request, {vector} {_LATEST.format(UNANSWERED)}"
    return [Gap(*row) for row in db.execute(sql, _period(brand, first, last) | {"embedder": embedder})]


def misses(db: Connection, brand: str, first: date, last: date) -> list[tuple[str, Miss]]:
    """The latest first, each with its run."""
    rows = db.execute(f"SELECT run_id, misses {_LATEST.format(MISSED)}", _period(brand, first, last))
    return [(run_id, Miss(**each)) for run_id, some in rows for each in json.loads(some)]


def keep_vectors(db: Connection, embedder: str, by_run: Mapping[str, bytes]) -> None:
    """But for those of replies that have been erased meanwhile."""
    sql = """INSERT INTO vectors SELECT run_id, ?, ? FROM replies WHERE run_id = ?
        ON CONFLICT (run_id) DO UPDATE SET embedder = excluded.embedder, vector = excluded.vector"""
    db.executemany(sql, [(embedder, vector, run_id) for run_id, vector in by_run.items()])


def _period(brand: str, first: date, last: date) -> dict[str, object]:
    return {"brand": brand, "first": str(first), "last": str(last), "most": MOST_READ}
