"""Holds across machines: rows in PostgreSQL that lapse unless they are renewed.

A holder that has lost its lease may be alive and not know it yet, so each of its appends shows its token.
"""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict

from planhop.core.errors import ConflictError, StoreError
from planhop.store.database import Connection, Database
from planhop.store.journal.holds import Claim, Hold, taken

LEASE_SECONDS = 10

_RENEWAL_SECONDS = 1
_PAUSE = 0.05
_WAIT_SECONDS = 2
_RECALL_SECONDS = 150
"""A recalled run lets its write land, which may take a tool's whole time limit."""
_FROZEN_SECONDS = 5
"""A process that has stood still for this long may have been given up for dead."""

_NOW = "extract(epoch FROM clock_timestamp())"  # the server's, as machines' clocks differ
_TAKE = f"""
    INSERT INTO holds VALUES (:name, :token, :job, :attempt, {_NOW} + :seconds, 0)
    ON CONFLICT (name) DO UPDATE
    SET token = :token, job = :job, attempt = :attempt, until = excluded.until, recalled = 0
    WHERE holds.until < {_NOW} OR (holds.job = :job AND holds.attempt < :attempt)"""
_RENEW = f"""
    UPDATE holds SET until = {_NOW} + ? WHERE name = ANY(?) AND token = ANY(?) RETURNING token, recalled"""


class Leases:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._ours: set[Hold] = set()
        self._renewing: asyncio.Task[None] | None = None
        self._ticking: asyncio.TimerHandle | None = None

    @asynccontextmanager
    async def holding(self, name: str, claim: Claim) -> AsyncIterator[Hold]:
        hold = Hold(name, secrets.token_hex(8))
        try:
            await self._take(hold, claim)
            self._ours.add(hold)
            if self._renewing is None:
                self._renewing = asyncio.create_task(self._keep_renewing())
                self._tick(time.time())
            yield hold
        finally:
            await self._let_go(hold)

    def held(self, db: Connection, names: Collection[str]) -> set[str]:
        sql = f"SELECT name FROM holds WHERE name = ANY(?) AND until >= {_NOW}"
        return {name for (name,) in db.execute(sql, [list(names)])} if names else set()

    def require(self, db: Connection, hold: Hold) -> None:
        if not db.execute(
            "SELECT 1 FROM holds WHERE name = ? AND token = ?", (hold.name, hold.token)
        ).fetchone():
            raise ConflictError(f"run {hold.name} was taken over elsewhere; look at it again")

    async def _take(self, hold: Hold, claim: Claim) -> None:
        def take(db: Connection) -> bool:
            row = {"name": hold.name, "token": hold.token, "seconds": LEASE_SECONDS, **asdict(claim)}
            is_ours = db.execute(_TAKE, row).rowcount > 0
            if claim.recall and not is_ours:
                db.execute("UPDATE holds SET recalled = 1 WHERE name = ?", [hold.name])
            return is_ours

        deadline = time.monotonic() + (_RECALL_SECONDS if claim.recall else _WAIT_SECONDS)
        while not await self._database.write(take, about=hold.name):
            if time.monotonic() > deadline:
                raise taken(hold.name)
            await asyncio.sleep(_PAUSE)

    async def _let_go(self, hold: Hold) -> None:
        self._ours.discard(hold)
        if self._renewing and self._ticking and not self._ours:
            self._ticking.cancel()
            self._renewing.cancel()
            self._renewing = None
        sql = "DELETE FROM holds WHERE name = ? AND token = ?"
        with suppress(StoreError):  # it lapses by itself
            await self._database.write(lambda db: db.execute(sql, (hold.name, hold.token)), about=hold.name)

    def _tick(self, before: float) -> None:
        """A callback and not a task, so that after a freeze it runs before the tasks that wake with it."""
        now = time.time()
        if now - before > _FROZEN_SECONDS:
            for hold in self._ours:
                hold.cut_off_writes()
        self._ticking = asyncio.get_running_loop().call_later(_RENEWAL_SECONDS, self._tick, now)

    async def _keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(_RENEWAL_SECONDS)
            with suppress(StoreError):  # a lease that has lapsed is still good until another takes it
                await self._renew([*self._ours])

    async def _renew(self, holds: list[Hold]) -> None:
        values = (LEASE_SECONDS, [hold.name for hold in holds], [hold.token for hold in holds])
        recalls = await self._database.write(
            lambda db: dict(db.execute(_RENEW, values).fetchall()), about=holds[0].token
        )
        for hold in self._ours.intersection(holds):
            if hold.token not in recalls:
                hold.cut_off_writes()
            if recalls.get(hold.token, True) and not hold.recalled.done():
                hold.recalled.set_result(None)
