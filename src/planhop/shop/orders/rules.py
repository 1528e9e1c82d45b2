"""The shop's rules. They are applied before a change is shown, and again as it is written."""

from dataclasses import dataclass, replace
from datetime import date
from decimal import ROUND_DOWN, Decimal

from planhop.core.errors import NotAllowedError
from planhop.shop.commerce import (
    STORE_CREDIT,
    Action,
    Address,
    Change,
    Customer,
    ForStaffError,
    Order,
    Payment,
    PaymentMethod,
    Standing,
    Terms,
    Variant,
)
from planhop.shop.countries import country_code, country_name
from planhop.shop.orders.addresses import postcode_form
from planhop.shop.orders.money import back_as_it_came, holdings, method_of, paid, total, with_store_credit
from planhop.shop.orders.returns import ReturnTerms, depends_on_items, return_terms, usual_last_day
from planhop.shop.orders.wording import STATES, day, described
from planhop.shop.settings.orders import OrderSettings, RefundWay
from planhop.shop.wording import listed, priced

NO_SUCH_ORDER = "I can't find that order among yours. Please check the number."

_DEEDS: dict[Action, str] = {
    "cancel": "it can't be cancelled",
    "return": "I can't start a return",
    "exchange": "I can't start an exchange",
    "change_items": "its items can't be changed",
    "change_address": "its address can't be changed",
    "change_payment": "its payment method can't be changed",
}
_FIELDS = {"order", "items", "new_items", "payment_method", "address", "reason"}
_TAKES: dict[Action, set[str]] = {
    "cancel": {"order", "payment_method", "reason"},
    "return": _FIELDS - {"new_items", "address"},
    "exchange": _FIELDS - {"address"},
    "change_items": _FIELDS - {"address"},
    "change_address": {"order", "address"},
    "change_payment": {"order", "payment_method"},
    "change_home_address": {"address"},
}
"""Anything else would be shown to the customer, and then not be done."""
_ONLY = {"cancel": "An order can only be cancelled as a whole."}


