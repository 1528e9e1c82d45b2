"""An inbox that keeps each transfer in the store first, and then sees it to a help desk, once."""

import asyncio
import hashlib
import logging
import re
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Protocol

from planhop.core.errors import OutcomeUnknownError, PlanhopError, StoreError, ToolError
from planhop.core.record import Record
from planhop.core.scope import Scope
from planhop.shop.orders.addresses import EMAIL
from planhop.shop.services import Connector, Services
from planhop.shop.settings import SupportSettings
from planhop.shop.support.inbox import EmbeddedInbox, Ticket, Transfer
from planhop.store.database import Connection

_TRANSCRIPT_BYTES = 40_000  # Zendesk takes 64 KB in all
# Both desks run a note as a Liquid template and show it as Markdown, and Chatwoot alerts whom it mentions.
_INSIDE_MARKUP = re.compile(r"(?<=\{)(?=[{%])|(?<=\])(?=[(\[:])|(?<=\()(?=mention:)|(?<=<)(?=[\w/!])")

_WAITING = "FROM outbox JOIN tickets USING (brand) WHERE brand = ? AND id = ticket AND open = 1"

_log = logging.getLogger(__name__)

# Both in HTTP time-outs. A try must end well before its hold does, as its last request may still land.
_LONGEST_TRY = 5
_HELD_FOR = 10


class Note(Record):
    ticket: str
    mark: str
    """In the text, and on a ticket that the note opens, so that both can be found again."""
    email: str
    text: str


class HelpDesk(Connector, Protocol):
    """Its tickets go by its own numbers. One that has been deleted counts as closed, and holds nothing."""

    pages: str
    """With a number after it, the address of that ticket's page for staff."""

    async def open(self, note: Note) -> int: ...

    async def opened_by(self, note: Note) -> int | None: ...

    async def add(self, number: int, note: Note) -> None: ...

    async def holds(self, number: int, note: Note) -> bool: ...

    def closed_among(self, numbers: Sequence[int]) -> AsyncIterator[int]: ...

    async def resolve(self, number: int) -> None: ...


def note_for(ticket: Ticket, transfer: Transfer, key: str) -> Note:
    mark = "planhop-" + hashlib.sha256(repr((ticket.id, ticket.opened, key)).encode()).hexdigest()[:24]
    doubt = " (not verified)" if ticket.contact and not ticket.customer else ""
    heading = (
        f"Ticket {ticket.id} from the assistant ({mark})\nContact: {ticket.contact or 'none given'}{doubt}"
    )
    text = "\n\n".join([heading, transfer.summary, *_transcript(transfer)])
    email = ticket.contact if EMAIL.fullmatch(ticket.contact) else ""
    return Note(ticket=ticket.id, mark=mark, email=email.lower(), text=_INSIDE_MARKUP.sub(" ", text))


def _transcript(transfer: Transfer) -> list[str]:
    """The latest that fits. Each turn is one line, so that nobody's text can pass for another's."""
    lines = [f"{line.speaker.capitalize()}: {' '.join(line.text.split())}" for line in transfer.transcript]
    sizes = accumulate(len(_INSIDE_MARKUP.sub(" ", line).encode()) + 2 for line in reversed(lines))
    left_out = sum(size > _TRANSCRIPT_BYTES for size in sizes)
    heading = f"Transcript, without its first {left_out} messages" if left_out else "Transcript"
    return [heading, *lines[left_out:]]


