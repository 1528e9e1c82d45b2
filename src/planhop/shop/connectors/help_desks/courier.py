"""Takes the outbox's notes to the desk, in the background, for as long as any are left."""

import asyncio
import logging
from contextlib import suppress

from planhop.core.errors import OutcomeUnknownError, PlanhopError, StoreError, ToolError
from planhop.shop.connectors.help_desks.desk import Desk, Note
from planhop.shop.connectors.help_desks.outbox import Outbox
from planhop.shop.services import Services

_log = logging.getLogger(__name__)

# Both in HTTP time-outs. A try must end well before its hold does, as its last request may still land.
_LONGEST_TRY = 5
_HELD_FOR = 10


class Courier:
    def __init__(self, desk: Desk, outbox: Outbox, services: Services, retry_seconds: float) -> None:
        self._desk, self._outbox, self._brand = desk, outbox, services.brand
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
        return int(page.removeprefix(self._desk.pages)) if page.startswith(self._desk.pages) else None

    async def is_closed(self, number: int) -> bool:
        return number in [each async for each in self._desk.closed_among([number])]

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
        await self._outbox.sent(self._brand, note, f"{self._desk.pages}{number}")

    async def _delivered(self, note: Note) -> int:
        """It looks before it writes, since an earlier try may have got through."""
        number, arrived = await self._look_for(note)
        if number and arrived:
            return number
        try:
            if not number or await self.is_closed(number):
                return await self._desk.open(note)
            await self._desk.add(number, note)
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
        number = await self._desk.opened_by(note) or known
        return number, bool(number and await self._desk.holds(number, note))
