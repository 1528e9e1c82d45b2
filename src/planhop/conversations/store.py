"""Conversations in a store. Every change to one goes through `_settle`."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from typing import TypeVar

from planhop.conversations import gaps, listing, tallies
from planhop.conversations.records import Conversation, Delivery, Entry, Miss, Reply, id_of
from planhop.conversations.schema import SCHEMA, insertion, put, record_in, row_of
from planhop.conversations.standing import queue_of, settled, words_of
from planhop.core.scope import Scope
from planhop.store.database import Connection, Store

T = TypeVar("T")
ALL_READ = -1.0
_ROWS_AT_ONCE = 50
"""A reply brings dozens of words, and each statement is a round trip to PostgreSQL."""


@dataclass(frozen=True)
class Thread:
    """A conversation with all that it holds, oldest first."""

    conversation: Conversation
    replies: list[Reply]
    entries: list[Entry]


class ConversationStore:
    def __init__(self, store: Store) -> None:
        self._database = store.database(SCHEMA)

    async def record(
        self,
        scope: Scope,
        name: str,
        at: float,
        reply: Reply | None,
        entries: Sequence[Entry],
        zone: tzinfo | None = None,
        /,
        **facts: str,
    ) -> None:
        """Begins the conversation if need be. It may be called again, in any order, with the same result."""
        id_, day = id_of(scope, name), str(datetime.fromtimestamp(at, zone).date())

        def write(db: Connection) -> None:
            was = _conversation(db, scope.brand, id_)
            if was is None:
                new = Conversation(id=id_, brand=scope.brand, user=scope.user, name=name, started=at)
                put(db, "conversations", "id", row_of(new, queue=""))
            newer = "SELECT 1 FROM replies WHERE run_id = ? AND events > ?"
            if reply and not db.execute(newer, (reply.run_id, reply.events)).fetchone():
                put(db, "replies", "run_id", row_of(reply, conversation=id_, brand=scope.brand, day=day))
            _add(db, scope.brand, id_, entries)
            _settle(db, was or new, facts if was and was.started <= at else facts | {"day": day})

        await self._database.write(write, about=id_)

    async def act(
        self, brand: str, id_: str, deeds: Callable[[Conversation], Sequence[Entry]], **facts: str
    ) -> None:
        """Adds the entries that `deeds` gives, or raises, for the conversation as it stands just then."""

        def write(db: Connection) -> None:
            if was := _conversation(db, brand, id_):
                _add(db, brand, id_, deeds(was))
                _settle(db, was, facts)

        await self._database.write(write, about=id_)

    async def deliver(
        self, brand: str, id_: str, was: Collection[Delivery], now: Delivery, keys: Collection[str]
    ) -> list[Entry]:
        """Moves those of the messages on whose delivery `was` one of these, and gives them."""

        def write(db: Connection) -> list[Entry]:
            thread = _thread(db, brand, id_)
            moved = [each for each in (thread.entries if thread else ()) if each.key in keys]
            moved = [each for each in moved if each.delivery in was]
            if thread and moved:
                sql = "UPDATE entries SET delivery = ? WHERE conversation = ? AND key = ?"
                db.executemany(sql, [(now, id_, each.key) for each in moved])
                _settle(db, thread.conversation, {})
            return moved

        return await self._database.write(write, about=id_, durable=now == "mailing")

    async def get(self, brand: str, id_: str) -> Conversation | None:
        return await self._read(lambda db: _conversation(db, brand, id_), None)

    async def thread(self, brand: str, id_: str) -> Thread | None:
        return await self._read(lambda db: _thread(db, brand, id_), None)

    async def entries(self, id_: str) -> list[Entry]:
        return await self._read(lambda db: _entries(db, id_), [])

    async def of_run(self, brand: str, run_id: str) -> Conversation | None:
        return await self._one(brand, "id = (SELECT conversation FROM replies WHERE run_id = ?)", run_id)

    async def ticket_closed(self, staff: Scope, ticket: str) -> None:
        """Its conversation is closed with it."""
        if found := await self._one(staff.brand, "queue = 'open' AND ticket = upper(?)", ticket):
            closed = Entry(key=f"{found.ticket}:closed", at=time.time(), kind="closed", by=staff.user)
            await self.act(staff.brand, found.id, lambda _: [closed], ticket="")

    async def matching(
        self, brand: str, filters: listing.Filters, after: str | None = None, limit: int = 50
    ) -> listing.Page:
        return await self._database.read(lambda db: listing.matching(db, brand, filters, after, limit))

    async def queued(
        self, brand: str, queue: str, assignee: str | None = None, after: str | None = None, limit: int = 50
    ) -> listing.Page:
        return await self._database.read(lambda db: listing.queued(db, brand, queue, assignee, after, limit))

    async def count_open(self, brand: str, assignee: str | None = None) -> int:
        return await self._read(lambda db: listing.count_open(db, brand, assignee), 0)

    async def undelivered(self, brand: str, before: float) -> set[str]:
        """The conversations with a message from before then that the customer has not seen."""
        sql = "SELECT conversation FROM entries WHERE delivery = 'pending' AND brand = ? AND at < ?"
        return await self._read(lambda db: {row[0] for row in db.execute(sql, (brand, before))}, set())

    async def message_arrived(self, id_: str) -> list[tuple[int, str]]:
        """Notes it on the runs that may wait for staff. Give the result to `message_read`."""
        open_ = "conversation = ? AND for_staff = 1 AND status IN ('running', 'waiting')"
        if not await self._read(
            lambda db: db.execute(f"SELECT 1 FROM replies WHERE {open_}", [id_]).fetchall(), []
        ):
            return []
        sql = f"UPDATE replies SET arrived = arrived + 1 WHERE {open_} RETURNING arrived, run_id"
        return await self._database.write(
            lambda db: [(row[0], row[1]) for row in db.execute(sql, [id_]).fetchall()], about=id_
        )

    async def message_read(self, id_: str, arrival: Sequence[tuple[int, str]]) -> None:
        """It speaks for any earlier message too, whose reading may have been cut off."""
        sql = 'UPDATE replies SET "read" = ? WHERE run_id = ? AND "read" < ?'
        if rows := [(number, run_id, number) for number, run_id in arrival]:
            await self._database.write(lambda db: db.executemany(sql, rows).rowcount, about=id_)

    async def has_unread(self, run_id: str) -> bool:
        sql = 'SELECT 1 FROM replies WHERE run_id = ? AND arrived > "read"'
        return await self._read(lambda db: bool(db.execute(sql, [run_id]).fetchall()), False)

    async def tallies(self, brand: str, first: date, last: date) -> dict[str, Counter[str]]:
        return await self._read(lambda db: tallies.by_day(db, brand, first, last), {})

    async def unanswered(self, brand: str, first: date, last: date, embedder: str) -> list[gaps.Gap]:
        return await self._read(lambda db: gaps.questions(db, brand, first, last, embedder), [])

    async def misses(self, brand: str, first: date, last: date) -> list[tuple[str, Miss]]:
        return await self._read(lambda db: gaps.misses(db, brand, first, last), [])

    async def keep_vectors(self, embedder: str, by_run: Mapping[str, bytes]) -> None:
        await self._database.write(lambda db: gaps.keep_vectors(db, embedder, by_run))

    async def version(self, brand: str) -> int:
        return int(await self._of_brand(brand, "version"))

    async def changed(self, brand: str, after: int) -> dict[str, int]:
        """The version of each conversation that has changed since the brand's was `after`."""
        sql = "SELECT id, version FROM conversations WHERE brand = ? AND version > ?"
        return await self._read(lambda db: {row[0]: row[1] for row in db.execute(sql, (brand, after))}, {})

    async def read_up_to(self, brand: str) -> float:
        return await self._of_brand(brand, "read_up_to")

    async def note_read(self, brand: str, moment: float) -> None:
        sql = """INSERT INTO brands VALUES (:brand, 0, :moment)
            ON CONFLICT (brand) DO UPDATE SET read_up_to = :moment WHERE brands.read_up_to >= 0"""
        await self._database.write(lambda db: db.execute(sql, {"brand": brand, "moment": moment}).rowcount)

    async def forget_runs(
        self, brand: str, run_ids: Collection[str], before: float
    ) -> list[tuple[Scope, str]]:
        """With what staff wrote beside them `before` then. Gives those messages' users and keys."""

        def delete(db: Connection) -> list[tuple[Scope, str]]:
            sql = "DELETE FROM replies WHERE brand = ? AND run_id = ? RETURNING conversation"
            touched = {row[0] for each in run_ids for row in db.execute(sql, (brand, each)).fetchall()}
            return _forget(db, brand, touched, run_ids, before)

        return await self._database.write(delete) if self._database.exists else []

    async def forget_runless(self, brand: str, before: float) -> list[tuple[Scope, str]]:
        """As `forget_runs`, for those that a ticket or a later message had kept beyond their runs."""
        sql = "SELECT id FROM conversations WHERE brand = ? AND started < ? AND replies = 0 AND ticket = ''"
        ids: list[str] = await self._read(lambda db: [r[0] for r in db.execute(sql, (brand, before))], [])
        return await self._database.write(lambda db: _forget(db, brand, ids, (), before)) if ids else []

    async def erase(self, scope: Scope) -> None:
        def delete(db: Connection) -> None:
            sql = "SELECT * FROM conversations WHERE brand = :brand AND user = :user"
            for row in db.execute(sql, dict(scope)).fetchall():
                _settle(db, record_in(Conversation, row), None)

        if self._database.exists:
            await self._database.write(delete, durable=True)
            await self._database.scrub()

    async def _read(self, work: Callable[[Connection], T], otherwise: T) -> T:
        return await self._database.read(work) if self._database.exists else otherwise

    async def _one(self, brand: str, condition: str, value: str) -> Conversation | None:
        sql = f"SELECT * FROM conversations WHERE brand = ? AND {condition}"
        row = await self._read(lambda db: db.execute(sql, (brand, value)).fetchone(), None)
        return record_in(Conversation, row) if row else None

    async def _of_brand(self, brand: str, column: str) -> float:
        sql = f"SELECT {column} FROM brands WHERE brand = ?"
        row = await self._read(lambda db: db.execute(sql, [brand]).fetchone(), None)
        return row[0] if row else 0


