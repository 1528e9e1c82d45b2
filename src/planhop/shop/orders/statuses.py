"""All that may be told of an order to someone who has given only two facts about it."""

from collections.abc import Iterator
from datetime import date

from planhop.core.evidence import Evidence
from planhop.core.record import Record
from planhop.shop.commerce import Order, Status
from planhop.shop.orders.wording import STATES, day

UNDER_WAY = ("pending", "processing", "shipped")


class OrderStatus(Record):
    """It has no items, and no tracking number, with which a carrier would show the address or change it."""

    number: str
    status: Status
    delivered: date | None = None
    expected: tuple[date, ...] = ()
    delayed: bool = False

    @classmethod
    def of(cls, order: Order) -> "OrderStatus":
        coming = order.shipments if order.status in UNDER_WAY else ()
        return cls(
            number=order.number,
            status=order.status,
            delivered=order.delivered,
            expected=tuple(each.expected for each in coming if each.expected),
            delayed=any(each.delayed for each in coming),
        )

    @property
    def source(self) -> Evidence:
        facts = [
            f"Status: {self.status.replace('_', ' ')}" + ", delayed" * self.delayed,
            *([f"Delivered: {self.delivered}"] if self.delivered else []),
            *(f"Expected: {each}" for each in self.expected),
        ]
        name = f"order {self.number}"
        return Evidence(kind="row", document=name, title=f"Order {self.number}", text="\n".join(facts))

    def state(self, today: date) -> str:
        if self.status == "delivered" and self.delivered:
            return f"was delivered on {day(self.delivered, today)}"
        return "is delayed" if self.delayed else STATES[self.status]

    def arrivals(self, today: date) -> Iterator[str]:
        for expected in self.expected:
            yield f"It {'is' if expected >= today else 'was'} expected on {day(expected, today)}."
