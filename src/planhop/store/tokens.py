"""Random values that are made once for a store, and are then the same in every process."""

import secrets

from planhop.store.database import Connection, Schema, Store

SCHEMA = Schema("tokens", (("CREATE TABLE tokens (name TEXT PRIMARY KEY, value TEXT NOT NULL)",),))


async def kept_token(store: Store, name: str) -> str:
    def keep(db: Connection) -> str:
        db.execute("INSERT INTO tokens VALUES (?, ?) ON CONFLICT DO NOTHING", (name, secrets.token_hex(32)))
        return str(db.execute("SELECT value FROM tokens WHERE name = ?", (name,)).fetchone()[0])

    return await store.database(SCHEMA).write(keep, durable=True)


async def has_token(store: Store, name: str) -> bool:
    database, sql = store.database(SCHEMA), "SELECT 1 FROM tokens WHERE name = ?"
    return database.exists and bool(await database.read(lambda db: db.execute(sql, (name,)).fetchone()))
