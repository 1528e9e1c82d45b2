"""What the model that reads a message is told of its customer. Only one who is verified has any."""

from collections.abc import Iterator, Sequence

from planhop.knowledge.terms import terms
from planhop.roles.team.agent import Brief
from planhop.shop.commerce import Customer, Order, Product, plain_number
from planhop.shop.orders.addresses import NUMBER
from planhop.shop.orders.money import named, total, with_store_credit
from planhop.shop.wording import priced

_MOST_ORDERS, _FEW_ORDERS, _FEW_ITEMS = 30, 6, 6
_MOST_VARIANTS = 150
_ON_ORDERS = (
    "order_status",
    "order_receipt",
    "cancel_order",
    "return_items",
    "change_item",
    "change_address",
    "report_problem",
)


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


def in_brief(customer: Customer | None, orders: Sequence[Order], message: str, before: str) -> Brief:
    """A small model can name only an order whose number was said, and only items of the customer's own."""
    said, met = ([plain_number(each) for each in NUMBER.findall(text)] for text in (message, before))
    meant = [order for order in orders if plain_number(order.number) in said]
    numbers = [order.number for order in meant] or [
        *said,
        *(order.number for order in orders if plain_number(order.number) in met),
    ]
    which: dict[str, Sequence[str]] = {"order": [*dict.fromkeys(numbers)]}
    if titles := [*dict.fromkeys(line.title for order in meant or orders for line in order.lines)]:
        which |= {"item": titles, "items": titles}
    labels = [each.label for each in with_store_credit(customer).payment_methods] if customer else []
    methods = [each for each in labels if set(terms(each)) & set(terms(message))]
    choices = dict.fromkeys(_ON_ORDERS, which | {"refund_to": methods, "pay_with": methods})
    # Held to the titles, it would tell of some other item in place of one that was never ordered.
    own = {"change_payment": which | {"to": methods}, "order_status": {"order": which["order"]}}
    listed = (
        f"{order.number} {order.status.replace('_', ' ')}: "
        + ", ".join([*dict.fromkeys(line.title for line in order.lines)][:_FEW_ITEMS])
        for order in meant or orders[:_FEW_ORDERS]
    )
    return Brief(f"Orders: {'; '.join(listed)}" * bool(orders), choices | own)


def variants_of(product: Product) -> str:
    in_stock = [each for each in product.variants if each.in_stock]
    lines = (f"[{v.id}] {_options(v.options)}, {priced(v.price, product.currency)}" for v in in_stock)
    counts = f"{len(in_stock)} of its {len(product.variants)} variants are in stock:"
    return "\n".join([counts, *[*lines][:_MOST_VARIANTS]])


def _order(order: Order, customer: Customer) -> Iterator[str]:
    paid = ", ".join(dict.fromkeys(named(customer, each) for each in order.payments if each.amount > 0))
    amount = total(each.amount for each in order.payments if each.amount > 0)
    facts = [
        order.status.replace("_", " "),
        order.placed and f"placed {order.placed}",
        order.delivered and f"delivered {order.delivered}",
        order.items_changed and "items changed already",
        paid and f"{priced(amount, order.currency)} paid with {paid}",
        order.address and f"to {order.address}",
    ]
    yield f"Order {order.number}: {'; '.join(str(each) for each in facts if each)}"
    for line in order.lines:
        price = priced(line.price, order.currency) + ", sent back" * line.sent_back
        yield f"- [{line.variant_id}] {line.title} ({_options(line.options)}), {price}"


def _options(options: dict[str, str]) -> str:
    return ", ".join(f"{name}: {value}" for name, value in options.items())
