"""Which customer each conversation belongs to, the tries at proving it, and its one-time codes."""

import hashlib
import hmac
import re
import secrets
import time
from typing import Literal, NamedTuple

from pydantic import BaseModel

from planhop.core.scope import Scope
from planhop.shop.settings.orders import OrderSettings
from planhop.store.database import Connection, Schema, Store
from planhop.store.tokens import kept_token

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

_DIGITS = 6
_TYPED = re.compile(r"(?<!\d)\d{3}[ -]?\d{3}(?!\d)")
_MINE = "brand = :brand AND user = :user AND holder = :holder"
_LIVE = "digest IS NOT NULL AND sent > :oldest AND tries < :tries"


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


class Passcodes:
    """A code is good once, in the conversation that it was sent for. Only its keyed hash is stored."""

    def __init__(self, store: Store, settings: OrderSettings) -> None:
        self._store, self._database, self._settings = store, store.database(SCHEMA), settings

    async def was_issued(self, scope: Scope, name: str) -> bool:
        query = "SELECT 1 FROM passcodes WHERE brand = ? AND id = ?"
        return bool(await self._database.read(lambda db: db.execute(query, (scope.brand, name)).fetchone()))

    async def issue(self, scope: Scope, holder: str, name: str, email: str) -> str | None:
        """A code in place of the holder's last one. `None` when the address has had all that it may."""
        code, now = f"{secrets.randbelow(10**_DIGITS):0{_DIGITS}}", time.time()
        values = self._values(scope, holder) | {
            "id": name,
            "mailbox": mailbox_of(scope, email),
            "digest": await self._digest(code),
            "now": now,
            "forgotten": now - max(self._settings.lock_hours * 60, self._settings.code_minutes) * 60,
        }

        def issue(db: Connection) -> bool:
            db.execute("DELETE FROM passcodes WHERE brand = :brand AND sent < :forgotten", values)
            sent = "SELECT count(*) FROM passcodes WHERE brand = :brand AND mailbox = :mailbox"
            if db.execute(sent, values).fetchone()[0] >= self._settings.codes_per_email:
                return False
            db.execute(f"UPDATE passcodes SET digest = NULL WHERE {_MINE}", values)
            row = "INSERT INTO passcodes VALUES (:brand, :id, :user, :holder, :mailbox, :digest, :now, 0)"
            db.execute(row, values)
            return True

        return code if await self._database.write(issue) else None

    async def revoke(self, scope: Scope, holder: str) -> None:
        """It still counts as sent, since a send that failed may have arrived."""
        query, values = f"UPDATE passcodes SET digest = NULL WHERE {_MINE}", self._values(scope, holder)
        await self._database.write(lambda db: db.execute(query, values))

    async def is_awaited(self, scope: Scope, holder: str) -> bool:
        query, values = f"SELECT 1 FROM passcodes WHERE {_MINE} AND {_LIVE}", self._values(scope, holder)
        return bool(await self._database.read(lambda db: db.execute(query, values).fetchone()))

    async def redeem(self, scope: Scope, holder: str, message: str) -> str:
        """Spends a try on the message's first code, if one is awaited, and gives it back with none in it."""
        typed = ["".join(str(int(d)) for d in each if d.isdecimal()) for each in _TYPED.findall(message)]
        if not typed:
            return message
        digests = [await self._digest(code) for code in typed]
        values = self._values(scope, holder) | {"digest": digests[0], "now": time.time()}

        def redeem(db: Connection) -> bool:
            tried = db.execute(f"UPDATE passcodes SET tries = tries + 1 WHERE {_MINE} AND {_LIVE}", values)
            awaited = tried.rowcount > 0
            spend = f"UPDATE passcodes SET digest = NULL WHERE {_MINE} AND digest = :digest"
            if awaited and db.execute(spend, values).rowcount:
                db.execute(f"UPDATE bindings SET proof = 'code', proved = :now WHERE {_MINE}", values)
            if not awaited:  # typed into another conversation, it is about to be journalled, and so is void
                void = "UPDATE passcodes SET digest = NULL WHERE brand = ? AND digest = ?"
                db.executemany(void, [(scope.brand, digest) for digest in digests])
            return awaited

        return _TYPED.sub("•" * _DIGITS, message) if await self._database.write(redeem) else message

    def _values(self, scope: Scope, holder: str) -> dict[str, object]:
        oldest, tries = time.time() - 60 * self._settings.code_minutes, self._settings.code_tries
        return {"brand": scope.brand, "user": scope.user, "holder": holder, "oldest": oldest, "tries": tries}

    async def _digest(self, code: str) -> str:
        key = await kept_token(self._store, "passcodes")
        return hmac.new(key.encode(), code.encode(), "sha256").hexdigest()
