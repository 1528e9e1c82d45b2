"""Products, customers and orders in one form for every platform, and what a platform must do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any, Literal, Protocol, runtime_checkable

from planhop.core.errors import NotAllowedError
from planhop.core.record import Record

Status = Literal[
    "pending",
    "processing",
    "shipped",
    "delivered",
    "completed",  # with nothing to send
    "cancelled",
    "return_requested",
    "exchange_requested",
    "returned",
]
Action = Literal[
    "cancel", "return", "exchange", "change_items", "change_address", "change_payment", "change_home_address"
]
Ability = Action | Literal["list_orders", "list_products", "search_products", "refund_terms"]
"""With `refund_terms`, it records a return's fee and gives store credit."""


class Variant(Record):
    """What can be bought: one colour in one size."""

    id: str
    sku: str = ""
    options: dict[str, str] = {}
    """By lower-case name, with the shop's own values: {"color": "Green", "size": "M"}."""
    price: Decimal
    regular_price: Decimal | None = None
    """The price outside a sale. It says nothing unless it is the higher one."""
    in_stock: bool = True
    image: str = ""
    cart_url: str = ""
    """Opening it adds one to the shopper's cart, and keeps what is there."""

    @property
    def was(self) -> Decimal | None:
        return self.regular_price if self.regular_price and self.regular_price > self.price else None


class Product(Record):
    id: str
    title: str
    description: str = ""
    """Plain text."""
    categories: tuple[tuple[str, ...], ...] = ()
    """Each is a path in the taxonomy, such as ("Women", "Tops", "Jackets")."""
    attributes: dict[str, tuple[str, ...]] = {}
    """By lower-case name: material, care, ingredients, tags and whatever else the shop records."""
    variants: tuple[Variant, ...]
    currency: str = "USD"
    rating: float | None = None
    """Out of 5."""
    image: str = ""
    url: str = ""


class ForStaffError(NotAllowedError):
    """The rules leave it to a person."""

    def __init__(self, why: str) -> None:
        super().__init__("I can't do that myself; it needs a person.")
        self.why = why
        """For staff."""


class Address(Record):
    line1: str
    line2: str = ""
    city: str
    region: str = ""
    postcode: str
    country: str = ""

    def __str__(self) -> str:
        place = f"{self.region} {self.postcode}".strip()
        return ", ".join(filter(None, [self.line1, self.line2, self.city, place, self.country]))


class PaymentMethod(Record):
    id: str
    kind: Literal["card", "paypal", "gift_card", "other"]
    label: str
    """As its owner knows it: "Visa ending 4242"."""
    balance: Decimal = Decimal(0)
    """Of a gift card."""


STORE_CREDIT = PaymentMethod(id="store_credit", kind="gift_card", label="store credit")
"""A customer gets one with their first refund to it."""


class Customer(Record):
    id: str
    email: str
    name: str = ""
    address: Address | None = None
    payment_methods: tuple[PaymentMethod, ...] = ()


class OrderLine(Record):
    """One unit. Two of the same thing are two lines, so that one of them can go back."""

    product_id: str
    variant_id: str
    title: str
    options: dict[str, str] = {}
    price: Decimal
    """What was paid for it."""
    sent_back: bool = False
    """Returned or exchanged, or about to be."""
    exchanged_for: Variant | None = None


class Shipment(Record):
    carrier: str = ""
    tracking: str = ""
    url: str = ""
    expected: date | None = None
    delayed: bool = False


class Payment(Record):
    amount: Decimal
    """Negative for a refund."""
    method_id: str
    on: date | None = None
    awaits_goods: bool = False
    """A refund that is made when the items are back."""


class Order(Record):
    number: str
    """As the customer knows it."""
    customer_id: str
    status: Status
    lines: tuple[OrderLine, ...]
    currency: str = "USD"
    address: Address | None = None
    placed: date | None = None
    delivered: date | None = None
    shipments: tuple[Shipment, ...] = ()
    payments: tuple[Payment, ...] = ()
    """Oldest first."""
    items_changed: bool = False
    reason: str = ""
    """Why it was cancelled or is going back."""
    left_to_staff: tuple[Action, ...] = ()
    """What the platform can do, but not to this order: cancelling one that it would not refund, say."""


class Change(Record):
    """What a customer asks for. Each action reads only the fields that it needs."""

    action: Action
    order: str = ""
    items: tuple[str, ...] = ()
    """Variant ids, one for each unit."""
    new_items: tuple[str, ...] = ()
    """What each of `items` is to become."""
    payment_method: str = ""
    address: Address | None = None
    reason: str = ""

    def __str__(self) -> str:
        """For staff."""
        parts = [self.action.replace("_", " "), self.order, ", ".join(self.items)]
        aims = [", ".join(self.new_items), self.payment_method, str(self.address or "")]
        return " to ".join(filter(None, [" ".join(filter(None, parts)), *aims]))


