"""Salesforce orders. They can't be listed by customer, and cancelling one refunds and voids nothing."""

import math
from collections.abc import AsyncIterator
from datetime import datetime
from decimal import Decimal
from functools import partial
from urllib.parse import quote

from planhop.http.vendor import Vendor
from planhop.shop.commerce import Ability, Action, Address, Change, Order, OrderLine, Shipment, Status, Terms
from planhop.shop.connectors.platforms.platform import Sale
from planhop.shop.connectors.platforms.replies import CamelReply, payments_of, per_unit, unsent


class _Customer(CamelReply):
    email: str = ""


class _Item(CamelReply):
    product_id: str
    product_name: str = ""
    quantity: Decimal = Decimal(1)
    price_after_order_discount: Decimal = Decimal(0)
    adjusted_tax: Decimal = Decimal(0)

    def units(self, taxation: str) -> list[OrderLine]:
        paid = self.price_after_order_discount + (self.adjusted_tax if taxation == "net" else 0)
        unit = OrderLine(
            product_id=self.product_id,
            variant_id=self.product_id,
            title=self.product_name or self.product_id,
            price=per_unit(paid, self.quantity),
        )
        return [unit] * math.ceil(self.quantity)


class _Address(CamelReply):
    address1: str = ""
    address2: str = ""
    city: str = ""
    state_code: str = ""
    postal_code: str = ""
    country_code: str = ""

    def address(self) -> Address:
        return Address(
            line1=self.address1,
            line2=self.address2,
            city=self.city,
            region=self.state_code,
            postcode=self.postal_code,
            country=self.country_code,
        )


class _Shipment(CamelReply):
    tracking_number: str = ""
    shipping_address: _Address | None = None


class _Transaction(CamelReply):
    transaction_id: str = ""


class _Instrument(CamelReply):
    payment_card: CamelReply | None = None
    masked_gift_certificate_code: str = ""
    payment_transaction: _Transaction = _Transaction()

    @property
    def may_hold_money(self) -> bool:
        """A payment provider can take the money and leave the order's own status at `not_paid`."""
        return bool(
            self.payment_card or self.masked_gift_certificate_code or self.payment_transaction.transaction_id
        )


class SalesforceOrder(CamelReply):
    order_no: str
    status: str = ""
    shipping_status: str = ""
    payment_status: str = ""
    export_status: str = ""
    creation_date: datetime | None = None
    currency: str
    taxation: str = ""
    order_total: Decimal = Decimal(0)
    customer_info: _Customer = _Customer()
    product_items: list[_Item] = []
    shipments: list[_Shipment] = []
    payment_instruments: list[_Instrument] = []

    def order(self) -> Order:
        status, left_to_staff = self._standing()
        return Order(
            number=self.order_no,
            customer_id=self.customer_info.email.lower(),
            status=status,
            lines=tuple(unit for item in self.product_items for unit in item.units(self.taxation)),
            currency=self.currency,
            address=next((s.shipping_address.address() for s in self.shipments if s.shipping_address), None),
            placed=self.creation_date and self.creation_date.date(),
            shipments=tuple(
                Shipment(tracking=s.tracking_number) for s in self.shipments if s.tracking_number
            ),
            payments=payments_of(self.order_total) if self.payment_status == "paid" else (),
            left_to_staff=left_to_staff,
        )

    def _standing(self) -> tuple[Status, tuple[Action, ...]]:
        if self.status in ("cancelled", "failed"):
            return "cancelled", ()
        if self.shipping_status == "shipped":
            return "shipped", ()
        holds_money = any(each.may_hold_money for each in self.payment_instruments)
        return unsent(
            # The warehouse has an exported order, and would not hear of its cancellation.
            has_begun=self.shipping_status == "part_shipped" or self.export_status == "exported",
            can_cancel=self.status == "new" and self.payment_status == "not_paid" and not holds_money,
        )


class SalesforceOrders:
    abilities: frozenset[Ability] = frozenset({"cancel"})

    def __init__(self, vendor: Vendor, site: str) -> None:
        self._vendor, self._site = vendor, {"siteId": site}

    async def search(self, email: str, number: str) -> AsyncIterator[Sale]:
        for spelling in dict.fromkeys([number, number.upper()]):
            if record := await self._vendor.find(SalesforceOrder, _path(spelling), query=self._site):
                yield Sale(record.order(), partial(self._cancel, record))

    async def probe(self) -> str:
        await self._vendor.call("GET", "orders", query={**self._site, "limit": 1})
        return f"Salesforce Commerce Cloud answers for the site {self._site['siteId']}"

    async def _cancel(self, record: SalesforceOrder, change: Change, terms: Terms) -> None:
        path = f"{_path(record.order_no)}/status"
        await self._vendor.call("PUT", path, query=self._site, json={"status": "cancelled"})


def _path(number: str) -> str:
    return f"orders/{quote(number, safe='')}"