class Outbox(EmbeddedInbox):
    """The embedded inbox, with a queue of what the help desk has not taken yet."""

    async def waiting(self, brand: str) -> list[Note]:
        """The oldest note of each open ticket. The later ones must wait for it."""
        oldest = f"SELECT min(outbox.position) {_WAITING} GROUP BY ticket"
        sql = f"SELECT data FROM outbox WHERE position IN ({oldest}) ORDER BY position"
        rows = await self._database.read(lambda db: db.execute(sql, (brand,)).fetchall())
        return [Note.model_validate_json(row[0]) for row in rows]

    async def hold(self, note: Note, seconds: float) -> bool:
        """Keeps every process from sending it for so long. False if it is held already, or gone."""
        now = time.time()
        sql = "UPDATE outbox SET held_until = ? WHERE mark = ? AND held_until <= ?"
        return await self._database.write(
            lambda db: db.execute(sql, (now + seconds, note.mark, now)).rowcount > 0
        )

    async def release(self, note: Note) -> None:
        sql = "UPDATE outbox SET held_until = 0 WHERE mark = ?"
        await self._database.write(lambda db: db.execute(sql, (note.mark,)).rowcount)

    async def page_of(self, brand: str, ticket_id: str) -> str:
        """Of an open ticket, if it has reached a desk."""
        sql = "SELECT data FROM tickets WHERE brand = ? AND id = upper(?) AND open = 1"
        row = await self._database.read(lambda db: db.execute(sql, (brand, ticket_id)).fetchone())
        return Ticket.model_validate_json(row[0]).at_desk if row else ""

    async def sent(self, brand: str, note: Note, page: str) -> None:
        def record(db: Connection) -> None:
            db.execute("DELETE FROM outbox WHERE mark = ?", (note.mark,))
            which = (brand, note.ticket)
            if row := db.execute("SELECT data FROM tickets WHERE brand = ? AND id = ?", which).fetchone():
                ticket = Ticket.model_validate_json(row[0]).model_copy(update={"at_desk": page})
                sql = "UPDATE tickets SET data = ? WHERE brand = ? AND id = ?"
                db.execute(sql, (ticket.model_dump_json(), *which))

        await self._database.write(record)

    async def closed_at_desk(self, brand: str, ticket_id: str) -> None:
        """It stays open if it has a note that staff have not seen."""
        sql = (
            f"UPDATE tickets SET open = 0 WHERE brand = ? AND id = ? AND id NOT IN (SELECT ticket {_WAITING})"
        )
        await self._database.write(lambda db: db.execute(sql, (brand, ticket_id, brand)).rowcount)

    def _add(self, db: Connection, scope: Scope, transfer: Transfer, key: str) -> Ticket:
        ticket = super()._add(db, scope, transfer, key)
        note = note_for(ticket, transfer, key)
        row = (scope.brand, ticket.id, note.mark, note.model_dump_json())
        db.execute("INSERT INTO outbox (brand, ticket, mark, data, held_until) VALUES (?, ?, ?, ?, 0)", row)
        return ticket


