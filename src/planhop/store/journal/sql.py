"""The journal in a store."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Collection, Mapping
from contextlib import AbstractAsyncContextManager, suppress
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from planhop.core.errors import ConflictError, InputError, PlanError, StoreError
from planhop.core.events import Event, RunEnded, RunResumed, RunStarted, WriteStarted
from planhop.core.scope import NO_LIMITS, Access, Scope
from planhop.store.database import Connection, Row, Schema, Store
from planhop.store.grants import columns_of, covered, grants_in
from planhop.store.journal.file_holds import FileHolds
from planhop.store.journal.holds import NO_CLAIM, Claim, Hold, Holds
from planhop.store.journal.leases import Leases
from planhop.store.journal.store import RunSummary

_POLL_SECONDS = 0.05
_LONGEST_WAIT = 2

_VERSION_1 = (
    # Until it ends, a run's status is "queued" if it is the workers' to drive, and otherwise "running".
    """CREATE TABLE runs (
        id TEXT PRIMARY KEY, brand TEXT NOT NULL, user TEXT NOT NULL,
        question TEXT NOT NULL, status TEXT NOT NULL, started_at REAL NOT NULL, conversation TEXT)""",
    "CREATE INDEX runs_of_user ON runs (brand, user, started_at)",
    "CREATE INDEX runs_of_conversation ON runs (brand, user, conversation, started_at)",
    "CREATE INDEX runs_by_age ON runs (brand, started_at)",
    "CREATE INDEX runs_going ON runs (started_at) WHERE status = 'running'",
    """CREATE TABLE events (
        run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, sequence INTEGER NOT NULL,
        body TEXT NOT NULL, PRIMARY KEY (run_id, sequence))""",
    """CREATE TABLE holds (
        name TEXT PRIMARY KEY, token TEXT NOT NULL, job TEXT NOT NULL, attempt INTEGER NOT NULL,
        until REAL NOT NULL, recalled INTEGER NOT NULL)""",
)
_VERSION_2 = ()  # events have new fields, which an older planhop can't read
_VERSION_3 = ("ALTER TABLE runs ADD COLUMN granted TEXT NOT NULL DEFAULT ''",)
SCHEMA = Schema("journal", (_VERSION_1, _VERSION_2, _VERSION_3))
_MINE = "brand = :brand AND user = :user"
_IS_NEXT = f"""
    SELECT 1 FROM runs WHERE id = :run AND {_MINE}
    AND :sequence = (SELECT coalesce(max(sequence) + 1, 0) FROM events WHERE run_id = :run)"""
_GOING = "SELECT id, brand, user, granted FROM runs WHERE status = 'running' ORDER BY started_at"
_ALL = 2**62
_RELEASE_TRIES, _RELEASE_PAUSE = 100, 0.02


class _Poller:
    """Waits for other processes' appends, with one query for all the runs that this process follows."""

    def __init__(self, latest: Callable[[Collection[str]], Awaitable[Mapping[str, int]]]) -> None:
        """`latest` gives the number of each run's last event."""
        self._latest = latest
        self._waiting: dict[asyncio.Event, tuple[str, int]] = {}
        self._polling: asyncio.Task[None] | None = None

    async def news(self, run_id: str, after: int) -> None:
        self._waiting[news := asyncio.Event()] = run_id, after
        self._polling = self._polling or asyncio.create_task(self._poll())
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(_LONGEST_WAIT):
                    await news.wait()
        finally:
            del self._waiting[news]
            if self._polling and not self._waiting:
                self._polling.cancel()
                self._polling = None

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            with suppress(StoreError):  # each follower meets it in its own next read
                latest = await self._latest({run_id for run_id, _ in self._waiting.values()})
                for news, (run_id, after) in self._waiting.items():
                    if latest.get(run_id, -1) > after:
                        news.set()


@cache
def _event_type() -> TypeAdapter[Event]:
    return TypeAdapter(Event)


