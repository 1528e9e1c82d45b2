"""`Planhop.shop`."""

from __future__ import annotations

import os
from datetime import date
from itertools import islice
from typing import TYPE_CHECKING

from planhop.app.awaitables import Background, call
from planhop.conversations.store import ConversationStore
from planhop.core.blocks import Card
from planhop.core.errors import InputError
from planhop.core.scope import Scope
from planhop.shop.settings import VIRTUAL_TRY_ON

if TYPE_CHECKING:
    from planhop.app.recording import Recorder
    from planhop.conversations.report import ShopReport
    from planhop.shop.importing import ImportReport
    from planhop.shop.shop import Shop
    from planhop.shop.support.inbox import Ticket
    from planhop.shop.try_on.service import TryOnService


class ShopCalls:
    """What a shop's site and staff do. Customers talk to the shop through `ask`."""

    def __init__(self, shop: Shop, scope: Scope, background: Background, recorder: Recorder) -> None:
        self._shop, self._scope, self._background, self._recorder = shop, scope, background, recorder

    @property
    def name(self) -> str:
        """The shop's name, from the settings."""
        return self._shop.settings.name

    @property
    def photo_terms(self) -> str | None:
        """What a shopper agrees to by giving a photo. `None` where there is no virtual try-on."""
        try_on = self._try_on()
        return try_on.terms if try_on else None

    @call
    async def import_products(self, file: str | os.PathLike[str], *, whole: bool = False) -> ImportReport:
        """Adds or replaces the products of a Shopify, WooCommerce or Magento export.

        Those that it unpublishes are withdrawn. If it is the `whole` catalogue, so are those that it lacks.
        """
        return await self._shop.import_products(file, whole=whole)

    @call
    async def remove_products(self, *ids: str) -> None:
        """Takes products off sale, until an import brings them back. An id is a Shopify handle or a SKU."""
        await self._shop.remove_products(ids)

    @call
    async def products(self, *, limit: int = 24) -> list[Card]:
        """Gives cards for the first `limit` products that are in stock."""
        from planhop.shop.catalogue.presentation import card

        if limit < 1:
            raise InputError(f"can't give {limit} products; ask for 1 or more")
        await self._shop.open()
        inventory = await self._shop.catalogue.inventory()
        stocked = ([offer for offer in each.offers if offer.variant.in_stock] for each in inventory.listings)
        return [card(offers) for offers in islice(filter(None, stocked), limit)]

    @call
    async def token(self, customer_id: str) -> str:
        """Makes a token for a customer who has signed in on the shop's site. It lasts an hour."""
        await self._shop.open()
        if await self._shop.commerce.customer(customer_id) is None:
            raise InputError(f"there is no customer {customer_id!r}; give the id that the shop knows them by")
        return self._shop.customers.token_for(customer_id)

    @call
    async def customer_in(self, token: str) -> str:
        """The id of the customer that a token vouches for. Any other text is an `InputError`."""
        return self._shop.customers.customer_in(token)

    @call
    async def sign_in(self, conversation: str, token: str) -> None:
        """Signs this user's conversation in as the token's customer."""
        await self._shop.open()
        await self._shop.customers.sign_in(self._scope, conversation, token)

    @call
    async def give_photo(self, conversation: str, photo: bytes, *, consent: bool) -> None:
        """Takes a photo for the next try-on. `consent` says that the shopper agreed to `photo_terms`."""
        if (try_on := self._try_on()) is None:
            raise InputError("this shop has no virtual try-on; add a [shop.try_on] table to the settings")
        if not isinstance(photo, bytes):
            raise InputError("the photo must be a file's bytes; give Path(...).read_bytes()")
        await try_on.give(self._scope, conversation, photo, consent=consent)

    @call
    async def picture(self, conversation: str, url: str) -> bytes | None:
        """The JPEG that a try-on's image block names. `None` once it has expired, or if it is another's."""
        try_on = self._try_on()
        return await try_on.picture(self._scope, conversation, url) if try_on else None

    @call
    async def tickets(self) -> list[Ticket]:
        """Lists the brand's open tickets, oldest first."""
        return list(await self._shop.inbox.tickets(self._scope))

    @call
    async def close_ticket(self, ticket_id: str) -> None:
        """Closes an open ticket."""
        if not await self._shop.inbox.close_ticket(self._scope, ticket_id):
            raise InputError(f"there is no open ticket {ticket_id!r}; `planhop shop tickets` lists them")
        await ConversationStore(self._shop.services.store).ticket_closed(self._scope, ticket_id)

    @call
    async def report(
        self, *, days: int | None = None, first_day: date | None = None, last_day: date | None = None
    ) -> ShopReport:
        """How the brand's conversations came out, and what the assistant could not answer.

        It covers `days` days, 30 by default, or those from `first_day`. They end with `last_day`, or today.
        """
        from planhop.app.reporting import Reporter

        return await Reporter(self._recorder).report(self._scope.brand, days, first_day, last_day)

    def _try_on(self) -> TryOnService | None:

        return self._shop.try_on if VIRTUAL_TRY_ON in self._shop.settings.agents else None
