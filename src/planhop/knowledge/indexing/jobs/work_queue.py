"""The pieces of a job, each of which one worker does. Each function runs inside one transaction."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from planhop.core.scope import Scope
from planhop.knowledge.settings import KnowledgeSettings
from planhop.store.database import Connection

Kind = Literal["files", "vectors", "rebuild", "texts"]
"""`files` stores text. The next two spread their embedding over `texts`, and go on when those are done."""

SHARE_PASSAGES = 256

_ROUND = 100
_ABANDONED_AFTER = "10 minutes"


@dataclass(frozen=True)
class Piece:
    id: int
    job: str
    kind: Kind
    scope: Scope
    embedder: str
    settings: KnowledgeSettings
    texts: dict[bytes, str]
    deaths: int
    """How many workers in a row took it, got no further, and were not heard from again."""
    alone: bool
    """Nothing else of its job is done meanwhile, so that a death is its own doing."""


def add_piece(db: Connection, job: str, kind: Kind, texts: str | None = None, passages: int = 0) -> int:
    sql = """INSERT INTO pieces (brand, job, kind, texts, passages, remaining)
        VALUES ((SELECT brand FROM jobs WHERE id = :job), :job, :kind, :texts, :passages, :passages)
        RETURNING id"""
    return int(
        db.execute(sql, {"job": job, "kind": kind, "texts": texts, "passages": passages}).fetchone()[0]
    )


def ready(db: Connection, job: str) -> list[int]:
    """Those that may be done side by side now."""
    sql = """SELECT id, kind, alone FROM pieces WHERE job = ? AND NOT done
        ORDER BY kind != 'texts', alone, id LIMIT ?"""
    rows = db.execute(sql, [job, _ROUND]).fetchall()
    alike = [row["id"] for row in takewhile(lambda row: row[1:] == rows[0][1:], rows)]
    return alike[:1] if alike and rows[0]["alone"] else alike


def begin(db: Connection, piece: int) -> Piece | None:
    """Counts a death in advance, since a worker that dies can't. `None` if there is nothing left to do."""
    row = db.execute(
        """UPDATE pieces p SET deaths = deaths + 1 FROM jobs j WHERE j.id = job AND p.id = ? AND NOT done
        RETURNING job, kind, j.brand, embedder, settings, texts, deaths - 1, alone""",
        [piece],
    ).fetchone()
    if not row:
        return None
    job, kind, brand, embedder, settings, texts, *state = row
    reading = KnowledgeSettings.model_validate_json(settings)
    by_digest = {bytes.fromhex(digest): text for digest, text in json.loads(texts or "[]")}
    return Piece(piece, job, kind, Scope(brand=brand), embedder, reading, by_digest, *state)


def survived(db: Connection, piece: int) -> None:
    db.execute("UPDATE pieces SET deaths = greatest(deaths - 1, 0) WHERE id = ?", [piece])


def advance(db: Connection, piece: int, remaining: int) -> None:
    """Getting further clears it of the deaths before this try."""
    db.execute(
        """UPDATE pieces SET passages = greatest(passages, :left), remaining = :left,
        deaths = CASE WHEN :left < remaining THEN 1 ELSE deaths END WHERE id = :id AND NOT done""",
        {"id": piece, "left": remaining},
    )


def shares_of(texts: Mapping[bytes, str]) -> list[tuple[str, int]]:
    """As they are stored, each with its number of passages."""
    pairs = [(digest.hex(), text) for digest, text in texts.items()]
    shares = (pairs[start : start + SHARE_PASSAGES] for start in range(0, len(pairs), SHARE_PASSAGES))
    return [(json.dumps(share), len(share)) for share in shares]


def spread(db: Connection, piece: Piece, shares: Sequence[tuple[str, int]], beyond: int = 0) -> None:
    """`beyond` counts the passages that are to follow these."""
    sql = """UPDATE pieces SET deaths = 0, passages = :beyond, remaining = :beyond
        WHERE id = :id AND NOT done"""
    if db.execute(sql, {"id": piece.id, "beyond": beyond}).rowcount:
        for share in shares:
            add_piece(db, piece.job, "texts", *share)


def set_apart(db: Connection, piece: Piece) -> None:
    """It is to be done alone, and so is each of its files."""
    sql = "SELECT id FROM files WHERE piece = ? AND outcome IS NULL ORDER BY id OFFSET 1"
    apart = [piece.id]
    for (file,) in db.execute(sql, [piece.id]).fetchall():
        apart.append(add_piece(db, piece.job, "files"))
        db.execute("UPDATE files SET piece = ? WHERE id = ?", [apart[-1], file])
    db.execute("UPDATE pieces SET alone = true, deaths = 0 WHERE id = ANY(?)", [apart])


def finish(db: Connection, piece: int) -> None:
    """Unless a file of it is still awaited."""
    sql = """UPDATE pieces SET done = true, texts = NULL, remaining = 0 WHERE id = :id
        AND NOT EXISTS (SELECT 1 FROM files WHERE piece = :id AND outcome IS NULL)"""
    db.execute(sql, {"id": piece})


def tally(db: Connection, job: str) -> tuple[int, int, int]:
    """The pieces that are not done, the passages that are embedded, and all passages known so far."""
    sql = """SELECT count(*) FILTER (WHERE NOT done), sum(passages - remaining), sum(passages)
        FROM pieces WHERE job = ?"""
    left, embedded, passages = db.execute(sql, [job]).fetchone()
    return left, int(embedded or 0), int(passages or 0)


def fail(db: Connection, job: str, error: Exception) -> None:
    """What was stored stays, and all that waits goes."""
    sql = "UPDATE jobs SET error_kind = ?, error = ? WHERE id = ?"
    db.execute(sql, [type(error).__name__, str(error), job])
    db.execute("DELETE FROM files WHERE job = ?", [job])
    db.execute("DELETE FROM pieces WHERE job = ?", [job])


def brand_of(db: Connection, job: str) -> str | None:
    """`None` once the job is over."""
    row = db.execute("SELECT brand FROM jobs WHERE id = ?", [job]).fetchone()
    return row[0] if row else None


def embed_if_abandoned(db: Connection, job: str) -> bool:
    """Its caller is no longer there to ask for the vectors of the files that it handed over."""
    sql = """SELECT 1 FROM jobs WHERE id = :job AND heard_at < now() - :after::interval
        AND (SELECT bool_and(kind = 'files' AND done) FROM pieces WHERE job = :job) FOR UPDATE"""
    abandoned = db.execute(sql, {"job": job, "after": _ABANDONED_AFTER}).fetchone()
    return bool(abandoned and add_piece(db, job, "vectors"))


def end_if_abandoned(db: Connection, job: str) -> bool:
    sql = """DELETE FROM jobs WHERE id = :job AND heard_at < now() - :after::interval
        AND NOT EXISTS (SELECT 1 FROM pieces WHERE job = :job AND NOT done)"""
    return db.execute(sql, {"job": job, "after": _ABANDONED_AFTER}).rowcount > 0