def _insert(db: Connection, scope: Scope, events: tuple[Event, ...]) -> None:
    first = events[0]
    if isinstance(first, RunStarted) and first.sequence == 0:
        db.execute(
            "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            (
                first.run_id,
                scope.brand,
                scope.user,
                first.question,
                _status(first),
                first.at,
                first.conversation,
                columns_of(scope)["granted"],
            ),
        )
    in_order = all((e.run_id, e.sequence) == (first.run_id, first.sequence + n) for n, e in enumerate(events))
    place = {"run": first.run_id, "sequence": first.sequence, **dict(scope)}
    if not (in_order and db.execute(_IS_NEXT, place).fetchone()):
        raise ConflictError(f"run {first.run_id} was moved on or erased elsewhere; look at it again")
    db.executemany(
        "INSERT INTO events VALUES (?, ?, ?)", [(e.run_id, e.sequence, e.model_dump_json()) for e in events]
    )
    if turns := [event for event in events if isinstance(event, RunEnded | RunResumed)]:
        db.execute("UPDATE runs SET status = ? WHERE id = ?", (_status(turns[-1]), first.run_id))


def _status(event: RunStarted | RunResumed | RunEnded) -> str:
    if isinstance(event, RunEnded):
        return event.answer.status
    return "queued" if event.queued else "running"


def _scope_in(row: Row) -> Scope:
    return Scope(brand=row["brand"], user=row["user"], granted=grants_in(row["granted"]))


