"""A WooCommerce order as its API gives it, and as the shop sees it."""

import math
from collections.abc import Collection
from datetime import datetime
from decimal import Decimal
from typing import Any

from pydantic import JsonValue

from planhop.shop.commerce import (
    Action,
    Address,
    Order,
    OrderLine,
    Shipment,
    Status,
)
from planhop.shop.connectors.platforms.replies import (
    Reply,
    no_redirecting,
    options_in,
    payments_of,
    per_unit,
    unsent,
)
from planhop.shop.importing.cells import label, web_address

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


class WooAddress(Reply):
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
    billing: WooAddress
    shipping: WooAddress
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
            left_to_staff=(*left_to_staff, *no_redirecting(status, is_posted=bool(self.shipping.address_1))),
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
