"""Where conversations go that need a person: the interface, and the inbox that needs no help desk."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal, Protocol

from planhop.core.record import Record
from planhop.core.scope import Scope
from planhop.store.database import Connection, Schema, Store

_VERSION_1 = (
    """CREATE TABLE tickets (
            position INTEGER PRIMARY KEY, brand TEXT NOT NULL, id TEXT NOT NULL, user TEXT NOT NULL,
            conversation TEXT NOT NULL, open INTEGER NOT NULL, data TEXT NOT NULL, UNIQUE (brand, id))""",
    "CREATE UNIQUE INDEX one_open ON tickets (brand, user, conversation) WHERE open = 1",
    """CREATE TABLE transfers (
            brand TEXT NOT NULL, user TEXT NOT NULL, key TEXT NOT NULL, ticket TEXT NOT NULL,
            PRIMARY KEY (brand, user, key),
            FOREIGN KEY (brand, ticket) REFERENCES tickets (brand, id) ON DELETE CASCADE)""",
    # So that the number of an erased ticket is never given out again.
    "CREATE TABLE counters (brand TEXT PRIMARY KEY, last INTEGER NOT NULL)",
    """CREATE TABLE outbox (
            position INTEGER PRIMARY KEY, brand TEXT NOT NULL, ticket TEXT NOT NULL,
            mark TEXT NOT NULL UNIQUE, data TEXT NOT NULL, held_until REAL NOT NULL,
            FOREIGN KEY (brand, ticket) REFERENCES tickets (brand, id) ON DELETE CASCADE)""",
    "CREATE INDEX of_ticket ON outbox (brand, ticket)",
)
SCHEMA = Schema("inbox", (_VERSION_1,))


class Line(Record):
    speaker: Literal["customer", "assistant"]
    text: str


class Transfer(Record):
    """One passing of a conversation to staff."""

    conversation: str
    customer: str = ""
    """The id of the customer that the conversation is bound to, if any."""
    contact: str = ""
    """An e-mail address or a telephone number. Without `customer`, nothing proves whose it is."""
    summary: str
    transcript: tuple[Line, ...]
    """From the start of the conversation."""


class Ticket(Transfer):
    """A conversation's transfers: all their summaries, and the latest transcript."""

    id: str
    user: str
    opened: datetime
    transfers: int = 1
    at_desk: str = ""
    """The address of its page at the help desk, once it is there."""
    unsent: int = 0
    """How many of its transfers still wait for the help desk to take them."""


class Inbox(Protocol):
    """A conversation has at most one open ticket."""

    async def file(self, scope: Scope, transfer: Transfer, key: str) -> Ticket:
        """Opens the conversation's ticket or adds to it, once for each key."""

    async def filed(self, scope: Scope, key: str) -> Ticket | None:
        """The ticket that this key went to. `None` says that it surely went nowhere."""

    async def open_for(self, scope: Scope, conversation: str) -> Ticket | None: ...

    async def tickets(self, scope: Scope) -> Sequence[Ticket]:
        """The open ones of every user of the brand, oldest first."""

    async def close_ticket(self, scope: Scope, ticket_id: str) -> bool:
        """Of any user of the brand. False if there is no such open ticket."""

    def resume(self) -> None:
        """Goes on, in the background, with what an earlier process left unsent."""


class EmbeddedInbox:
    def __init__(self, store: Store) -> None:
        self._database = store.database(SCHEMA)

    async def file(self, scope: Scope, transfer: Transfer, key: str) -> Ticket:
        return await self._database.write(
            lambda db: _filed(db, scope, key) or self._add(db, scope, transfer, key), durable=True
        )

    async def filed(self, scope: Scope, key: str) -> Ticket | None:
        return await self._database.read(lambda db: _filed(db, scope, key))

    async def open_for(self, scope: Scope, conversation: str) -> Ticket | None:
        return await self._database.read(lambda db: _open_for(db, scope, conversation))

    async def tickets(self, scope: Scope) -> Sequence[Ticket]:
        return await self._database.read(lambda db: _tickets(db, scope, "open = 1"))

    async def close_ticket(self, scope: Scope, ticket_id: str) -> bool:
        sql = "UPDATE tickets SET open = 0 WHERE brand = ? AND id = upper(?) AND open = 1"
        return await self._database.write(lambda db: db.execute(sql, (scope.brand, ticket_id)).rowcount > 0)

    def resume(self) -> None:
        """Nothing is ever sent from here."""

    async def erase(self, scope: Scope) -> None:
        sql = "DELETE FROM tickets WHERE brand = ? AND user = ?"
        await self._database.write(lambda db: db.execute(sql, (scope.brand, scope.user)).rowcount)
        await self._database.scrub()

    def _add(self, db: Connection, scope: Scope, transfer: Transfer, key: str) -> Ticket:
        earlier = _open_for(db, scope, transfer.conversation)
        ticket = _added_to(earlier, transfer) if earlier else _opened(db, scope, transfer)
        db.execute(
            "INSERT INTO tickets (brand, id, user, conversation, open, data) VALUES (?, ?, ?, ?, 1, ?) "
            "ON CONFLICT (brand, id) DO UPDATE SET data = excluded.data",
            (scope.brand, ticket.id, scope.user, ticket.conversation, ticket.model_dump_json()),
        )
        db.execute("INSERT INTO transfers VALUES (?, ?, ?, ?)", (scope.brand, scope.user, key, ticket.id))
        return ticket


def _tickets(db: Connection, scope: Scope, condition: str, *values: str) -> list[Ticket]:
    unsent = "SELECT count(*) FROM outbox WHERE brand = tickets.brand AND ticket = tickets.id"
    sql = f"SELECT data, ({unsent}) FROM tickets WHERE brand = ? AND {condition} ORDER BY position"
    rows = db.execute(sql, (scope.brand, *values))
    return [Ticket.model_validate_json(data).model_copy(update={"unsent": count}) for data, count in rows]


def _filed(db: Connection, scope: Scope, key: str) -> Ticket | None:
    condition = "id = (SELECT ticket FROM transfers WHERE brand = ? AND user = ? AND key = ?)"
    return next(iter(_tickets(db, scope, condition, scope.brand, scope.user, key)), None)


def _open_for(db: Connection, scope: Scope, conversation: str) -> Ticket | None:
    condition = "user = ? AND conversation = ? AND open = 1"
    return next(iter(_tickets(db, scope, condition, scope.user, conversation)), None)


def _opened(db: Connection, scope: Scope, transfer: Transfer) -> Ticket:
    sql = """INSERT INTO counters VALUES (?, 1)
        ON CONFLICT (brand) DO UPDATE SET last = counters.last + 1 RETURNING last"""
    (number,) = db.execute(sql, (scope.brand,)).fetchall()[0]
    return Ticket(**dict(transfer), id=f"T{number}", user=scope.user, opened=datetime.now(UTC))


def _added_to(ticket: Ticket, transfer: Transfer) -> Ticket:
    changes = {
        "customer": transfer.customer or ticket.customer,
        "contact": transfer.contact or ticket.contact,
        "summary": f"{ticket.summary}\n\n{transfer.summary}",
        "transcript": transfer.transcript,
        "transfers": ticket.transfers + 1,
    }
    return ticket.model_copy(update=changes)
