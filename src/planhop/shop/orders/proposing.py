"""Turns a wish into exact changes, asking for whatever is missing. It changes nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from planhop.core.errors import NotAllowedError
from planhop.shop.commerce import Action, Address, Change, Commerce, Order
from planhop.shop.orders.addresses import address_in
from planhop.shop.orders.asking import ask_until, pick
from planhop.shop.orders.countries import country_code
from planhop.shop.orders.mentions import Unit
from planhop.shop.orders.money import holdings, priced, with_store_credit
from planhop.shop.orders.paying import methods_named
from planhop.shop.orders.rules import Rules
from planhop.shop.orders.selecting import Open, Selection
from planhop.shop.orders.spelling import phrase, tokens
from planhop.shop.orders.variants import alternatives, settled_variant, wanted_options
from planhop.shop.orders.wishes import Deed, kind_of
from planhop.shop.orders.wording import described, options_of

ACTIONS: dict[Deed, tuple[Action, ...]] = {
    "cancel": ("cancel",),
    "return": ("return",),
    "swap": ("change_items", "exchange"),
    "address": ("change_address",),
    "payment": ("change_payment",),
    "money_back": ("cancel", "return"),
    "unsure": ("change_items", "change_address", "change_payment", "exchange"),
}
"""What a wish may come to. The order's status decides between them."""

_CHANGES: dict[str, Deed] = {
    "An item's size, colour or other option": "swap",
    "The delivery address": "address",
    "The payment method": "payment",
}
_HOME = (
    r"(?:default|account|profile|user|home|saved|usual) address"
    r"|address (?:in|on|of) (?:my )?(?:account|profile|file)"
)
_TO_HOME = re.compile(rf"\b(?:to|as|use) (?:my|the) (?:{_HOME})", re.IGNORECASE)
_OF_AN_ORDER = re.compile(r"\b(?:orders?|purchase|parcel|package)\b", re.IGNORECASE)
_BECAUSE = re.compile(r"\b(?:because|since|reason is|reason:) ([^.;!?]{3,200})", re.IGNORECASE)
_SAME_REASON = (
    r"mistake|accident|in error|wrong",
    r"no longer|any ?more|(?:n't|not) (?:need|want)|changed? (?:of|my) mind",
)


class NeedsAPersonError(Exception):
    """The platform can't do it, or the shop leaves it to its staff."""