@dataclass(frozen=True)
class Rules:
    settings: OrderSettings
    today: date

    def statuses_for(self, action: Action) -> tuple[str, ...]:
        return tuple(getattr(self.settings.allow, "returns" if action == "return" else action))

    def hindrance(self, action: Action, order: Order) -> str:
        """Why this order is not open to that action at all, in words for its customer. Empty if it is."""
        name, deed, days = f"Order {order.number}", _DEEDS[action], self.settings.return_days
        if order.status not in self.statuses_for(action):
            return f"{name} {STATES[order.status]}, so {deed}.{self._way_out(action, order)}"
        if action in ("return", "exchange"):
            last = usual_last_day(self.settings, order)
            if last and self.today > last and not depends_on_items(self.settings, order):
                return (
                    f"The {days} days for sending back order {order.number} ended on {day(last, self.today)}."
                )
        elif order.items_changed and self.settings.lock_after_item_change:
            return f"{name} has had its items changed once already, so {deed}. You can ask for a person."
        return ""

    def terms(self, change: Change, standing: Standing) -> Terms:
        """Raises `NotAllowedError`, which is a `ForStaffError` for what a person may yet allow."""
        terms, order, most = self._terms(change, standing), standing.order, self.settings.staff_above
        if order and most is not None:
            amounts = [
                total(order.lines[place].price for place in terms.lines),
                total(variant.price for variant in terms.replacements),
                total(-payment.amount for payment in terms.payments if payment.amount < 0),
            ]
            if max(amounts) > most:
                worth, limit = priced(max(amounts), order.currency), priced(most, order.currency)
                raise ForStaffError(f"it is worth {worth}, and staff approve above {limit}")
        return terms

    def _terms(self, change: Change, standing: Standing) -> Terms:
        if any(getattr(change, name) for name in _FIELDS - _TAKES[change.action]):
            raise NotAllowedError(
                _ONLY.get(change.action, "That has to be asked for as a change of its own.")
            )
        if "address" in _TAKES[change.action]:
            _check_address(change)
            self._check_country(change)
        if change.action == "change_home_address":
            return Terms()
        if (order := standing.order) is None or order.customer_id != standing.customer.id:
            raise NotAllowedError(NO_SUCH_ORDER)
        if hindrance := self.hindrance(change.action, order):
            raise NotAllowedError(hindrance)
        if change.action in order.left_to_staff:
            raise NotAllowedError(f"I can't do that to order {order.number} myself. Please ask for a person.")
        match change.action:
            case "cancel":
                return self._cancel(change, order)
            case "return":
                return self._return(change, order, standing)
            case "exchange" | "change_items":
                return self._swap(change, order, standing)
            case "change_payment":
                return self._pay_otherwise(change, order, standing.customer)
        if change.address and not _in_one_country(order.address, change.address):
            raise ForStaffError(
                "the new address is not in the order's country, so postage and tax may differ"
            )
        return Terms(lines=tuple(range(len(order.lines))))

    def _check_country(self, change: Change) -> None:
        named, served = change.address.country if change.address else "", self.settings.ships_to
        if named and served and country_code(named) not in served:
            raise NotAllowedError(f"I'm sorry, we deliver only to: {listed(map(country_name, served))}.")

    def _going_back(self, order: Order, place: int, standing: Standing) -> ReturnTerms:
        line = order.lines[place]
        terms = return_terms(self.settings, order, line, standing.products.get(line.product_id))
        if terms.final_sale:
            raise NotAllowedError(
                f"The {described(line)} in order {order.number} is final sale, so it can't be sent back."
            )
        if terms.last_day and self.today > terms.last_day:
            raise NotAllowedError(
                f"The time for sending back the {described(line)} from order {order.number} "
                f"ended on {day(terms.last_day, self.today)}."
            )
        return terms

    def _way_out(self, action: Action, order: Order) -> str:
        if order.status in ("return_requested", "exchange_requested"):
            return " To change that, please ask for a person."
        if action == "return" and not self.hindrance("cancel", order):
            return " You can still cancel it."
        if action == "cancel" and self.statuses_for("return") and not depends_on_items(self.settings, order):
            if order.status in ("processing", "shipped"):
                return " You can return it once it has arrived."
            if order.status == "delivered" and not self.hindrance("return", order):
                return " You can still return it."
        return ""

    def _cancel(self, change: Change, order: Order) -> Terms:
        if (reasons := self.settings.cancel_reasons) and change.reason not in reasons:
            raise NotAllowedError(
                f"I can cancel an order only for one of these reasons: {listed(reasons, 'or')}."
            )
        if change.payment_method and [change.payment_method] != list(holdings(order)):
            raise NotAllowedError("The money for a cancelled order goes back the way that it was paid.")
        refunds = self._refunds(back_as_it_came(order, paid(order)))
        return Terms(tuple(range(len(order.lines))), payments=refunds)

    def _return(self, change: Change, order: Order, standing: Standing) -> Terms:
        """Items whose money goes different ways are refunded apart."""
        places = _places(change, order)
        items = [(order.lines[place].price, self._going_back(order, place, standing)) for place in places]
        left, unpaid_fee = paid(order), max(terms.fee for _, terms in items)
        owed: dict[tuple[RefundWay, ...], Decimal] = {}
        fee = Decimal(0)
        for price, terms in items:
            worth = max(min(price, left), Decimal(0))  # a discount on the whole order is not paid out
            kept = (worth * terms.fee_percent / 100).quantize(Decimal("0.01"), ROUND_DOWN)
            flat = min(unpaid_fee, worth - kept)
            left, unpaid_fee, fee = left - worth, unpaid_fee - flat, fee + kept + flat
            ways = terms.refund_to or self.settings.refund_to
            owed[ways] = owed.get(ways, Decimal(0)) + worth - kept - flat
        settled = Terms(places, fee=fee)
        for ways, amount in owed.items():
            so_far = order.model_copy(update={"payments": (*order.payments, *settled.payments)})
            shares = _refund_shares(change, so_far, standing.customer, amount, ways)
            settled = replace(settled, payments=settled.payments + self._refunds(shares, awaits_goods=True))
        return settled

    def _swap(self, change: Change, order: Order, standing: Standing) -> Terms:
        places, customer = _places(change, order), standing.customer
        back = [self._going_back(order, place, standing) for place in places if change.action == "exchange"]
        if len(change.new_items) != len(places):
            raise NotAllowedError("I need to know what each of those items is to be swapped for.")
        new = tuple(
            _replacement(order, *pair, standing) for pair in zip(places, change.new_items, strict=True)
        )
        owed = total(variant.price for variant in new) - total(order.lines[place].price for place in places)
        if owed > 0:
            method = _own(customer, change.payment_method or next(iter(holdings(order)), ""))
            return Terms(places, new, (self._charge(method, owed, order),))
        ways = next((each.refund_to for each in back if each.refund_to), self.settings.difference_to)
        shares = _refund_shares(change, order, customer, -owed, ways)
        return Terms(places, new, self._refunds(shares, awaits_goods=change.action == "exchange"))

    def _pay_otherwise(self, change: Change, order: Order, customer: Customer) -> Terms:
        method, amount = _own(customer, change.payment_method), paid(order)
        if list(holdings(order)) == [method.id]:
            raise NotAllowedError(f"Order {order.number} is already paid with your {method.label}.")
        if amount <= 0:
            raise NotAllowedError(
                f"Nothing has been paid for order {order.number}, so there is nothing to move."
            )
        payments = (self._charge(method, amount, order), *self._refunds(back_as_it_came(order, amount)))
        return Terms(tuple(range(len(order.lines))), payments=payments)

    def _charge(self, method: PaymentMethod, amount: Decimal, order: Order) -> Payment:
        if method.kind == "gift_card" and method.balance < amount:
            has, needs = priced(method.balance, order.currency), priced(amount, order.currency)
            raise NotAllowedError(f"Your {method.label} has {has} on it, which does not cover {needs}.")
        return Payment(amount=amount, method_id=method.id, on=self.today)

    def _refunds(
        self, shares: list[tuple[str, Decimal]], *, awaits_goods: bool = False
    ) -> tuple[Payment, ...]:
        return tuple(
            Payment(amount=-amount, method_id=method, on=self.today, awaits_goods=awaits_goods)
            for method, amount in shares
        )


