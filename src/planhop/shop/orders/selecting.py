"""Finds the order, item or payment method that a model has named. If that is open, it asks."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from planhop.core.errors import NotAllowedError
from planhop.core.tool import ToolContext
from planhop.knowledge.terms import terms
from planhop.shop.commerce import Commerce, Customer, Order, OrderLine, PaymentMethod, plain_number
from planhop.shop.inputs import pick
from planhop.shop.orders.rules import NO_SUCH_ORDER
from planhop.shop.orders.wording import described, label

Open = Callable[[Order], bool]
"""Whether an order is open to what is being asked."""

ASK_FOR_NUMBER = "Please give me the order's number."
_MOST_FETCHED = 10


@dataclass(frozen=True)
class Unit:
    order: Order
    place: int

    @property
    def line(self) -> OrderLine:
        return self.order.lines[self.place]


async def orders_of(commerce: Commerce, customer: Customer, numbers: Iterable[str]) -> list[Order]:
    """Those that the platform lists, and those of `numbers` that it does not."""
    orders = [*await commerce.orders(customer.id)]
    listed = {plain_number(order.number) for order in orders}
    others = [each for each in dict.fromkeys(map(plain_number, numbers)) if each and each not in listed]
    fetched = [await commerce.order(customer.id, number) for number in others[:_MOST_FETCHED]]
    return [*{order.number: order for order in (*filter(None, fetched), *orders)}.values()]


def units_named(name: str, orders: Sequence[Order]) -> list[Unit]:
    """By a variant's id, or else those that share the most words with `name`, one of them in the title."""
    units = [Unit(order, place) for order in orders for place in range(len(order.lines))]
    if by_id := [unit for unit in units if unit.line.variant_id == name]:
        return by_id
    said = set(terms(name))

    def fit(unit: Unit) -> tuple[int, bool]:
        title = set(terms(unit.line.title))
        return len(said & set(terms(described(unit.line)))) * bool(said & title), title <= said

    best = max(map(fit, units), default=(0, False))
    return [unit for unit in units if best[0] and fit(unit) == best]


@dataclass(frozen=True)
class Selection:
    context: ToolContext
    customer: Customer
    orders: Sequence[Order]
    is_whole: bool
    """The platform lists all of a customer's orders."""

    def numbered(self, number: str) -> Order:
        for order in self.orders:
            if plain_number(order.number) == plain_number(number):
                return order
        raise NotAllowedError(NO_SUCH_ORDER)

    def order(self, number: str, item: str, verb: str, is_open: Open) -> Order:
        """With no number, the only one that is open to it; or the newest, whose rules then say why not."""
        if number:
            return self.numbered(number)
        self.require_orders()
        meant = [
            *{unit.order.number: unit.order for unit in units_named(item, self.orders)}.values()
        ] or self.orders
        if len(options := [*filter(is_open, meant)] or meant[:1]) == 1:
            return options[0]
        return pick(self.context, f"Which order would you like to {verb}?", {label(o): o for o in options})

    def unit(self, name: str, number: str, verb: str, is_open: Open, taken: Sequence[Unit]) -> Unit:
        """`taken` are those that the same request has named already."""
        self.require_orders()
        orders = [self.numbered(number)] if number else self.orders
        named = units_named(name, orders)
        if name and not named:
            raise NotAllowedError(
                f"I can't find “{name[:100]}” in your orders." if self.is_whole else ASK_FOR_NUMBER
            )
        units = named or [Unit(order, place) for order in orders for place in range(len(order.lines))]
        free = [unit for unit in units if unit not in taken]
        if not free:
            raise NotAllowedError(f"You have no more of “{name[:100]}” to {verb}.")
        usable = [unit for unit in free if is_open(unit.order) and not unit.line.sent_back] or free[:1]
        options: dict[str, Unit] = {}
        for unit in usable:
            options.setdefault(f"{described(unit.line)} from order {unit.order.number}", unit)
        if len(options) == 1:
            return usable[0]
        return pick(self.context, f"Which item would you like to {verb}?", options)

    def method(self, name: str, offered: Sequence[PaymentMethod], order: Order) -> PaymentMethod:
        said = set(terms(name))
        fitting = [each for each in offered if each.id == name] or [
            each for each in offered if said and said <= set(terms(f"{each.label} {each.kind}"))
        ]
        if len(fitting) == 1 or (len(offered) == 1 and not name):
            return (fitting or offered)[0]
        if not offered:
            raise NotAllowedError("There is no other payment method in your account.")
        question = f"Which payment method shall I use for order {order.number}?"
        question = f"That is not saved in your account. {question}" if name and not fitting else question
        return pick(self.context, question, {each.label: each for each in fitting or offered})

    def require_orders(self) -> None:
        if not self.orders:
            raise NotAllowedError("I can't find any orders of yours." if self.is_whole else ASK_FOR_NUMBER)
