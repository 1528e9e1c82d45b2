"""Turns a typed request into an exact change, asking for whatever is missing. It changes nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel

from planhop.core.errors import NotAllowedError
from planhop.core.text import words
from planhop.core.tool import ToolContext
from planhop.shop.catalogue.lexicon import size_name
from planhop.shop.commerce import (
    Action,
    Address,
    Change,
    Commerce,
    ForStaffError,
    Order,
    OrderLine,
    Product,
    Variant,
)
from planhop.shop.countries import country_code
from planhop.shop.inputs import UnreadReplyError, pick
from planhop.shop.orders.addresses import completed
from planhop.shop.orders.money import holdings, with_store_credit
from planhop.shop.orders.rules import Rules
from planhop.shop.orders.selecting import Open, Selection, Unit
from planhop.shop.orders.wording import described, options_of
from planhop.shop.wording import priced

Kind = Literal["cancel", "return", "swap", "address", "home_address", "payment"]

_ACTIONS: dict[Kind, tuple[Action, ...]] = {
    "cancel": ("cancel",),
    "return": ("return",),
    "swap": ("change_items", "exchange"),
    "address": ("change_address",),
    "home_address": ("change_home_address",),
    "payment": ("change_payment",),
}
"""What a request may come to. The order's status decides between them."""
_CANNOT = "the assistant can't make this change"
_LONGEST_REASON = 200


class Request(BaseModel):
    """In a model's words: an item goes by its title or its id, and a payment method by its label."""

    kind: Kind
    order: str = ""
    item: str = ""
    to: list[str] = []
    payment_method: str = ""
    address: Address | None = None
    reason: str = ""


@dataclass(frozen=True)
class Proposer:
    commerce: Commerce
    rules: Rules
    selection: Selection
    _taken: list[Unit] = field(default_factory=list)

    async def change_for(self, request: Request) -> Change:
        """Raises `NotAllowedError` where it is plain before any question that the rules forbid it."""
        kind, selection = request.kind, self.selection
        if not any(map(self._can, _ACTIONS[kind])):
            raise ForStaffError(_CANNOT)
        if kind == "home_address":
            return Change(
                action="change_home_address", address=self._address(request, selection.customer.address)
            )
        if kind in ("return", "swap"):
            return await self._for_item(request)
        order = selection.order(
            request.order, request.item, "cancel" if kind == "cancel" else "change", self._open_to(kind)
        )
        action = self._action(kind, order)
        if kind == "address":
            return Change(action=action, order=order.number, address=self._address(request, order.address))
        if kind == "cancel":
            return Change(action=action, order=order.number, reason=self._cancel_reason(request.reason))
        others = [each for each in selection.customer.payment_methods if [each.id] != [*holdings(order)]]
        offered = selection.customer.payment_methods if request.payment_method else others
        method = selection.method(request.payment_method, offered, order)
        return Change(action=action, order=order.number, payment_method=method.id)

    async def _for_item(self, request: Request) -> Change:
        kind, selection = request.kind, self.selection
        unit = selection.unit(request.item, request.order, kind, self._open_to(kind), self._taken)
        self._taken.append(unit)
        action, line, new = self._action(kind, unit.order), unit.line, []
        if kind == "swap":
            new = [
                replacement(line, await self.commerce.product(line.product_id), request.to, selection.context)
            ]
        return Change(
            action=action,
            order=unit.order.number,
            items=(line.variant_id,),
            new_items=tuple(each.id for each in new),
            payment_method=self._method(request.payment_method, unit.order),
            reason=_reason(request.reason),
        )

    def _method(self, name: str, order: Order) -> str:
        """Empty for the way that the order was paid."""
        customer, settings = self.selection.customer, self.rules.settings
        ways = [
            settings.refund_to,
            settings.difference_to,
            *(rule.refund_to for rule in settings.return_rules),
        ]
        if any("store_credit" in each for each in ways if each):
            customer = with_store_credit(customer)
        return self.selection.method(name, customer.payment_methods, order).id if name else ""

    def _cancel_reason(self, reason: str) -> str:
        reasons = self.rules.settings.cancel_reasons
        if not reasons or reason in reasons:
            return _reason(reason)
        return pick(self.selection.context, "Why would you like to cancel?", {each: each for each in reasons})

    def _address(self, request: Request, before: Address | None) -> Address:
        if request.address is None:
            raise NotAllowedError("What is the new address? Please give the street, town and postcode.")
        address = completed(request.address, before)
        if address.country or not (before and before.country):
            return address
        question = f"Which country is {address.city} in?"
        reply = self.selection.context.ask(question, [before.country]).strip(" .!")
        if not country_code(country := reply.upper() if len(reply) <= 3 else reply):
            raise UnreadReplyError(question, reply)
        return address.model_copy(update={"country": country})

    def _open_to(self, kind: Kind) -> Open:
        return lambda order: any(not self.rules.hindrance(action, order) for action in _ACTIONS[kind])

    def _action(self, kind: Kind, order: Order) -> Action:
        """What the rules forbid anyway is explained, and troubles no staff."""
        actions = _ACTIONS[kind]
        unsent = order.status in ("pending", "processing", "shipped", "cancelled")
        allowed = (action for action in actions if order.status in self.rules.statuses_for(action))
        action = next(allowed, actions[0 if unsent else -1])
        if self._can(action) and (hindrance := self.rules.hindrance(action, order)):
            raise NotAllowedError(hindrance)
        if not self._can(action) or action in order.left_to_staff:
            raise ForStaffError(_CANNOT)
        return action

    def _can(self, action: Action) -> bool:
        return action in self.commerce.abilities and (
            action == "change_home_address" or bool(self.rules.statuses_for(action))
        )


def _reason(text: str) -> str:
    return " ".join(text.split())[:_LONGEST_REASON]


def replacement(line: OrderLine, product: Product | None, to: Sequence[str], context: ToolContext) -> Variant:
    """`to` is a variant's id, or the options that are to change. No other option changes unasked."""
    if product is None:
        raise NotAllowedError(f"The {line.title} is no longer sold, so it can't be swapped.")
    by_id = next((each for each in product.variants if each.id in to), None)
    named = [_option(text, product) for text in to]
    wanted = by_id.options if by_id else dict(filter(None, named))
    asked = {**line.options, **wanted}
    others = [each for each in product.variants if each.in_stock and each.id != line.variant_id]
    if not others:
        raise NotAllowedError(f"No other option of the {line.title} is in stock.")
    fitting = [each for each in others if each == by_id or (not by_id and each.options == asked)]
    if fitting and (by_id or all(named)):
        return fitting[0]
    question = f"Which would you like in place of the {described(line)}?"
    if asked != line.options and not fitting:
        question = f"The {described(line.model_copy(update={'options': asked}))} is not available. {question}"
    others.sort(key=lambda each: (_differences(wanted, each), _differences(line.options, each)))
    options = {f"{options_of(each)} for {priced(each.price, product.currency)}": each for each in others}
    return pick(context, question, options)


def _option(text: str, product: Product) -> tuple[str, str] | None:
    """For "Blue", "size: L" or "large". `None` unless it is one option's value."""
    known = {pair for variant in product.variants for pair in variant.options.items()}
    said = words(text)
    exact = [(name, value) for name, value in known if said in (words(value), words(f"{name} {value}"))]
    found = exact or [(name, value) for name, value in known if size_name(value) == size_name(text)]
    return found[0] if len(found) == 1 else None


def _differences(options: Mapping[str, str], variant: Variant) -> int:
    return len(options.items() - variant.options.items())