def _check_address(change: Change) -> None:
    new = change.address
    if not (new and new.line1.strip() and new.city.strip() and new.postcode.strip()):
        raise NotAllowedError("An address needs a street, a town and a postcode.")
    if len(str(new)) > 300 or not str(new).isprintable():
        raise NotAllowedError("That does not look like an address. Please give it again, on one line.")


def _places(change: Change, order: Order) -> tuple[int, ...]:
    places: list[int] = []
    for item in change.items:
        free = (n for n, line in enumerate(order.lines) if line.variant_id == item and not line.sent_back)
        if (place := next((n for n in free if n not in places), None)) is None:
            raise NotAllowedError(f"Not all of those items are in order {order.number}.")
        places.append(place)
    if not places:
        raise NotAllowedError("I need to know which items you mean.")
    return tuple(places)


def _replacement(order: Order, place: int, variant_id: str, standing: Standing) -> Variant:
    line = order.lines[place]
    product = standing.products.get(line.product_id)
    variant = next((each for each in (product.variants if product else ()) if each.id == variant_id), None)
    if not (product and variant) or variant.id == line.variant_id:
        raise NotAllowedError(
            f"The {described(line)} can be swapped only for another option of the same product."
        )
    if not variant.in_stock:
        raise NotAllowedError(f"The {described(line, variant)} is out of stock.")
    if product.currency != order.currency:
        raise NotAllowedError(f"The {line.title} is now priced in another currency. Please ask for a person.")
    return variant


def _own(customer: Customer, method_id: str) -> PaymentMethod:
    if (method := method_of(customer, method_id)) is None:
        raise NotAllowedError("I can use only a payment method that is saved in your account.")
    return method


def _in_one_country(old: Address | None, new: Address) -> bool:
    """Where neither names a country, their postcodes must at least be of one form."""
    if old is None:
        return False
    if not (old.country or new.country):
        return postcode_form(old.postcode) == postcode_form(new.postcode)
    first, second = (country_code(each.country) or each.country.casefold() for each in (old, new))
    return first == second


def _refund_shares(
    change: Change, order: Order, customer: Customer, amount: Decimal, allowed: tuple[RefundWay, ...]
) -> list[tuple[str, Decimal]]:
    amount = min(amount, paid(order))  # a discount on the whole order is not paid out
    customer = with_store_credit(customer) if "store_credit" in allowed else customer
    asked = [_own(customer, change.payment_method)] if change.payment_method else []
    if amount <= 0:
        return []
    if not asked and {"original", "any"} & set(allowed):
        return back_as_it_came(order, amount)
    for method in asked or customer.payment_methods:
        kind = "store_credit" if method.id == STORE_CREDIT.id else method.kind
        if {"any", kind, "original" if holdings(order).get(method.id, 0) >= amount else ""} & set(allowed):
            return [(method.id, amount)]
    ways = {
        "original": "back the way that the order was paid",
        "gift_card": "to a gift card of yours",
        "store_credit": "to store credit",
    }
    raise NotAllowedError(f"A refund can go only {listed([ways[kind] for kind in allowed], 'or')}.")
