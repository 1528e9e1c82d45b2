"""Magento orders. A cancellation refunds nothing: an invoiced order needs a credit memo."""

import math
from collections.abc import AsyncIterator, Mapping
from datetime import datetime
from decimal import Decimal
from functools import partial

from pydantic import AliasPath, Field

from planhop.core.errors import ToolError
from planhop.http.vendor import read_as
from planhop.shop.commerce import Ability, Action, Address, Change, Order, OrderLine, Shipment, Status, Terms
from planhop.shop.connectors.platforms.magento import Api, Attribute, Where
from planhop.shop.connectors.platforms.platform import Sale
from planhop.shop.connectors.platforms.replies import Reply, options_in, payments_of, per_unit, unsent

_NONE = Decimal(0)


class _Chosen(Reply):
    option_id: str
    option_value: str = ""


class _Item(Reply):
    sku: str
    name: str = ""
    product_id: str = ""
    parent_item_id: int = 0
    qty_ordered: Decimal
    qty_invoiced: Decimal = _NONE
    qty_shipped: Decimal = _NONE
    row_total: Decimal = _NONE
    tax_amount: Decimal = _NONE
    discount_amount: Decimal = _NONE
    discount_tax_compensation_amount: Decimal = _NONE
    chosen: list[_Chosen] = Field(
        [], validation_alias=AliasPath("product_option", "extension_attributes", "configurable_item_options")
    )

    def units(self, attributes: Mapping[str, Attribute]) -> list[OrderLine]:
        paid = self.row_total + self.tax_amount + self.discount_tax_compensation_amount - self.discount_amount
        known = ((attributes[c.option_id], c.option_value) for c in self.chosen if c.option_id in attributes)
        unit = OrderLine(
            product_id=self.product_id,
            variant_id=self.sku,
            title=self.name,
            options=options_in((each.attribute_code, each.label_of(value)) for each, value in known),
            price=per_unit(paid, self.qty_ordered),
        )
        return [unit] * math.ceil(self.qty_ordered)


class _Address(Reply):
    street: list[str] = []
    city: str = ""
    region_code: str = ""
    postcode: str = ""
    country_id: str = ""

    def address(self) -> Address:
        return Address(
            line1="".join(self.street[:1]),
            line2=", ".join(self.street[1:]),
            city=self.city,
            region=self.region_code,
            postcode=self.postcode,
            country=self.country_id,
        )


class _Track(Reply):
    track_number: str = ""
    title: str = ""


class _Shipment(Reply):
    order_id: int
    tracks: list[_Track] = []


class _Order(Reply):
    entity_id: int
    increment_id: str
    state: str = ""
    customer_email: str = ""
    created_at: datetime
    order_currency_code: str
    total_paid: Decimal = _NONE
    total_refunded: Decimal = _NONE
    items: list[_Item]
    ship_to: _Address | None = Field(
        None,
        validation_alias=AliasPath("extension_attributes", "shipping_assignments", 0, "shipping", "address"),
    )

    @property
    def has_shipments(self) -> bool:
        return any(item.qty_shipped for item in self.items)

    def standing(self) -> tuple[Status, tuple[Action, ...]]:
        if self.state == "canceled":
            return "cancelled", ()
        if self.state == "closed":  # by a credit memo
            return "returned" if self.has_shipments else "cancelled", ()
        if self.state == "complete" or all(item.qty_shipped >= item.qty_ordered for item in self.bought):
            return "shipped", ()
        is_invoiced = self.total_paid or any(item.qty_invoiced for item in self.items)
        return unsent(
            has_begun=self.has_shipments,
            can_cancel=self.state in ("new", "pending_payment", "processing") and not is_invoiced,
        )

    @property
    def bought(self) -> list[_Item]:
        """Without the rows that repeat a configurable product as its simple one."""
        return [item for item in self.items if not item.parent_item_id]


class MagentoOrders:
    abilities: frozenset[Ability] = frozenset({"list_orders", "cancel"})

    def __init__(self, api: Api) -> None:
        self._api = api

    async def search(self, email: str, number: str) -> AsyncIterator[Sale]:
        stores = ",".join(str(store.id) for store in await self._api.stores())
        conditions = [Where("customer_email", email), Where("store_id", stores, "in")]
        if number:
            conditions.append(Where("increment_id", number))
        async for record in self._api.search(_Order, "orders", *conditions, newest_by="created_at", size=20):
            yield Sale(await self._order(record), partial(self._cancel, record))

    async def probe(self) -> str:
        await anext(self._api.search(Reply, "orders", size=1), None)
        await anext(self._api.search(Reply, "shipments", size=1), None)
        return f"Magento answers as {(await self._api.stores())[0].secure_base_link_url}"

    async def _order(self, record: _Order) -> Order:
        status, left_to_staff = record.standing()
        attributes = await self._api.attributes()
        return Order(
            number=record.increment_id,
            customer_id=record.customer_email.lower(),
            status=status,
            lines=tuple(unit for item in record.bought for unit in item.units(attributes)),
            currency=record.order_currency_code,
            address=record.ship_to and record.ship_to.address(),
            placed=record.created_at.date(),
            shipments=await self._shipments(record) if record.has_shipments else (),
            payments=payments_of(record.total_paid, -record.total_refunded),
            left_to_staff=left_to_staff,
        )

    async def _shipments(self, record: _Order) -> tuple[Shipment, ...]:
        found = self._api.search(_Shipment, "shipments", Where("order_id", str(record.entity_id)))
        tracks = [track async for each in found if each.order_id == record.entity_id for track in each.tracks]
        return tuple(Shipment(carrier=track.title, tracking=track.track_number) for track in tracks)

    async def _cancel(self, record: _Order, change: Change, terms: Terms) -> None:
        if not read_as(
            bool, await self._api.call("POST", f"orders/{record.entity_id}/cancel"), of_write=True
        ):
            raise ToolError("Magento would not cancel the order")
