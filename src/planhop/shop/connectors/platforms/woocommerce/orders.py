"""Finding, cancelling and redirecting WooCommerce orders."""

from collections.abc import AsyncIterator
from functools import partial

from planhop.core.errors import NotAllowedError
from planhop.core.text import words
from planhop.http.messages import StatusError
from planhop.http.vendor import read_as
from planhop.shop.commerce import (
    Ability,
    Address,
    Change,
    ForStaffError,
    Terms,
)
from planhop.shop.connectors.platforms.platform import Sale
from planhop.shop.connectors.platforms.replies import (
    Reply,
)
from planhop.shop.connectors.platforms.woocommerce import Api
from planhop.shop.connectors.platforms.woocommerce.records import WooAddress, WooOrder
from planhop.shop.settings.platforms import WooCommerceSettings

_NOT_PLACED = ("trash", "checkout-draft", "auto-draft")


class _State(Reply):
    code: str
    name: str


class _Country(Reply):
    states: list[_State] = []


class _Rate(Reply):
    country: str = ""
    state: str = ""
    postcodes: list[str] = []
    cities: list[str] = []

    def may_tell_apart(self, old: WooAddress, new: WooAddress) -> bool:
        """Its postcodes may be patterns and ranges, so any other postcode counts."""
        if self.country not in ("", old.country) or self.state not in ("", old.state, new.state):
            return False
        return bool(
            (self.state and old.state != new.state)
            or (self.postcodes and old.postcode != new.postcode)
            or (self.cities and old.city.upper() != new.city.upper())
        )


class WooOrders:
    abilities: frozenset[Ability] = frozenset({"list_orders", "cancel", "change_address"})

    def __init__(self, api: Api, settings: WooCommerceSettings) -> None:
        self._api, self._settings = api, settings

    async def search(self, email: str, number: str) -> AsyncIterator[Sale]:
        async for record in self._records(email, number):
            if record.status not in _NOT_PLACED:
                order = record.order(self._settings.refunding_gateways)
                yield Sale(order, partial(self._write, record), partial(self._addressed, record))

    async def probe(self) -> str:
        read_as(list[WooOrder], await self._api.call("GET", "orders", query={"per_page": 1}))
        return f"WooCommerce answers at {self._settings.url}"

    async def _records(self, email: str, number: str) -> AsyncIterator[WooOrder]:
        """An order's number is its id, unless a plug-in gives it another."""
        if number.isascii() and number.isdecimal():
            try:
                yield read_as(WooOrder, await self._api.call("GET", f"orders/{number}"))
            except StatusError as error:
                if error.status not in (400, 403, 404):  # the id may be that of a product or a page
                    raise
        async for record in self._api.listed(WooOrder, "orders", search=email):
            yield record

    async def _write(self, record: WooOrder, change: Change, terms: Terms) -> None:
        if change.address:
            shipping = await self._addressed(record, change.address)
            await self._api.call("PUT", f"orders/{record.id}", json={"shipping": shipping})
        else:
            await self._cancel(record, change)

    async def _addressed(self, record: WooOrder, to: Address) -> dict[str, str]:
        """WooCommerce checks no address, and works the order's tax out again without charging for it."""
        state = await self._state(to.region, old := record.shipping)
        new = WooAddress(
            address_1=to.line1, address_2=to.line2, city=to.city, state=state, postcode=to.postcode
        )
        async for rate in self._api.listed(_Rate, "taxes"):
            if rate.may_tell_apart(old, new):
                raise ForStaffError("the tax at the new address may differ from what the order was charged")
        return new.model_dump(exclude_unset=True)  # the recipient and the country stay as they are

    async def _state(self, region: str, old: WooAddress) -> str:
        """Its code, where WooCommerce has a list of them for the country."""
        if region == old.state or not old.country.isalpha():
            return region
        states = read_as(
            _Country, await self._api.call("GET", f"data/countries/{old.country.lower()}")
        ).states
        named = (each.code for each in states if words(region) in (words(each.code), words(each.name)))
        if not (code := next(named, "")) and states and old.state:
            raise NotAllowedError(
                "I can't tell the state or province. Please give the address again, with it."
            )
        return code if states else region

    async def _cancel(self, record: WooOrder, change: Change) -> None:
        """A refund in full closes the order and restocks it, so either way there is one write."""
        if not record.is_paid:
            await self._api.call("PUT", f"orders/{record.id}", json={"status": "cancelled"})
            return
        refund = {
            "amount": str(record.total),
            "reason": f"Cancelled by the customer. {change.reason}".strip(),
            "line_items": [line.refund() for line in record.line_items],
            "api_refund": True,
            "api_restock": True,
        }
        await self._api.call("POST", f"orders/{record.id}/refunds", json=refund)