@dataclass(frozen=True)
class Proposer:
    commerce: Commerce
    rules: Rules
    selection: Selection

    async def changes_for(self, deed: Deed, text: str) -> list[Change]:
        """Raises `NotAllowedError` where it is plain before any question that the rules forbid it."""
        if deed == "address":
            return self._addresses(text)
        if not any(map(self._can, ACTIONS[deed])):
            raise NeedsAPersonError
        if deed in ("return", "swap"):
            verb, swapping = ("return", False) if deed == "return" else ("swap", True)
            items = self.selection.items(text, verb, self.open_to(deed), swapping=swapping)
            return await self.for_items(deed, items, text)
        verb = {"cancel": "cancel", "money_back": "refund"}.get(deed, "change")
        orders = self.selection.whole_orders(text, verb, self.open_to(deed))
        return [change for order in orders for change in await self._for_order(deed, order, text)]

    def open_to(self, deed: Deed) -> Open:
        return lambda order: any(not self.rules.hindrance(action, order) for action in ACTIONS[deed])

    async def for_items(
        self, deed: Deed, items: Sequence[tuple[Unit, Sequence[str]]], text: str
    ) -> list[Change]:
        changes = []
        for order in {unit.order.number: unit.order for unit, _ in items}.values():
            own = [(unit, said) for unit, said in items if unit.order.number == order.number]
            action = self._action(deed, order)
            allowed = not self.rules.hindrance(action, order)  # if not, the rules say so, unasked
            new = [await self.replacement(*each) for each in own] if deed == "swap" and allowed else []
            changes.append(
                Change(
                    action=action,
                    order=order.number,
                    items=tuple(unit.line.variant_id for unit, _ in own),
                    new_items=tuple(new),
                    payment_method=self.payment_method(text, order) if allowed else "",
                    reason=reason_in(text),
                )
            )
        return changes

    async def replacement(self, unit: Unit, said: Sequence[str], so_far: str = "") -> str:
        """`so_far` is the variant that was proposed before these words."""
        line, product = unit.line, await self.commerce.product(unit.line.product_id)
        if product is None:
            raise NotAllowedError(f"The {line.title} is no longer sold, so it can't be swapped.")
        now = next((each.options for each in product.variants if each.id == so_far), line.options)
        if variant := settled_variant(said, product, now):
            return variant.id
        wanted = wanted_options(said, product, now)
        if so_far and wanted.items() <= now.items():
            return so_far
        if not (others := alternatives(product, line.options, {**now, **wanted} if so_far else wanted)):
            raise NotAllowedError(f"No other option of the {line.title} is in stock.")
        question = f"Which would you like in place of the {described(line)}?"
        if not wanted.items() <= now.items():
            asked = line.model_copy(update={"options": {**now, **wanted}})
            question = f"The {described(asked)} is not available. {question}"

        def by_words(reply: str) -> list[str]:
            bases = ({**now, **wanted}, now)
            found = (settled_variant(tokens(reply), product, base) for base in bases)
            return [variant.id for variant in found if variant][:1]

        options = {
            f"{options_of(each)} for {priced(each.price, product.currency)}": each.id for each in others
        }
        return pick(self.selection.context, question, options, by_words)[0]

    def payment_method(self, text: str, order: Order, *, needed: bool = False) -> str:
        """Empty for the way that the order was paid."""
        customer, settings = self.selection.customer, self.rules.settings
        ways = [
            settings.refund_to,
            settings.difference_to,
            *(rule.refund_to for rule in settings.return_rules),
        ]
        if not needed and any("store_credit" in each for each in ways if each):
            customer = with_store_credit(customer)
        named = methods_named(text, customer, order)
        if named is None and not needed:
            return ""
        offered = [m for m in customer.payment_methods if not (needed and [m.id] == list(holdings(order)))]
        fitting = offered if named is None else [method for method in named if method in offered] or named
        if len(fitting) == 1:
            return fitting[0].id
        if not offered:
            raise NotAllowedError("There is no other payment method in your account.")
        question = f"Which payment method shall I use for order {order.number}?"
        return pick(
            self.selection.context,
            question if fitting else f"That is not saved in your account. {question}",
            {method.label: method for method in fitting or offered},
            lambda reply: methods_named(reply, customer, order) or (),
        )[0].id

    def cancel_reason(self, text: str) -> str:
        """Empty when the shop has a list of reasons and the words give none of them."""
        if not (reasons := self.rules.settings.cancel_reasons):
            return reason_in(text)
        said = " ".join(phrase(text))
        for reason in reasons:
            alike = (cue for cue in _SAME_REASON if re.search(cue, reason.lower()))
            if " ".join(phrase(reason)) in said or any(re.search(cue, text.lower()) for cue in alike):
                return reason
        return ""

    async def _for_order(self, deed: Deed, order: Order, text: str) -> list[Change]:
        action, context = self._action(deed, order), self.selection.context
        if self.rules.hindrance(action, order):
            raise NotAllowedError(self.rules.hindrance(action, order))
        about = f"order {order.number}. {text}"
        if action in ("return", "exchange"):
            return await self.changes_for("return" if action == "return" else "swap", about)
        if deed == "unsure":
            return await self._clarified(order, about)
        if action == "change_payment":
            method = self.payment_method(text, order, needed=True)
            return [Change(action=action, order=order.number, payment_method=method)]
        reason, reasons = self.cancel_reason(text), self.rules.settings.cancel_reasons
        if reasons and not reason:
            options = {each: each for each in reasons}
            [reason] = pick(
                context,
                "Why would you like to cancel?",
                options,
                lambda r: [*filter(None, [self.cancel_reason(r)])],
            )
        return [Change(action=action, order=order.number, reason=reason)]

    async def _clarified(self, order: Order, text: str) -> list[Change]:
        said = []

        def by_words(reply: str) -> list[Deed]:
            said.append(reply)
            kind = kind_of(f"change {reply}")
            return [deed for deed in ACTIONS if deed == kind and deed != "unsure"]

        question = f"What would you like to change in order {order.number}?"
        [deed] = pick(self.selection.context, question, _CHANGES, by_words)
        return await self.changes_for(deed, ". ".join([text, *said[-1:]]))

    def _addresses(self, text: str) -> list[Change]:
        selection, is_open = self.selection, self.open_to("address")
        home = selection.customer.address
        rest = _TO_HOME.sub(" ", address_in(text)[1])
        of_order = _OF_AN_ORDER.search(rest) or selection.numbered(rest) or selection.mentions(rest)
        of_home = bool(re.search(_HOME, rest, re.IGNORECASE))
        if not (of_order or of_home or selection.in_focus(rest, is_open)):
            of_home = not any(map(is_open, selection.orders))
        orders = selection.whole_orders(rest, "redirect", is_open) if of_order or not of_home else []
        if (of_home and not self._can("change_home_address")) or (orders and not self._can("change_address")):
            raise NeedsAPersonError
        if any(self._is_for_staff("change_address", order) for order in orders):
            raise NeedsAPersonError
        if not (of_home or any(map(is_open, orders))):
            raise NotAllowedError(self.rules.hindrance("change_address", orders[0]))
        address = self._new_address(text, orders[0].address if orders else home)
        changes = [Change(action="change_address", order=order.number, address=address) for order in orders]
        return [*changes, *[Change(action="change_home_address", address=address)] * of_home]

    def _new_address(self, text: str, before: Address | None) -> Address:
        customer, orders = self.selection.customer, self.selection.orders
        known = {str(a): a for a in (customer.address, *(o.address for o in orders)) if a and a != before}

        def read(words: str, *, alone: bool = True) -> Address | None:
            quoted = next((address for name, address in known.items() if name in words), None)
            return (
                quoted
                or address_in(words, before, alone=alone)[0]
                or (customer.address if _TO_HOME.search(words) else None)
            )

        question = "What is the new address? Please give the street, town and postcode."
        address = read(text, alone=False) or ask_until(self.selection.context, question, [*known][:3], read)
        if before and before.country and not address.country:
            question = f"Which country is {address.city} in?"
            country = ask_until(self.selection.context, question, [before.country], _country_in)
            address = address.model_copy(update={"country": country})
        return address

    def _action(self, deed: Deed, order: Order) -> Action:
        actions = ACTIONS[deed]
        unsent = order.status in ("pending", "processing", "shipped", "cancelled")
        allowed = (action for action in actions if order.status in self.rules.statuses_for(action))
        action = next(allowed, actions[0 if unsent else -1])
        if deed != "unsure" and (not self._can(action) or self._is_for_staff(action, order)):
            raise NeedsAPersonError
        return action

    def _is_for_staff(self, action: Action, order: Order) -> bool:
        """What the rules forbid anyway is explained, and troubles nobody."""
        return action in order.left_to_staff and not self.rules.hindrance(action, order)

    def _can(self, action: Action) -> bool:
        return action in self.commerce.abilities and (
            action == "change_home_address" or bool(self.rules.statuses_for(action))
        )


def _country_in(reply: str) -> str:
    name = reply.strip(" .!")
    name = name.upper() if len(name) <= 3 else name
    return name if country_code(name) else ""


def is_home_only(text: str) -> bool:
    """Whether the words are about the account's address, and no order's."""
    rest = _TO_HOME.sub(" ", text)
    return bool(re.search(_HOME, rest, re.IGNORECASE)) and not _OF_AN_ORDER.search(rest)


def reason_in(text: str) -> str:
    return reason[1].strip() if (reason := _BECAUSE.search(text)) else ""
