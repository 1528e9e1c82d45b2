"""Orders and their refunds in words, each statement citing the record that it is read from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from planhop.core.errors import NotAllowedError
from planhop.core.evidence import Evidence
from planhop.core.record import Record
from planhop.core.statements import Statement
from planhop.core.tool import Outcome
from planhop.shop.commerce import Order, Status
from planhop.shop.orders.money import named
from planhop.shop.orders.selecting import ASK_FOR_NUMBER, Selection, units_named
from planhop.shop.orders.wording import (
    AT_ONCE,
    STATES,
    day,
    described,
    itemised,
    order_source,
    refund_timing,
    subject_of,
)
from planhop.shop.wording import priced

UNDER_WAY = ("pending", "processing", "shipped")

_MOST_ORDERS = 5
_GOING_ON = (*UNDER_WAY, "return_requested", "exchange_requested")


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


@dataclass(frozen=True)
class Reporter:
    selection: Selection
    today: date
    refund_takes: str
    is_verified: bool
    """Someone who has given only two facts hears of an item only if they have named it."""
    with_payments: bool = False

    def report(self, number: str, item: str) -> Outcome:
        selection = self.selection
        orders = [selection.numbered(number)] if number else selection.orders
        units = units_named(item, orders)
        units = [unit for unit in units if unit.order.status in _GOING_ON] or units[:1]
        meant: Sequence[Order] = [*{unit.order.number: unit.order for unit in units}.values()]
        meant = meant or [order for order in orders if order.status in _GOING_ON] or orders[:1]
        selection.require_orders()
        if item and not (units or number or selection.is_whole):
            raise NotAllowedError(ASK_FOR_NUMBER)
        reply = [Statement("I can't see that in your orders. This is what I have.")] * bool(
            item and not (units or number)
        )
        for order in meant[:_MOST_ORDERS]:
            status = OrderStatus.of(order)
            source = order_source(order, selection.customer) if self.is_verified else status.source
            first, *more = self._in_full(order) if self.is_verified else self._in_brief(status)
            reply += [
                Statement(first, (source,), "paragraph"),
                *(Statement(each, (source,)) for each in more),
            ]
        if len(meant) > _MOST_ORDERS:
            reply.append(Statement("For an older order, give me its number.", (), "paragraph"))
        subject = subject_of([unit.line for unit in units] or meant[0].lines) if self.is_verified else ""
        subject = subject or (item if units else "")
        fell_through = subject and all(order.status == "cancelled" for order in meant)
        return Outcome(
            value=[{"order": order.number, "status": order.status} for order in meant[:_MOST_ORDERS]],
            subject=subject or item,
            evidence=tuple(dict.fromkeys(source for each in reply for source in each.sources)),
            reply=tuple(reply),
            instead=f"Find me something similar to the {subject}" if fell_through else "",
        )

    def _in_brief(self, status: OrderStatus) -> Iterator[str]:
        yield f"Order {status.number} {status.state(self.today)}."
        yield from status.arrivals(self.today)

    def _in_full(self, order: Order) -> Iterator[str]:
        status, why = (
            OrderStatus.of(order),
            f" ({order.reason})" * bool(order.status == "cancelled" and order.reason),
        )
        yield f"Order {order.number}, with your {itemised(order.lines)}, {status.state(self.today)}{why}."
        yield from status.arrivals(self.today)
        for shipment in order.shipments if order.status != "cancelled" else ():
            if shipment.tracking:
                link = f" ({shipment.url})" if shipment.url else ""
                yield f"The {f'{shipment.carrier} tracking number'.lstrip()} is {shipment.tracking}{link}."
        if self.with_payments:
            yield from self._receipt(order)
        yield from self._refunds(order)

    def _receipt(self, order: Order) -> Iterator[str]:
        prices = {described(line): priced(line.price, order.currency) for line in order.lines}
        yield from (f"The {name} cost {price}." for name, price in prices.items() if len(order.lines) > 1)
        for payment in (each for each in order.payments if each.amount > 0):
            method = named(self.selection.customer, payment)
            yield f"You paid {priced(payment.amount, order.currency)} with your {method}."
        yield from [f"Its address is {order.address}."] * bool(order.address)

    def _refunds(self, order: Order) -> Iterator[str]:
        customer = self.selection.customer
        for payment in (each for each in order.payments if each.amount < 0):
            refund = f"{priced(-payment.amount, order.currency)} for order {order.number}"
            method, timing = named(customer, payment), refund_timing(payment, customer, self.refund_takes)
            if payment.awaits_goods:
                yield f"{refund} will be refunded to your {method} {timing}."
            else:
                when = f" on {day(payment.on, self.today)}" if payment.on else ""
                yield f"{refund} was refunded to your {method}{when}."
                if timing != AT_ONCE:
                    yield f"It should show there {timing} of being sent."
