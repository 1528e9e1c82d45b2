"""Which customer each conversation belongs to, and the failed tries at proving it."""

import hashlib
import time
from typing import Literal, NamedTuple

from pydantic import BaseModel

from planhop.core.scope import Scope
from planhop.shop.orders.settings import OrderSettings
from planhop.store.database import Connection, Schema, Store

Try = Literal["granted", "failed_before", "locked"]
Proof = Literal["facts", "code", "token"]
"""Two facts about an order, which others may know; a one-time code; or the site's token."""

_HOUR = 3600
_VERSION_1 = (
    """CREATE TABLE bindings (
            brand TEXT, user TEXT, holder TEXT, customer TEXT NOT NULL, proved REAL NOT NULL,
            focus TEXT NOT NULL DEFAULT '{}',
            PRIMARY KEY (brand, user, holder))""",
    """CREATE TABLE tries (
            brand TEXT, id TEXT, user TEXT, holder TEXT, email TEXT NOT NULL, made REAL NOT NULL,
            PRIMARY KEY (brand, id))""",
    "CREATE INDEX tries_by_age ON tries (brand, made)",
)
_VERSION_2 = (
    # Version 1 did not say how a customer had been proved, so its bindings get the least.
    "ALTER TABLE bindings ADD COLUMN proof TEXT NOT NULL DEFAULT 'facts'",
    """CREATE TABLE passcodes (
            brand TEXT, id TEXT, user TEXT, holder TEXT, mailbox TEXT NOT NULL, digest TEXT,
            sent REAL NOT NULL, tries INTEGER NOT NULL, PRIMARY KEY (brand, id))""",
)
SCHEMA = Schema("customers", (_VERSION_1, _VERSION_2))


class Binding(NamedTuple):
    customer_id: str
    proof: Proof


class _Focus(BaseModel):
    orders: list[str] = []


class Bindings:
    """A holder is a conversation, or a run that has none."""

    def __init__(self, store: Store, settings: OrderSettings) -> None:
        self._database, self._settings = store.database(SCHEMA), settings

    async def of(self, scope: Scope, holder: str) -> Binding | None:
        """`None` too when the proof has grown old."""
        query = (
            "SELECT customer, proof FROM bindings WHERE brand = ? AND user = ? AND holder = ? AND proved > ?"
        )
        values = (scope.brand, scope.user, holder, time.time() - self._settings.signed_in_hours * _HOUR)
        row = await self._database.read(lambda connection: connection.execute(query, values).fetchone())
        return Binding(row[0], row[1]) if row else None

    async def bind(self, scope: Scope, holder: str, customer_id: str, proof: Proof) -> bool:
        """False when the holder has ever been another customer's."""
        query = (
            "INSERT INTO bindings (brand, user, holder, customer, proved, proof) VALUES (?, ?, ?, ?, ?, ?) "
            "ON CONFLICT (brand, user, holder) "
            "DO UPDATE SET proved = excluded.proved, proof = excluded.proof "
            "WHERE bindings.customer = excluded.customer"
        )
        values = (scope.brand, scope.user, holder, customer_id, time.time(), proof)
        return await self._database.write(
            lambda connection: connection.execute(query, values).rowcount > 0, about=holder
        )

    async def focus(self, scope: Scope, holder: str) -> list[str]:
        """The numbers of the orders that it has met."""
        query = "SELECT focus FROM bindings WHERE brand = ? AND user = ? AND holder = ?"
        values = (scope.brand, scope.user, holder)
        row = await self._database.read(lambda connection: connection.execute(query, values).fetchone())
        return _Focus.model_validate_json(row[0]).orders if row else []

    async def set_focus(self, scope: Scope, holder: str, orders: list[str]) -> None:
        query = "UPDATE bindings SET focus = ? WHERE brand = ? AND user = ? AND holder = ?"
        values = (_Focus(orders=orders).model_dump_json(), scope.brand, scope.user, holder)
        await self._database.write(lambda connection: connection.execute(query, values), about=holder)

    async def begin_try(self, scope: Scope, holder: str, try_id: str, email: str) -> Try:
        """It counts as failed from now on, so that tries made side by side can't pass the limit."""
        settings, now = self._settings, time.time()
        mailbox = mailbox_of(scope, email)

        def begin(connection: Connection) -> Try:
            def count(condition: str, *values: str) -> int:
                query = f"SELECT count(*) FROM tries WHERE brand = ? AND {condition}"
                return int(connection.execute(query, (scope.brand, *values)).fetchone()[0])

            forgotten = (scope.brand, now - settings.lock_hours * _HOUR)
            connection.execute("DELETE FROM tries WHERE brand = ? AND made < ?", forgotten)
            here = count("user = ? AND holder = ?", scope.user, holder)
            if here >= settings.tries or count("email = ?", mailbox) >= settings.tries_per_email:
                return "locked"
            if count("id = ?", try_id):
                return "failed_before"
            row = (scope.brand, try_id, scope.user, holder, mailbox, now)
            connection.execute("INSERT INTO tries VALUES (?, ?, ?, ?, ?, ?)", row)
            return "granted"

        return await self._database.write(begin)

    async def forgive(self, scope: Scope, try_id: str) -> None:
        query = "DELETE FROM tries WHERE brand = ? AND id = ?"
        await self._database.write(lambda connection: connection.execute(query, (scope.brand, try_id)))

    async def erase(self, scope: Scope) -> None:
        def erase(connection: Connection) -> None:
            whose = (scope.brand, scope.user)
            connection.execute("DELETE FROM bindings WHERE brand = ? AND user = ?", whose)
            # The count stays, without its author, or erasing oneself would buy new tries.
            connection.execute(
                "UPDATE tries SET user = NULL, holder = NULL WHERE brand = ? AND user = ?", whose
            )
            connection.execute(
                "UPDATE passcodes SET user = NULL, holder = NULL, digest = NULL WHERE brand = ? AND user = ?",
                whose,
            )

        await self._database.write(erase)
        await self._database.scrub()


def mailbox_of(scope: Scope, email: str) -> str:
    """What is counted against an address is kept without the address."""
    return hashlib.sha256(f"{scope.brand}\n{email.casefold()}".encode()).hexdigest()