@dataclass(frozen=True)
class Standing:
    """All that the rules go by."""

    customer: Customer
    order: Order | None = None
    """`None` when this customer has none of that number."""
    products: Mapping[str, Product] = field(default_factory=dict)
    """Those in the order, by id."""


@dataclass(frozen=True)
class Terms:
    """What an allowed change comes to."""

    lines: tuple[int, ...] = ()
    """The places in the order of the lines that it touches."""
    replacements: tuple[Variant, ...] = ()
    payments: tuple[Payment, ...] = ()
    fee: Decimal = Decimal(0)
    """What a return's refund is less by."""


Ruling = Callable[[Standing], Terms]
"""Raises `NotAllowedError` for a change that the shop's rules forbid."""


class Commerce(Protocol):
    """One brand's platform. Every order is reached through its customer, so none can be another's."""

    @property
    def abilities(self) -> frozenset[Ability]:
        """Nothing else is asked of it. An action that it lacks goes to a person."""

    async def customer(self, customer_id: str) -> Customer | None: ...

    async def customer_with(self, email: str) -> Customer | None:
        """By the whole address, in any case. Where guests have no record, the address can be their id."""

    async def order(self, customer_id: str, number: str) -> Order | None:
        """`None` alike for no such order and for someone else's. Case and a leading # don't count."""

    async def orders(self, customer_id: str) -> Sequence[Order]:
        """Newest first. Empty without `list_orders`."""

    async def apply(self, customer_id: str, change: Change, key: str, ruling: Ruling) -> None:
        """Makes the change once for each key, on the terms that `ruling` gives for a fresh read.

        Where the platform has transactions, that read and the write are one. A `ToolError` says that
        nothing was changed.
        """

    async def applied(self, customer_id: str, change: Change, key: str) -> bool:
        """Whether that write took effect. Where the platform keeps no keys, the order itself shows it."""

    async def product(self, product_id: str) -> Product | None:
        """With its prices and stock as they are now."""

    async def products(self) -> Sequence[Product]:
        """All that are on sale. Empty without `list_products`."""

    async def search_products(self, query: str, limit: int) -> Sequence[Product]:
        """The platform's own search, for a catalogue that can't be listed. Needs `search_products`."""

    async def catalogue_version(self) -> str:
        """Cheap, and different whenever `products()` may be."""


@runtime_checkable
class Vetting(Protocol):
    """A `Commerce` that has reasons of its own to refuse, which a customer should hear before confirming."""

    async def vet(self, customer_id: str, change: Change) -> None:
        """Raises `NotAllowedError`, and writes nothing."""


def plain_number(number: str) -> str:
    """An order's number in the form that it is compared in."""
    return number.strip().lstrip("#").upper()


def order_after(order: Order, change: Change, terms: Terms) -> Order:
    changes: dict[str, Any] = {"payments": (*order.payments, *terms.payments)}
    match change.action:
        case "cancel":
            changes |= {"status": "cancelled", "reason": change.reason}
        case "return" | "exchange":
            changes |= {"status": f"{change.action}_requested", "reason": change.reason}
            changes["lines"] = _lines_after(order, change, terms)
        case "change_items":
            changes |= {"items_changed": True, "lines": _lines_after(order, change, terms)}
        case "change_address":
            changes["address"] = change.address
    return order.model_copy(update=changes)


def _lines_after(order: Order, change: Change, terms: Terms) -> tuple[OrderLine, ...]:
    lines, replacements = list(order.lines), dict(zip(terms.lines, terms.replacements, strict=False))
    for place in terms.lines:
        new = replacements.get(place)
        changes: dict[str, Any] = {"sent_back": True, "exchanged_for": new}
        if new and change.action == "change_items":
            changes = {"variant_id": new.id, "options": new.options, "price": new.price}
        lines[place] = lines[place].model_copy(update=changes)
    return tuple(lines)


def customer_after(customer: Customer, change: Change, terms: Terms) -> Customer:
    if change.action == "change_home_address":
        return customer.model_copy(update={"address": change.address})
    methods, own = [], {method.id: method for method in customer.payment_methods}
    if any(payment.method_id == STORE_CREDIT.id for payment in terms.payments):
        own.setdefault(STORE_CREDIT.id, STORE_CREDIT)
    for method in own.values():
        spent = sum(p.amount for p in terms.payments if p.method_id == method.id and not p.awaits_goods)
        balance = method.balance - spent if method.kind == "gift_card" else method.balance
        methods.append(method.model_copy(update={"balance": balance}))
    return customer.model_copy(update={"payment_methods": tuple(methods)})
