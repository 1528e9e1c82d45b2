"""Orders and their items in words. Every fact here is read from the order."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date

from planhop.core.evidence import Evidence
from planhop.shop.commerce import Customer, Order, OrderLine, Payment, Status, Variant
from planhop.shop.orders.money import method_of, named, with_store_credit
from planhop.shop.wording import listed, priced

STATES: dict[Status, str] = {
    "pending": "has not been sent yet",
    "processing": "is being prepared for delivery",
    "shipped": "has been sent",
    "delivered": "has been delivered",
    "completed": "has nothing to be sent",
    "cancelled": "was cancelled",
    "return_requested": "has a return under way",
    "exchange_requested": "has an exchange under way",
    "returned": "has been returned",
}
AT_ONCE = "at once"
_ITEMS_IN_A_LABEL = 3


def day(when: date, today: date) -> str:
    return f"{when.day} {when:%B}" + ("" if when.year == today.year else f" {when.year}")


def described(line: OrderLine, variant: Variant | None = None) -> str:
    """As "Harbour Raincoat (Green, M)". With `variant`, as it would be after a swap."""
    return f"{line.title} ({options})" if (options := options_of(variant or line)) else line.title


def options_of(item: OrderLine | Variant) -> str:
    plain = ("yes", "no", "none", "low", "medium", "high")  # these say nothing without their name
    return ", ".join(
        f"{name}: {value}" if value.lower() in plain and name != "size" else value
        for name, value in item.options.items()
    )


def itemised(lines: Iterable[OrderLine]) -> str:
    counts = Counter(map(described, lines))
    return listed(f"{count} × {name}" if count > 1 else name for name, count in counts.items())


def subject_of(lines: Sequence[OrderLine]) -> str:
    """As a shopper would say it: "green harbour raincoat"."""
    names = []
    for line in lines[:_ITEMS_IN_A_LABEL]:
        colour, title = (
            (line.options.get("color") or line.options.get("colour", "")).lower(),
            line.title.lower(),
        )
        names.append(title if colour in title else f"{colour} {title}")
    return listed(dict.fromkeys(names))


def label(order: Order) -> str:
    titles = list(dict.fromkeys(line.title for line in order.lines))
    more = ["more"] if len(titles) > _ITEMS_IN_A_LABEL else []
    return f"Order {order.number}: {listed([*titles[:_ITEMS_IN_A_LABEL], *more])}"


def refund_timing(payment: Payment, customer: Customer, usual: str) -> str:
    method = method_of(with_store_credit(customer), payment.method_id)
    if payment.awaits_goods:
        return "once the items are back with us"
    return AT_ONCE if method and method.kind == "gift_card" else f"within {usual}"


def order_source(order: Order, customer: Customer) -> Evidence:
    facts = [
        f"Status: {order.status.replace('_', ' ')}" + (f" ({order.reason})" if order.reason else ""),
        f"Placed: {order.placed}" if order.placed else "",
        f"Delivered: {order.delivered}" if order.delivered else "",
        f"Address: {order.address}" if order.address else "",
    ]
    for line in order.lines:
        fate = f", exchanged for {options_of(line.exchanged_for)}" if line.exchanged_for else ", sent back"
        facts.append(f"Item: {described(line)}, {priced(line.price, order.currency)}{fate * line.sent_back}")
    for each in order.shipments:
        due = f"expected {each.expected}" if each.expected else ""
        parts = [each.carrier, each.tracking, each.url, due, "delayed" * each.delayed]
        facts.append(f"Shipment: {', '.join(filter(None, parts))}")
    for payment in order.payments:
        kind = "Paid" if payment.amount > 0 else "Refund due" if payment.awaits_goods else "Refunded"
        parts = [priced(abs(payment.amount), order.currency), named(customer, payment), str(payment.on or "")]
        facts.append(f"{kind}: {', '.join(filter(None, parts))}")
    text = "\n".join(filter(None, facts))
    return Evidence(kind="row", document=f"order {order.number}", title=f"Order {order.number}", text=text)


def account_facts(customer: Customer, currency: str) -> list[str]:
    facts = [f"The address in your account is {customer.address}."] if customer.address else []
    if methods := customer.payment_methods:
        facts.append(f"You can pay with your {listed((method.label for method in methods), 'or')}.")
    gift_cards = (method for method in methods if method.kind == "gift_card")
    return [
        *facts,
        *(f"Your {card.label} has {priced(card.balance, currency)} on it." for card in gift_cards),
    ]


def account_source(customer: Customer, currency: str = "USD") -> Evidence:
    text = "\n".join(account_facts(customer, currency))
    return Evidence(kind="row", document="your account", title="Your account", text=text)