class _Sender:
    """Takes the outbox's notes to the help desk, in the background, for as long as any are left."""

    def __init__(self, help_desk: HelpDesk, outbox: Outbox, services: Services, retry_seconds: float) -> None:
        self._help_desk, self._outbox, self._brand = help_desk, outbox, services.brand
        self._timeout, self._retry_seconds = services.http.settings.timeout, retry_seconds
        self._task: asyncio.Task[None] | None = None
        self._wanted, self._next_round = asyncio.Event(), asyncio.Event()

    def go(self) -> asyncio.Event:
        """The event is set when all that waits now has been tried."""
        self._wanted.set()
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._rounds())
        return self._next_round

    async def stop(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    def number_in(self, page: str) -> int | None:
        """`None` also for another desk's page, whose number would be a stranger's ticket here."""
        return (
            int(page.removeprefix(self._help_desk.pages)) if page.startswith(self._help_desk.pages) else None
        )

    async def is_closed(self, number: int) -> bool:
        return number in [each async for each in self._help_desk.closed_among([number])]

    async def _rounds(self) -> None:
        while True:
            self._wanted.clear()
            this_round, self._next_round = self._next_round, asyncio.Event()
            try:
                all_gone = await self._round()
            except StoreError as error:
                _log.warning("tickets wait for the help desk: %s", error)
                all_gone = False
            this_round.set()
            if all_gone and not self._wanted.is_set():
                return
            with suppress(TimeoutError):
                async with asyncio.timeout(self._retry_seconds):
                    await self._wanted.wait()

    async def _round(self) -> bool:
        """Tries each note once, and with it those that waited behind it. True if none is left."""
        tried: set[Note] = set()
        while True:
            waiting = await self._outbox.waiting(self._brand)
            untried = [note for note in waiting if note not in tried]
            if not untried:
                return not waiting
            tried.update(untried)
            for note in untried:
                await self._try(note)

    async def _try(self, note: Note) -> None:
        if not await self._outbox.hold(note, _HELD_FOR * self._timeout):
            return
        try:
            async with asyncio.timeout(_LONGEST_TRY * self._timeout):
                number = await self._delivered(note)
        except (PlanhopError, TimeoutError) as error:
            _log.warning("ticket %s waits for the help desk: %s", note.ticket, str(error) or "it is slow")
            if not isinstance(error, OutcomeUnknownError | TimeoutError):
                await self._outbox.release(note)
            return
        await self._outbox.sent(self._brand, note, f"{self._help_desk.pages}{number}")

    async def _delivered(self, note: Note) -> int:
        """It looks before it writes, since an earlier try may have got through."""
        number, arrived = await self._look_for(note)
        if number and arrived:
            return number
        try:
            if not number or await self.is_closed(number):
                return await self._help_desk.open(note)
            await self._help_desk.add(number, note)
            return number
        except OutcomeUnknownError:
            with suppress(ToolError):
                number, arrived = await self._look_for(note)
            if number and arrived:
                return number
            raise

    async def _look_for(self, note: Note) -> tuple[int | None, bool]:
        """The desk's ticket that it belongs in, and whether it is in it."""
        known = self.number_in(await self._outbox.page_of(self._brand, note.ticket))
        number = await self._help_desk.opened_by(note) or known
        return number, bool(number and await self._help_desk.holds(number, note))


class HelpDeskInbox:
    def __init__(self, help_desk: HelpDesk, settings: SupportSettings, services: Services) -> None:
        self._help_desk, self._patience, self._brand = help_desk, settings.patience, services.brand
        self._outbox = Outbox(services.store)
        self._sender = _Sender(help_desk, self._outbox, services, settings.retry_seconds)

    async def file(self, scope: Scope, transfer: Transfer, key: str) -> Ticket:
        await self.open_for(scope, transfer.conversation)  # staff may have closed it
        ticket = await self._outbox.file(scope, transfer, key)
        await self._send()
        return await self._outbox.filed(scope, key) or ticket

    async def filed(self, scope: Scope, key: str) -> Ticket | None:
        self.resume()
        return await self._outbox.filed(scope, key)

    async def open_for(self, scope: Scope, conversation: str) -> Ticket | None:
        if ticket := await self._outbox.open_for(scope, conversation):
            await self._follow_help_desk([ticket])
        return await self._outbox.open_for(scope, conversation)

    async def tickets(self, scope: Scope) -> Sequence[Ticket]:
        await asyncio.gather(self._send(), self._follow_help_desk(await self._outbox.tickets(scope)))
        return await self._outbox.tickets(scope)

    async def close_ticket(self, scope: Scope, ticket_id: str) -> bool:
        """At the desk first. What has not reached the desk is no longer sent."""
        if number := self._sender.number_in(await self._outbox.page_of(scope.brand, ticket_id)):
            try:
                await self._help_desk.resolve(number)
            except (ToolError, OutcomeUnknownError):
                if not await self._sender.is_closed(number):
                    raise
        return await self._outbox.close_ticket(scope, ticket_id)

    def resume(self) -> None:
        self._sender.go()

    async def probe(self) -> str:
        return await self._help_desk.probe()

    async def close(self) -> None:
        await self._sender.stop()

    async def _send(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._sender.go().wait(), self._patience)

    async def _follow_help_desk(self, tickets: Sequence[Ticket]) -> None:
        """Closes those that staff have closed there. If the desk can't say, they stay as they are."""
        there = {number: each.id for each in tickets if (number := self._sender.number_in(each.at_desk))}
        try:
            async with asyncio.timeout(self._patience):
                async for number in self._help_desk.closed_among([*there]):
                    await self._outbox.closed_at_desk(self._brand, there[number])
        except (PlanhopError, TimeoutError) as error:
            _log.warning("the help desk did not say which tickets are closed: %s", str(error) or "it is slow")
