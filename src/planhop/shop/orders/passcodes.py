"""One-time codes, which prove that a conversation's customer can read their own e-mail."""

import hmac
import re
import secrets
import time

from planhop.core.scope import Scope
from planhop.shop.orders.bindings import SCHEMA, mailbox_of
from planhop.shop.orders.settings import OrderSettings
from planhop.store.database import Connection, Store
from planhop.store.tokens import kept_token

_DIGITS = 6
_TYPED = re.compile(r"(?<!\d)\d{3}[ -]?\d{3}(?!\d)")
_MINE = "brand = :brand AND user = :user AND holder = :holder"
_LIVE = "digest IS NOT NULL AND sent > :oldest AND tries < :tries"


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