def _settle(db: Connection, was: Conversation, facts: Mapping[str, str] | None) -> None:
    """Works out its row, words and tallies from its replies and entries. With no `facts`, deletes it."""
    if facts is None:  # only in a write that runs alone
        tallies.recount(db, was, {})
        db.execute("DELETE FROM conversations WHERE id = ?", [was.id])
        return
    replies, entries = _replies(db, was.id), _entries(db, was.id)
    now = settled(was.model_copy(update=facts), replies, entries)
    words = words_of(now, replies, entries)
    had = {word for (word,) in db.execute("SELECT word FROM words WHERE conversation = ?", [was.id])}
    db.executemany(
        "DELETE FROM words WHERE conversation = ? AND word = ?", [(was.id, w) for w in had - words]
    )
    if now.started != was.started:
        db.execute("UPDATE words SET started = ? WHERE conversation = ?", (now.started, was.id))
    new = [(was.id, was.brand, word, now.started) for word in words - had]
    for rows in (new[start : start + _ROWS_AT_ONCE] for start in range(0, len(new), _ROWS_AT_ONCE)):
        marks = ", ".join(["(?, ?, ?, ?)"] * len(rows))
        db.execute(f"INSERT INTO words VALUES {marks}", [value for row in rows for value in row])
    # Last, as it locks the brand's row until the commit. So versions become visible in order.
    count = """INSERT INTO brands VALUES (?, 1, 0)
        ON CONFLICT (brand) DO UPDATE SET version = brands.version + 1 RETURNING version"""
    (version,) = db.execute(count, [was.brand]).fetchall()[0]
    put(db, "conversations", "id", row_of(now, queue=queue_of(now.state), version=version))
    tallies.recount(db, now, tallies.counts_of(now, replies, entries))


