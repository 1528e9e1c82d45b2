"""Answers about orders, refunds and the account, each statement citing the record that it is read from."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from planhop.core.statements import Statement
from planhop.core.tool import Outcome
from planhop.shop.commerce import Customer, Order, OrderLine
from planhop.shop.orders.bindings import Focus
from planhop.shop.orders.customers import SIGN_IN
from planhop.shop.orders.mentions import Unit
from planhop.shop.orders.money import named, priced
from planhop.shop.orders.selecting import Selection, names_something
from planhop.shop.orders.statuses import UNDER_WAY, OrderStatus
from planhop.shop.orders.wishes import Topic
from planhop.shop.orders.wording import (
    AT_ONCE,
    STATES,
    account_facts,
    account_source,
    day,
    itemised,
    order_source,
    refund_timing,
    subject_of,
)

_MOST_ORDERS = 5
_ADDRESS = re.compile(r"(?i)\baddress|\b(?:sent|shipped|going|delivered) to\b")
_PAYMENT = re.compile(r"(?i)\b(?:how much|total|cost|paid|pay|price)\b")
_HISTORY = re.compile(r"\b(?:orders|history|have i (?:ordered|bought))\b", re.IGNORECASE)


@dataclass(frozen=True)
class Reporter:
    selection: Selection
    today: date
    refund_takes: str

    def report(self, topic: Topic, text: str) -> tuple[Outcome, Focus]:
        customer, orders = self.selection.customer, self.selection.orders
        if topic == "account":
            return _account(customer, orders[0].currency if orders else "USD", text), self.selection.focus
        meant, lines, preface = self._meant(topic, text)
        if not meant:
            return Outcome(value=[], reply=(Statement(preface),)), Focus()
        reply = [Statement(preface)] if preface else []
        for order in meant[:_MOST_ORDERS]:
            source = (order_source(order, customer),)
            first, *more = self._refund(order) if topic == "refund_status" else self._status(order, text)
            reply += [Statement(first, source, "paragraph"), *(Statement(each, source) for each in more)]
        if len(meant) > _MOST_ORDERS:
            reply.append(Statement("For an older order, give me its number.", (), "paragraph"))
        subject = "" if preface else subject_of(lines or meant[0].lines)
        fell_through = subject and all(order.status == "cancelled" for order in meant)
        outcome = Outcome(
            value=[{"order": order.number, "status": order.status} for order in meant[:_MOST_ORDERS]],
            subject=subject,
            evidence=tuple(order_source(order, customer) for order in meant[:_MOST_ORDERS]),
            reply=tuple(reply),
            instead=f"Find me something similar to the {subject}" if fell_through else "",
        )
        numbers = tuple(order.number for order in meant[:_MOST_ORDERS])
        return outcome, Focus(orders=numbers, items=tuple(line.variant_id for line in lines))

    def statuses(self, text: str) -> tuple[Outcome, Focus]:
        """For someone who has given only two facts. An item is spoken of only if they have named it."""
        meant, lines, preface = self._meant("status", text)
        statuses = [OrderStatus.of(order) for order in meant[:_MOST_ORDERS]]
        reply = [Statement(preface)] if preface else []
        for each in statuses:
            reply.append(
                Statement(f"Order {each.number} {each.state(self.today)}.", (each.source,), "paragraph")
            )
            reply += [Statement(arrival, (each.source,)) for arrival in each.arrivals(self.today)]
        reply += [Statement(SIGN_IN, (), "paragraph")] if asks_for_details(text) else []
        subject = subject_of(lines) if self.selection.mentions(text) else ""
        fell_through = subject and all(each.status == "cancelled" for each in statuses)
        outcome = Outcome(
            value=[{"order": each.number, "status": each.status} for each in statuses],
            subject=subject,
            evidence=tuple(each.source for each in statuses),
            reply=tuple(reply),
            instead=f"Find me something similar to the {subject}" if fell_through else "",
        )
        numbers = tuple(each.number for each in statuses)
        return outcome, Focus(orders=numbers, items=tuple(line.variant_id for line in lines))

    def _meant(self, topic: Topic, text: str) -> tuple[list[Order], list[OrderLine], str]:
        """The orders to tell of, the lines that were named, and anything to be said first."""
        selection = self.selection
        relevant = _has_refund if topic == "refund_status" else _under_way
        units: list[Unit] = []
        for mention in selection.mentions(text):
            units += [unit for unit in mention.units if relevant(unit.order)] or mention.units[:1]
        if units:
            return [*{u.order.number: u.order for u in units}.values()], [u.line for u in units], ""
        if described := selection.described_by(text):
            return described, [], ""
        if not selection.orders:
            return [], [], "I can't find any orders of yours."
        if topic == "status" and _HISTORY.search(text):
            return [*selection.orders], [], ""
        if focus := selection.in_focus(text, _has_refund if topic == "refund_status" else lambda order: True):
            return (
                focus,
                [x for order in focus for x in order.lines if x.variant_id in selection.focus.items],
                "",
            )
        orders = [order for order in selection.orders if relevant(order)]
        if topic == "refund_status":
            return orders, [], "" if orders else "I can see no refund on any of your orders."
        unknown = "I can't see that in your orders. This is what I have." if names_something(text) else ""
        return orders or [selection.orders[0]], [], unknown

    def _status(self, order: Order, text: str) -> Iterator[str]:
        under_way, name = _under_way(order), f"Order {order.number}, with your {itemised(order.lines)},"
        status = OrderStatus.of(order)
        yield f"{name} {status.state(self.today)}" + (
            f" ({order.reason})." if order.status == "cancelled" and order.reason else "."
        )
        yield from status.arrivals(self.today)
        for shipment in order.shipments if order.status != "cancelled" else ():
            if shipment.tracking and (under_way or "track" in text.lower()):
                link = f" ({shipment.url})" if shipment.url else ""
                number = f"{shipment.carrier} tracking number".lstrip()
                yield f"The {number} is {shipment.tracking}{link}."
        if order.address and _ADDRESS.search(text):
            yield f"Its address is {order.address}."
        if _PAYMENT.search(text):
            for payment in (each for each in order.payments if each.amount > 0):
                method = named(self.selection.customer, payment)
                yield f"You paid {priced(payment.amount, order.currency)} with your {method}."
        if _has_refund(order):
            yield from self._refund(order)

    def _refund(self, order: Order) -> Iterator[str]:
        customer = self.selection.customer
        if not _has_refund(order):
            yield f"Order {order.number} {STATES[order.status]}, and I can see no refund on it."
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


def asks_for_details(text: str) -> bool:
    return bool(_ADDRESS.search(text) or _PAYMENT.search(text))


def _under_way(order: Order) -> bool:
    return order.status in UNDER_WAY


def _has_refund(order: Order) -> bool:
    return any(payment.amount < 0 for payment in order.payments)


def _account(customer: Customer, currency: str, text: str) -> Outcome:
    facts: Sequence[str] = account_facts(customer, currency)
    if re.search(r"(?i)balance|gift", text):
        facts = [fact for fact in facts if fact.endswith(" on it.")] or ["You have no gift card saved."]
    source = (account_source(customer, currency),)
    reply = tuple(Statement(fact, source) for fact in facts or ["Nothing is saved in your account."])
    return Outcome(value=[*facts], evidence=source, reply=reply)
