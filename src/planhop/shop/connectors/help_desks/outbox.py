"""The embedded inbox, with a queue of what a help desk has not taken yet."""

import time

from planhop.core.scope import Scope
from planhop.shop.connectors.help_desks.desk import Note, note_for
from planhop.shop.support.embedded import EmbeddedInbox
from planhop.shop.support.inbox import Ticket, Transfer
from planhop.store.database import Connection

_WAITING = "FROM outbox JOIN tickets USING (brand) WHERE brand = ? AND id = ticket AND open = 1"


class Outbox(EmbeddedInbox):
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