class SqlJournal:
    def __init__(self, store: Store, access: Access = NO_LIMITS) -> None:
        self._access = access
        self._database, place = store.database(SCHEMA), store.location
        self._holds: Holds = (
            FileHolds(place / "running") if isinstance(place, Path) else Leases(self._database)
        )
        self._poller = _Poller(self._latest)

    async def append(self, scope: Scope, *events: Event, hold: Hold | None = None) -> None:
        def store(db: Connection) -> None:
            if hold:
                self._holds.require(db, hold)
            _insert(db, scope, events)

        announces_write = any(isinstance(event, WriteStarted) for event in events)
        await self._database.write(store, durable=announces_write, about=events[0].run_id)

    async def events(self, scope: Scope, run_id: str, start: int = 0) -> list[Event]:
        def load(db: Connection) -> list[Event]:
            values = {"run": run_id, "start": start, **dict(scope)}
            row = db.execute(f"SELECT granted FROM runs WHERE id = :run AND {_MINE}", values).fetchone()
            if not (row and self._access.covers(scope, grants_in(row[0]))):
                raise InputError(f"there is no run {run_id!r}; `planhop runs` lists them")
            sql = "SELECT body FROM events WHERE run_id = :run AND sequence >= :start ORDER BY sequence"
            try:
                return [_event_type().validate_json(body) for (body,) in db.execute(sql, values)]
            except (ValidationError, PlanError):
                raise StoreError(
                    f"run {run_id} is damaged, or is from a later planhop; upgrade, or ask again"
                ) from None

        return await self._database.read(load)

    async def follow(self, scope: Scope, run_id: str, after: int) -> AsyncGenerator[list[Event]]:
        while True:
            events = await self.events(scope, run_id, after + 1)
            if events and isinstance(events[-1], RunEnded):
                await self._released(run_id)
                yield events
                return
            yield events
            after = events[-1].sequence if events else after
            await self._poller.news(run_id, after)

    async def runs(
        self, scope: Scope, limit: int | None = None, conversation: str | None = None
    ) -> list[RunSummary]:
        condition = "TRUE" if conversation is None else "conversation = :conversation"
        most = _ALL if limit is None or limit < 0 else min(limit, _ALL)
        return await self._summaries(scope, condition, conversation=conversation, limit=most)

    async def run(self, scope: Scope, run_id: str) -> RunSummary | None:
        return next(iter(await self._summaries(scope, "id = :run", run=run_id, limit=1)), None)

    async def owner(self, run_id: str) -> Scope | None:
        sql = "SELECT brand, user, granted FROM runs WHERE id = ?"
        row = await self._database.read(lambda db: db.execute(sql, [run_id]).fetchone())
        return _scope_in(row) if row else None

    async def interrupted(self) -> list[tuple[Scope, str]]:
        def load(db: Connection) -> list[tuple[Scope, str]]:
            going = {row["id"]: _scope_in(row) for row in db.execute(_GOING)}
            held = self._holds.held(db, going)
            return [(scope, run_id) for run_id, scope in going.items() if run_id not in held]

        return await self._database.read(load)

    async def begun_after(
        self, brand: str, moment: float, run_id: str, limit: int
    ) -> list[tuple[Scope, str, float]]:
        sql = """SELECT user, id, started_at FROM runs WHERE brand = ? AND started_at >= ?
            AND (started_at, id) > (?, ?) ORDER BY started_at, id LIMIT ?"""
        values = (brand, moment, moment, run_id, limit)
        rows = await self._database.read(lambda db: db.execute(sql, values).fetchall())
        return [(Scope(brand=brand, user=user), id_, began) for user, id_, began in rows]

    async def idle_before(
        self, brand: str, moment: float, limit: int, *, unfinished: bool
    ) -> list[tuple[Scope, str]]:
        spared = "'queued'" if unfinished else "'queued', 'waiting', 'running'"

        def load(db: Connection) -> list[tuple[Scope, str]]:
            sql = f"""
                SELECT user, id FROM runs WHERE brand = ? AND started_at < ? AND status NOT IN ({spared})
                ORDER BY started_at LIMIT ?"""
            held = self._held(db)
            rows = db.execute(sql, (brand, moment, limit + len(held)))
            return [(Scope(brand=brand, user=user), run_id) for user, run_id in rows if run_id not in held]

        return (await self._database.read(load))[:limit]

    def holding(self, run_id: str, claim: Claim = NO_CLAIM) -> AbstractAsyncContextManager[Hold]:
        return self._holds.holding(run_id, claim)

    async def delete(self, run_ids: Collection[str]) -> None:
        def delete(db: Connection) -> None:
            each = [(run_id,) for run_id in set(run_ids) - self._held(db)]
            db.executemany("DELETE FROM runs WHERE id = ? AND status != 'queued'", each)

        await self._database.write(delete)

    async def erase(self, scope: Scope) -> int:
        sql = f"DELETE FROM runs WHERE {_MINE}"
        erased = await self._database.write(lambda db: db.execute(sql, dict(scope)).rowcount)
        await self._database.scrub()
        return erased

    async def _released(self, run_id: str) -> None:
        """Gives the holder of a run that has ended a moment to store what it learned, and to let go."""
        for _ in range(_RELEASE_TRIES):
            if not await self._database.read(lambda db: self._holds.held(db, [run_id])):
                return
            await asyncio.sleep(_RELEASE_PAUSE)

    def _held(self, db: Connection) -> set[str]:
        return self._holds.held(db, [row["id"] for row in db.execute(_GOING)])

    async def _summaries(self, scope: Scope, condition: str, **values: object) -> list[RunSummary]:
        def load(db: Connection) -> list[RunSummary]:
            among = f"runs WHERE {_MINE} AND {condition}"
            seen, bound = covered(db, self._access, scope, among, values)
            sql = f"""
                SELECT id AS run_id, question, status, started_at, conversation
                FROM {among} AND {seen} ORDER BY started_at DESC, id LIMIT :limit"""
            rows = [dict(row) for row in db.execute(sql, bound)]
            held = self._holds.held(db, [row["run_id"] for row in rows if row["status"] == "running"])
            for row in rows:
                if row["status"] == "queued":
                    row["status"] = "running"
                elif row["status"] == "running" and row["run_id"] not in held:
                    row["status"] = "interrupted"
            return [RunSummary(**row) for row in rows]

        return await self._database.read(load)

    async def _latest(self, run_ids: Collection[str]) -> dict[str, int]:
        last = "coalesce((SELECT max(sequence) FROM events WHERE run_id = runs.id), -1)"
        sql = f"SELECT id, {last} FROM runs WHERE id IN ({', '.join('?' * len(run_ids))})"
        return await self._database.read(lambda db: dict(db.execute(sql, [*run_ids]).fetchall()))