def _forget(
    db: Connection, brand: str, ids: Collection[str], run_ids: Collection[str], before: float
) -> list[tuple[Scope, str]]:
    forgotten = []
    for thread in filter(None, (_thread(db, brand, each) for each in ids)):
        was, messages = thread.conversation, [each for each in thread.entries if each.kind == "message"]
        old = [each.key for each in messages if each.at < before]
        forgotten += [(was.scope, key) for key in old]
        keys = [*old, *(each.key for each in thread.entries if each.run_id in run_ids)]
        db.executemany("DELETE FROM entries WHERE conversation = ? AND key = ?", [(was.id, k) for k in keys])
        _settle(db, was, {} if thread.replies or was.ticket or len(old) < len(messages) else None)
    return forgotten


def _add(db: Connection, brand: str, id_: str, entries: Sequence[Entry]) -> None:
    for row in (row_of(each, conversation=id_, brand=brand) for each in entries):
        db.execute(f"{insertion('entries', row)} ON CONFLICT DO NOTHING", row)


def _conversation(db: Connection, brand: str, id_: str) -> Conversation | None:
    row = db.execute("SELECT * FROM conversations WHERE id = ?", [id_]).fetchone()
    return record_in(Conversation, row) if row and row["brand"] == brand else None


def _thread(db: Connection, brand: str, id_: str) -> Thread | None:
    conversation = _conversation(db, brand, id_)
    return Thread(conversation, _replies(db, id_), _entries(db, id_)) if conversation else None


def _replies(db: Connection, id_: str) -> list[Reply]:
    rows = db.execute("SELECT * FROM replies WHERE conversation = ? ORDER BY at", [id_])
    return [record_in(Reply, row) for row in rows]


def _entries(db: Connection, id_: str) -> list[Entry]:
    rows = db.execute("SELECT * FROM entries WHERE conversation = ? ORDER BY at, key", [id_])
    return [record_in(Entry, row) for row in rows]
