"""An inbox that keeps each transfer in the store first, and then sees it to a help desk, once."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress

from planhop.core.errors import OutcomeUnknownError, PlanhopError, ToolError
from planhop.core.scope import Scope
from planhop.shop.connectors.help_desks.courier import Courier
from planhop.shop.connectors.help_desks.desk import Desk
from planhop.shop.connectors.help_desks.outbox import Outbox
from planhop.shop.services import Services
from planhop.shop.support.inbox import Ticket, Transfer
from planhop.shop.support.settings import SupportSettings

_log = logging.getLogger(__name__)


class Relay:
    def __init__(self, desk: Desk, settings: SupportSettings, services: Services) -> None:
        self._desk, self._patience, self._brand = desk, settings.patience, services.brand
        self._outbox = Outbox(services.store)
        self._courier = Courier(desk, self._outbox, services, settings.retry_seconds)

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
            await self._follow_desk([ticket])
        return await self._outbox.open_for(scope, conversation)

    async def tickets(self, scope: Scope) -> Sequence[Ticket]:
        await asyncio.gather(self._send(), self._follow_desk(await self._outbox.tickets(scope)))
        return await self._outbox.tickets(scope)

    async def close_ticket(self, scope: Scope, ticket_id: str) -> bool:
        """At the desk first. What has not reached the desk is no longer sent."""
        if number := self._courier.number_in(await self._outbox.page_of(scope.brand, ticket_id)):
            try:
                await self._desk.resolve(number)
            except (ToolError, OutcomeUnknownError):
                if not await self._courier.is_closed(number):
                    raise
        return await self._outbox.close_ticket(scope, ticket_id)

    def resume(self) -> None:
        self._courier.go()

    async def probe(self) -> str:
        return await self._desk.probe()

    async def close(self) -> None:
        await self._courier.stop()

    async def _send(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._courier.go().wait(), self._patience)

    async def _follow_desk(self, tickets: Sequence[Ticket]) -> None:
        """Closes those that staff have closed there. If the desk can't say, they stay as they are."""
        there = {number: each.id for each in tickets if (number := self._courier.number_in(each.at_desk))}
        try:
            async with asyncio.timeout(self._patience):
                async for number in self._desk.closed_among([*there]):
                    await self._outbox.closed_at_desk(self._brand, there[number])
        except (PlanhopError, TimeoutError) as error:
            _log.warning("the help desk did not say which tickets are closed: %s", str(error) or "it is slow")
