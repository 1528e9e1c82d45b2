"""What is kept of each source: its last try, what that changed, and the lease of whoever is refreshing it."""

import secrets
import time
from collections.abc import Iterable
from typing import NamedTuple, Self

from planhop.core.record import Record
from planhop.store.database import Connection, Row, Schema, Store

LEASE_SECONDS = 30.0
FIRST_RETRY_SECONDS = 30.0

_NEVER = 1e18
_NAMES_KEPT = 20
_VERSION_1 = (
    """CREATE TABLE sources (
            brand TEXT, id TEXT, settings TEXT NOT NULL DEFAULT '', due REAL NOT NULL DEFAULT 0,
            requested INTEGER NOT NULL DEFAULT 0, holder TEXT NOT NULL DEFAULT '',
            held_until REAL NOT NULL DEFAULT 0, tried REAL, succeeded REAL, changed REAL,
            changes TEXT NOT NULL DEFAULT '{}', failure TEXT NOT NULL DEFAULT '',
            failures INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (brand, id))""",
)
SCHEMA = Schema("sources", (_VERSION_1,))
_ONE = "brand = :brand AND id = :id"


class Names(Record):
    count: int = 0
    names: tuple[str, ...] = ()
    """The first few."""

    @classmethod
    def of(cls, names: Iterable[str]) -> Self:
        names = tuple(names)
        return cls(count=len(names), names=names[:_NAMES_KEPT])


class Changes(Record):
    """Of files, or of products."""

    added: Names = Names()
    updated: Names = Names()
    moved: Names = Names()
    removed: Names = Names()


class Outcome(NamedTuple):
    changes: Changes = Changes()
    failure: str = ""
    succeeded: bool = True
    """It may have, in part, beside a failure."""
    is_unfinished: bool = False
    """A file was still being written."""


class Entry(NamedTuple):
    """A source, as far as its record goes."""

    brand: str
    id: str
    settings: str
    """A digest. A source whose settings have changed is due at once."""
    seconds: float
    """Between refreshes. With 0 it is refreshed only on request."""


class Lease(NamedTuple):
    entry: Entry
    holder: str
    requested: bool


def is_due(entry: Entry, row: Row | None, now: float) -> bool:
    if row is None:
        return entry.seconds > 0
    is_time = entry.seconds > 0 and (row["due"] <= now or row["settings"] != entry.settings)
    return bool(row["held_until"] <= now and (row["requested"] or row["holder"] or is_time))


class SourceRecords:
    def __init__(self, store: Store) -> None:
        self._database, self._is_shared = store.database(SCHEMA), store.shared

    async def of_brand(self, brand: str) -> tuple[dict[str, Row], float]:
        """By id, and the time now."""

        def read(db: Connection) -> tuple[dict[str, Row], float]:
            rows = db.execute("SELECT * FROM sources WHERE brand = ?", [brand])
            return {row["id"]: row for row in rows}, self._now(db)

        return await self._database.read(read) if self._database.exists else ({}, time.time())

    async def request(self, entry: Entry) -> None:
        sql = """INSERT INTO sources (brand, id, requested) VALUES (?, ?, 1)
            ON CONFLICT (brand, id) DO UPDATE SET requested = 1"""
        await self._database.write(lambda db: db.execute(sql, [entry.brand, entry.id]).rowcount)

    async def take(self, entry: Entry) -> Lease | None:
        """`None` unless it is due, and nobody holds it."""
        values = {"brand": entry.brand, "id": entry.id, "holder": secrets.token_hex(8)}

        def take(db: Connection) -> Lease | None:
            db.execute("INSERT INTO sources (brand, id) VALUES (:brand, :id) ON CONFLICT DO NOTHING", values)
            row, now = db.execute(f"SELECT * FROM sources WHERE {_ONE}", values).fetchone(), self._now(db)
            if not is_due(entry, row, now):
                return None
            sql = f"UPDATE sources SET holder = :holder, held_until = :until, requested = 0 WHERE {_ONE}"
            db.execute(sql, values | {"until": now + LEASE_SECONDS})
            return Lease(entry, values["holder"], bool(row["requested"]))

        return await self._database.write(take)

    async def hold(self, lease: Lease, seconds: float) -> bool:
        """False if another has taken it over. After `seconds` it counts as abandoned, and so as due."""
        sql = "UPDATE sources SET held_until = ? WHERE brand = ? AND id = ? AND holder = ?"
        ours = lease.entry.brand, lease.entry.id, lease.holder
        return await self._database.write(
            lambda db: db.execute(sql, [self._now(db) + seconds, *ours]).rowcount > 0
        )

    async def finish(self, lease: Lease, outcome: Outcome) -> None:
        entry = lease.entry
        ours = {"brand": entry.brand, "id": entry.id, "holder": lease.holder}

        def finish(db: Connection) -> None:
            row = db.execute(f"SELECT * FROM sources WHERE {_ONE} AND holder = :holder", ours).fetchone()
            if row is None:
                return
            now, has_changed = self._now(db), outcome.changes != Changes()
            failures = row["failures"] + 1 if outcome.failure else 0
            soon = FIRST_RETRY_SECONDS * 2 ** min(max(failures - 1, 0), 20)
            pause = min(soon, entry.seconds) if failures or outcome.is_unfinished else entry.seconds
            values = {
                "settings": entry.settings,
                "due": now + pause if pause else _NEVER,
                "tried": now,
                "succeeded": now if outcome.succeeded else row["succeeded"],
                "changed": now if has_changed else row["changed"],
                "changes": outcome.changes.model_dump_json() if has_changed else row["changes"],
                "failure": outcome.failure,
                "failures": failures,
            }
            columns = ", ".join(f"{name} = :{name}" for name in values)
            db.execute(
                f"UPDATE sources SET {columns}, holder = '', held_until = 0 WHERE {_ONE}", ours | values
            )

        await self._database.write(finish)

    def _now(self, db: Connection) -> float:
        """The database server's, as machines' clocks differ."""
        sql = "SELECT extract(epoch FROM clock_timestamp())"
        return float(db.execute(sql).fetchone()[0]) if self._is_shared else time.time()
