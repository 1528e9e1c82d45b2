"""A change in words: before it is made, for the customer to confirm, and afterwards."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from planhop.core.statements import Statement
from planhop.core.tool import Preview
from planhop.shop.commerce import Change, Standing, Terms
from planhop.shop.orders.money import holdings, named, paid, priced
from planhop.shop.orders.settings import OrderSettings
from planhop.shop.orders.wording import (
    account_source,
    described,
    itemised,
    listed,
    options_of,
    order_source,
    refund_timing,
)

_DEEDS = {
    "cancel": ("cancel order {}", "Order {} is cancelled."),
    "return": ("start a return from order {}", "Your return from order {} is requested."),
    "exchange": ("start an exchange from order {}", "Your exchange from order {} is requested."),
    "change_items": ("change the items in order {}", "The items in order {} are changed."),
    "change_address": ("change the address of order {}", "The address of order {} is changed."),
    "change_payment": ("change how order {} is paid", "The payment method of order {} is changed."),
    "change_home_address": ("change the address in your account", "The address in your account is changed."),
}


@dataclass(frozen=True)
class Quote:
    """A change that the rules allow, with what they went by."""

    change: Change
    standing: Standing
    terms: Terms

    @property
    def number(self) -> str:
        return self.standing.order.number if self.standing.order else ""


def preview_of(quotes: Sequence[Quote], settings: OrderSettings) -> Preview:
    deeds = listed(_DEEDS[quote.change.action][0].format(quote.number) for quote in quotes)
    warnings = dict.fromkeys(filter(None, (_warning(quote, settings) for quote in quotes)))
    details: dict[str, str] = {}
    for place, quote in enumerate(quotes, 1):
        heading = f"{place}. " if len(quotes) > 1 else ""
        details |= {heading + name: text for name, text in _details(quote, settings)}
    return Preview(" ".join([*warnings, f"Shall I {deeds}?"]), details)


def told(change: Change, now: Standing, settings: OrderSettings, terms: Terms | None) -> list[Statement]:
    """`now` is read after the write. The terms are not known for one that was read back."""
    order, customer = now.order, now.customer
    source = (order_source(order, customer) if order else account_source(customer),)
    said = [f"It is now {change.address}."] if change.address else []
    for payment in terms.payments if order and terms else ():
        amount, method = (
            priced(abs(payment.amount), order.currency if order else ""),
            named(customer, payment),
        )
        timing = refund_timing(payment, customer, settings.refund_takes)
        refund = f"{amount} goes back to your {method} {timing}."
        said.append(f"{amount} is charged to your {method}." if payment.amount > 0 else refund)
    first = Statement(_DEEDS[change.action][1].format(order.number if order else ""), source, "paragraph")
    next_step = [Statement(settings.how_to_send_back)] if change.action in ("return", "exchange") else []
    return [first, *(Statement(text, source) for text in said), *(each for each in next_step if each.text)]


def _warning(quote: Quote, settings: OrderSettings) -> str:
    order, action = quote.standing.order, quote.change.action
    if action == "change_items" and settings.lock_after_item_change:
        return "After this the order can't be changed again or cancelled, so check that nothing is missing."
    if order and action in ("return", "exchange") and len(quote.terms.lines) < len(order.lines):
        return "An order can have one return or exchange, so check that nothing is missing."
    if order and action == "cancel" and len(order.lines) > 1:
        return "An order can only be cancelled as a whole."
    return ""


def _details(quote: Quote, settings: OrderSettings) -> Iterator[tuple[str, str]]:
    change, order, customer, terms = quote.change, quote.standing.order, quote.standing.customer, quote.terms
    if order:
        lines = [order.lines[place] for place in terms.lines]
        swaps = [
            f"{described(old)} → {options_of(new)}"
            for old, new in zip(lines, terms.replacements, strict=False)
        ]
        yield "Items", "; ".join(swaps) or itemised(lines)
        money = [
            (priced(abs(each.amount), order.currency), named(customer, each), each) for each in terms.payments
        ]
        if charges := [f"{amount} with your {method}" for amount, method, each in money if each.amount > 0]:
            yield "To pay", listed(charges)
        refunds = [
            f"{amount} to your {method}, {refund_timing(each, customer, settings.refund_takes)}"
            for amount, method, each in money
            if each.amount < 0
        ]
        if terms.fee:
            yield "Return fee", f"{priced(terms.fee, order.currency)}, which comes off the refund"
        if refunds:
            yield "Refund", "; ".join(refunds)
        if not terms.payments:
            methods = dict.fromkeys(
                named(customer, p) for p in order.payments if p.method_id in holdings(order)
            )
            stays = f"; {priced(paid(order), order.currency)} stays paid with your {listed(methods)}"
            yield "To pay", "nothing more" + stays * bool(methods)
    if change.address:
        yield "New address", str(change.address)
    if change.reason:
        yield "Reason", change.reason
