"""WooCommerce orders. Setting one to `cancelled` refunds nothing, and is accepted whatever its status."""

import math
from collections.abc import AsyncIterator, Collection
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import Any

from pydantic import JsonValue

from planhop.http.messages import StatusError
from planhop.http.vendor import read_as
from planhop.shop.catalogue.importing.cells import label, web_address
from planhop.shop.commerce import Ability, Action, Address, Change, Order, OrderLine, Shipment, Status, Terms
from planhop.shop.connectors.platforms.platform import Sale
from planhop.shop.connectors.platforms.replies import Reply, options_in, payments_of, per_unit, unsent
from planhop.shop.connectors.platforms.settings import WooCommerceSettings
from planhop.shop.connectors.platforms.woocommerce.api import Api

_NOT_PLACED = ("trash", "checkout-draft", "auto-draft")
_TRACKING = "_wc_shipment_tracking_items"
"""WooCommerce has no tracking of its own. This is where the Shipment Tracking plug-ins keep theirs."""


class _Meta(Reply):
    key: str
    value: JsonValue = None
    display_key: str = ""
    display_value: JsonValue = None


class _Tax(Reply):
    id: int
    total: str = ""


class _Line(Reply):
    id: int
    name: str
    parent_name: str = ""
    product_id: int = 0
    variation_id: int = 0
    quantity: Decimal
    total: Decimal
    total_tax: Decimal = Decimal(0)
    taxes: list[_Tax] = []
    meta_data: list[_Meta] = []

    def units(self) -> list[OrderLine]:
        shown = (each for each in self.meta_data if self.variation_id and not each.key.startswith("_"))
        pairs = ((each.display_key or each.key, each.display_value or each.value) for each in shown)
        unit = OrderLine(
            product_id=str(self.product_id),
            variant_id=str(self.variation_id or self.product_id),
            title=label(self.parent_name or self.name),
            options=options_in((name, value) for name, value in pairs if isinstance(value, str)),
            price=per_unit(self.total + self.total_tax, self.quantity),
        )
        return [unit] * math.ceil(self.quantity)

    def refund(self) -> dict[str, Any]:
        taxes = [{"id": each.id, "refund_total": float(each.total)} for each in self.taxes if each.total]
        quantity = math.ceil(self.quantity)
        return {"id": self.id, "quantity": quantity, "refund_total": float(self.total), "refund_tax": taxes}


class _Address(Reply):
    address_1: str = ""
    address_2: str = ""
    city: str = ""
    state: str = ""
    postcode: str = ""
    country: str = ""
    email: str = ""

    def address(self) -> Address | None:
        if not self.address_1:
            return None
        return Address(
            line1=self.address_1,
            line2=self.address_2,
            city=self.city,
            region=self.state,
            postcode=self.postcode,
            country=self.country,
        )


class _Refund(Reply):
    total: Decimal
    """Negative."""


class WooOrder(Reply):
    id: int
    number: str
    status: str
    currency: str
    total: Decimal
    date_created: datetime | None = None
    date_paid: datetime | None = None
    date_completed: datetime | None = None
    payment_method: str = ""
    billing: _Address
    shipping: _Address
    line_items: list[_Line]
    refunds: list[_Refund] = []
    meta_data: list[_Meta] = []

    @property
    def is_paid(self) -> bool:
        """Cash on delivery is `processing` too. In any other way, an order gets there by being paid."""
        accepted = self.status == "processing" and self.payment_method != "cod"
        return self.total > 0 and (accepted or bool(self.date_paid))

    def order(self, refunding_gateways: Collection[str]) -> Order:
        shipments = self._shipments()
        status, left_to_staff = self._standing(bool(shipments), refunding_gateways)
        amounts = [self.total, *(each.total for each in reversed(self.refunds))] if self.is_paid else []
        return Order(
            number=self.number.lstrip("#"),
            customer_id=self.billing.email.lower(),
            status=status,
            lines=tuple(unit for line in self.line_items for unit in line.units()),
            currency=self.currency,
            address=self.shipping.address() or self.billing.address(),
            placed=self.date_created and self.date_created.date(),
            shipments=shipments,
            payments=payments_of(*amounts),
            reason="its payment failed" if self.status == "failed" else "",
            left_to_staff=left_to_staff,
        )

    def _standing(self, is_tracked: bool, gateways: Collection[str]) -> tuple[Status, tuple[Action, ...]]:
        has_left = is_tracked or bool(self.date_completed) or self.status == "completed"
        if self.status in ("cancelled", "failed"):
            return "cancelled", ()
        if self.status == "refunded":
            return "returned" if has_left else "cancelled", ()
        if has_left:
            return "shipped", ()
        can_refund = self.payment_method in gateways and not self.refunds
        return unsent(
            has_begun=self.status not in ("pending", "processing", "on-hold"),
            can_cancel=self.status != "on-hold" and (can_refund or not self.is_paid),  # money may be coming
        )

    def _shipments(self) -> tuple[Shipment, ...]:
        lists = (each.value for each in self.meta_data if each.key == _TRACKING)
        return tuple(
            Shipment(
                carrier=str(item.get("custom_tracking_provider") or item.get("tracking_provider") or ""),
                tracking=str(item.get("tracking_number") or ""),
                url=web_address(str(item.get("custom_tracking_link") or "")),
            )
            for items in lists
            if isinstance(items, list)
            for item in items
            if isinstance(item, dict)
        )


class WooOrders:
    abilities: frozenset[Ability] = frozenset({"list_orders", "cancel"})

    def __init__(self, api: Api, settings: WooCommerceSettings) -> None:
        self._api, self._settings = api, settings

    async def search(self, email: str, number: str) -> AsyncIterator[Sale]:
        async for record in self._records(email, number):
            if record.status not in _NOT_PLACED:
                yield Sale(record.order(self._settings.refunding_gateways), partial(self._cancel, record))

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

    async def _cancel(self, record: WooOrder, change: Change, terms: Terms) -> None:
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
