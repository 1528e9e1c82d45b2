"""What the model that reads a message is told of its customer. Only one who is verified has any."""

from collections.abc import Iterator, Sequence

from planhop.knowledge.terms import terms
from planhop.roles.team.menu import Brief
from planhop.shop.commerce import Customer, Order
from planhop.shop.orders.codes import NUMBER
from planhop.shop.orders.money import named, priced, with_store_credit
from planhop.shop.products import Product

_MOST_ORDERS, _FEW_ORDERS, _FEW_ITEMS = 30, 6, 6
_MOST_VARIANTS = 150
_BY_NUMBER = ("order_status", "ask_orders", "cancel_order", "change_address", "report_problem")


def in_full(customer: Customer, orders: Sequence[Order]) -> Brief:
    currency = orders[0].currency if orders else "USD"
    methods = (
        f"{each.label} [{each.id}]" + f" with {priced(each.balance, currency)}" * (each.kind == "gift_card")
        for each in customer.payment_methods
    )
    lines = [
        f"Signed in: {customer.name or 'a customer'}. Account address: {customer.address or 'none'}.",
        f"Payment methods: {'; '.join(methods) or 'none'}.",
        *(line for order in orders[:_MOST_ORDERS] for line in _order(order, customer)),
    ]
    return Brief("\n".join(lines))


def in_brief(customer: Customer | None, orders: Sequence[Order], message: str) -> Brief:
    """For a small model, which can then name only what is the customer's own or stands in the message."""
    said = [each.lstrip("#") for each in NUMBER.findall(message)]
    shown = [order for n, order in enumerate(orders) if n < _FEW_ORDERS or order.number.lstrip("#") in said]
    numbers = {"order": [*dict.fromkeys([*(order.number for order in shown), *said])]}
    choices: dict[str, dict[str, Sequence[str]]] = {
        name: {**numbers} for name in (*_BY_NUMBER, "change_payment")
    }
    titles = [*dict.fromkeys(line.title for order in orders for line in order.lines)]
    labels = [each.label for each in with_store_credit(customer).payment_methods] if customer else []
    meant = [each for each in labels if set(terms(each)) & set(terms(message))]
    choices["return_items"] = {"refund_to": meant, **({"items": titles} if titles else {})}
    choices["swap_item"] = {"pay_with": meant, **({"item": titles} if titles else {})}
    choices["change_payment"]["to"] = meant
    choices["order_status"] |= {"item": []} if titles else {}
    listed = (
        f"{order.number} {order.status.replace('_', ' ')}: "
        + ", ".join([*dict.fromkeys(line.title for line in order.lines)][:_FEW_ITEMS])
        for order in shown
    )
    return Brief(f"Orders: {'; '.join(listed)}" * bool(shown), choices)


def variants_of(product: Product) -> str:
    in_stock = [each for each in product.variants if each.in_stock]
    lines = (f"[{v.id}] {_options(v.options)}, {priced(v.price, product.currency)}" for v in in_stock)
    counts = f"{len(in_stock)} of its {len(product.variants)} variants are in stock:"
    return "\n".join([counts, *[*lines][:_MOST_VARIANTS]])


def _order(order: Order, customer: Customer) -> Iterator[str]:
    paid = ", ".join(dict.fromkeys(named(customer, each) for each in order.payments if each.amount > 0))
    facts = [
        order.status.replace("_", " "),
        order.placed and f"placed {order.placed}",
        order.delivered and f"delivered {order.delivered}",
        order.items_changed and "items changed already",
        paid and f"paid with {paid}",
        order.address and f"to {order.address}",
    ]
    yield f"Order {order.number}: {'; '.join(str(each) for each in facts if each)}"
    for line in order.lines:
        price = priced(line.price, order.currency) + ", sent back" * line.sent_back
        yield f"- [{line.variant_id}] {line.title} ({_options(line.options)}), {price}"


def _options(options: dict[str, str]) -> str:
    return ", ".join(f"{name}: {value}" for name, value in options.items())
