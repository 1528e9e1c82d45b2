"""What is kept about a platform: the writes that were sent to it, and a copy of its products."""

import hashlib
import time
from typing import NamedTuple

from planhop.shop.connectors.platforms.settings import PlatformSettings
from planhop.store.database import Connection, Row, Schema, Store

_VERSION_1 = (
    """CREATE TABLE writes (
            brand TEXT, key TEXT, sale TEXT NOT NULL, sent REAL NOT NULL, PRIMARY KEY (brand, key))""",
    "CREATE INDEX writes_of_sale ON writes (brand, sale)",
    """CREATE TABLE catalogues (
            brand TEXT PRIMARY KEY, source TEXT NOT NULL,
            checked REAL NOT NULL, read REAL NOT NULL, products BLOB NOT NULL)""",
)
SCHEMA = Schema("platform", (_VERSION_1,))
_UNDER_WAY_SECONDS = 600


class Copy(NamedTuple):
    checked: float
    """When the platform was last asked for changes."""
    read: float
    """When it was last read whole."""
    products: bytes


class PlatformStore:
    """Keys and order numbers are kept as hashes, and no row names a customer."""

    def __init__(self, store: Store, brand: str, settings: PlatformSettings) -> None:
        self._database, self._brand = store.database(SCHEMA), brand
        self._source = _hash(settings.model_dump_json())

    async def claim(self, key: str, number: str) -> bool:
        """Records a write as sent. Not if it has been, or if another to that order may be under way."""
        brand, now = self._brand, time.time()

        def claim(connection: Connection) -> bool:
            recent = "SELECT 1 FROM writes WHERE brand = ? AND sale = ? AND sent > ?"
            if connection.execute(recent, (brand, _hash(number), now - _UNDER_WAY_SECONDS)).fetchone():
                return False
            row = (brand, _hash(key), _hash(number), now)
            sql = "INSERT INTO writes VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING"
            return connection.execute(sql, row).rowcount > 0

        return await self._database.write(claim, durable=True)

    async def release(self, key: str) -> None:
        """For a write that is known to have changed nothing."""
        await self._write("DELETE FROM writes WHERE brand = ? AND key = ?", _hash(key))

    async def was_sent(self, key: str) -> bool:
        return bool(await self._rows("SELECT 1 FROM writes WHERE brand = ? AND key = ?", _hash(key)))

    async def copy(self) -> Copy | None:
        """`None` also for one that was made under other settings."""
        query = "SELECT checked, read, products FROM catalogues WHERE brand = ? AND source = ?"
        return next((Copy(*row) for row in await self._rows(query, self._source)), None)

    async def keep(self, copy: Copy) -> None:
        sql = """INSERT INTO catalogues VALUES (?, ?, ?, ?, ?) ON CONFLICT (brand) DO UPDATE SET
            source = excluded.source, checked = excluded.checked, read = excluded.read,
            products = excluded.products"""
        await self._write(sql, self._source, *copy)

    async def _rows(self, query: str, *values: object) -> list[Row]:
        return await self._database.read(lambda db: db.execute(query, (self._brand, *values)).fetchall())

    async def _write(self, statement: str, *values: object) -> None:
        await self._database.write(lambda db: db.execute(statement, (self._brand, *values)).rowcount)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
