"""What shoppers put in their carts from the chat. The cart itself is the site's."""

import time
from datetime import date, datetime, timedelta, tzinfo
from itertools import pairwise

from planhop.core.errors import InputError
from planhop.core.record import Record
from planhop.core.scope import Scope
from planhop.shop.commerce import Variant
from planhop.store.database import Connection, Schema, Store

_VERSION_1 = (
    """CREATE TABLE additions (
            brand TEXT, user TEXT, conversation TEXT, key TEXT, at REAL NOT NULL, is_first INTEGER NOT NULL,
            variant TEXT NOT NULL, amount TEXT NOT NULL, currency TEXT NOT NULL,
            PRIMARY KEY (brand, user, conversation, key))""",
    "CREATE INDEX additions_by_time ON additions (brand, at, is_first)",
)
SCHEMA = Schema("carts", (_VERSION_1,))

MOST_ADDITIONS = 100
"""That are counted for one conversation, since anyone can start one."""
_MOST_DAYS = 3660


class CartDay(Record):
    day: date
    carts: int
    """Conversations whose first addition was on this day, so that days can be summed."""
    adds: int


class Carts:
    def __init__(self, store: Store) -> None:
        self._database = store.database(SCHEMA)

    async def record(
        self, scope: Scope, conversation: str, key: str, variant: Variant, currency: str
    ) -> None:
        """Once for each key."""
        mine, now = (scope.brand, scope.user, conversation), time.time()

        def record(db: Connection) -> None:
            sql = "SELECT count(*) FROM additions WHERE brand = ? AND user = ? AND conversation = ?"
            if (before := db.execute(sql, mine).fetchone()[0]) < MOST_ADDITIONS:
                row = (*mine, key, now, int(not before), variant.id, str(variant.price), currency)
                db.execute(
                    "INSERT INTO additions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", row
                )

        await self._database.write(record, about=conversation)

    async def by_day(self, brand: str, first: date, last: date, zone: tzinfo | None = None) -> list[CartDay]:
        """Every day from `first` to `last`, in `zone` or else in this machine's time."""
        if not 0 <= (last - first).days < _MOST_DAYS:
            raise InputError(f"can't count carts from {first} to {last}; give 1 to {_MOST_DAYS:,} days")
        days = [first + timedelta(n) for n in range((last - first).days + 2)]
        starts = [datetime.combine(day, datetime.min.time(), zone).timestamp() for day in days]
        sql = """SELECT coalesce(sum(is_first), 0), count(*) FROM additions
            WHERE brand = ? AND at >= ? AND at < ?"""
        rows = await self._database.read(
            lambda db: [db.execute(sql, (brand, *span)).fetchone() for span in pairwise(starts)]
        )
        return [CartDay(day=day, carts=row[0], adds=row[1]) for day, row in zip(days, rows, strict=False)]

    async def erase(self, scope: Scope) -> None:
        sql = "DELETE FROM additions WHERE brand = ? AND user = ?"
        await self._database.write(lambda db: db.execute(sql, (scope.brand, scope.user)).rowcount)
        await self._database.scrub()

    async def prune(self, brand: str, days: float) -> None:
        if self._database.exists:
            sql, moment = "DELETE FROM additions WHERE brand = ? AND at < ?", time.time() - days * 24 * 3600
            await self._database.write(lambda db: db.execute(sql, (brand, moment)).rowcount)
