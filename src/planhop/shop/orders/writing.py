"""The one tool that changes orders: it settles the customer and the rules, asks, writes and reports."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from pydantic import TypeAdapter, ValidationError

from planhop.core.errors import NotAllowedError, OutcomeUnknownError, ToolError
from planhop.core.statements import Statement
from planhop.core.tool import Arguments, Outcome, Preview, Tool, ToolContext
from planhop.shop.commerce import (
    STORE_CREDIT,
    Change,
    Commerce,
    Customer,
    ForStaffError,
    Order,
    Standing,
    Terms,
    Vetting,
    customer_after,
    order_after,
)
from planhop.shop.orders.customers import SIGN_IN, Customers
from planhop.shop.orders.money import holdings, named, paid
from planhop.shop.orders.rules import Rules
from planhop.shop.orders.wording import (
    account_source,
    described,
    itemised,
    options_of,
    order_source,
    refund_timing,
    subject_of,
)
from planhop.shop.settings.orders import OrderSettings
from planhop.shop.wording import listed, priced

_DEEDS = {
    "cancel": ("cancel order {}", "Order {} is cancelled."),
    "return": ("start a return from order {}", "Your return from order {} is requested."),
    "exchange": ("start an exchange from order {}", "Your exchange from order {} is requested."),
    "change_items": ("change the items in order {}", "The items in order {} are changed."),
    "change_address": ("change the address of order {}", "The address of order {} is changed."),
    "change_payment": ("change how order {} is paid", "The payment method of order {} is changed."),
    "change_home_address": ("change the address in your account", "The address in your account is changed."),
}

MAKE_CHANGES = "make_changes"
MOST_CHANGES = 10

_PARAMETERS = {"type": "object", "properties": {"changes": {"type": "array"}}, "required": ["changes"]}
_REMEMBERED_PREVIEWS = 1000
_MOVED = "That has changed since you saw it, so I have not done it. Please ask again."
_NOT_DONE = "The rest was not done."
_MAY_BE_DONE = "I can't tell whether the rest was done. Please check its status, or ask for a person."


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


class Writer:
    def __init__(self, commerce: Commerce, customers: Customers, settings: OrderSettings) -> None:
        self._commerce, self._customers, self._settings = commerce, customers, settings
        self._shown: dict[tuple[str, str], list[Quote]] = {}
        """The engine previews once more just before it writes. The write is held to those very terms."""

    @property
    def tool(self) -> Tool:
        return Tool(
            MAKE_CHANGES,
            "Has the customer confirm prepared changes, and makes them.",
            _PARAMETERS,
            self._make,
            writes=True,
            preview=self._preview,
            read_back=self._read_back,
            idempotent=True,
        )

    async def quotes(self, customer: Customer, changes: Sequence[Change]) -> list[Quote]:
        """Each is judged as things will stand after those before it. Raises `NotAllowedError`."""
        rules, quotes = Rules(self._settings, self._settings.today()), []
        orders: dict[str, Order] = {}
        for change in changes:
            if change.action not in self._commerce.abilities:
                raise NotAllowedError("I can't do that myself. Please ask for a person.")
            standing = await self._standing(customer, change)
            if standing.order:
                standing = replace(standing, order=orders.get(standing.order.number, standing.order))
            terms = rules.terms(change, standing)
            credited = any(payment.method_id == STORE_CREDIT.id for payment in terms.payments)
            if (terms.fee or credited) and "refund_terms" not in self._commerce.abilities:
                raise ForStaffError("it has a fee or goes to store credit, which the platform is not told of")
            if isinstance(self._commerce, Vetting):
                await self._commerce.vet(customer.id, change)
            quotes.append(Quote(change, standing, terms))
            customer = customer_after(customer, change, terms)
            if standing.order:
                orders[standing.order.number] = order_after(standing.order, change, terms)
        return quotes

    async def _preview(self, arguments: Arguments, context: ToolContext) -> Preview:
        quotes = await self.quotes(await self._customer(context), _changes_in(arguments))
        if len(self._shown) >= _REMEMBERED_PREVIEWS:
            del self._shown[next(iter(self._shown))]
        self._shown[context.run_id, repr(arguments)] = quotes
        return preview_of(quotes, self._settings)

    async def _make(self, arguments: Arguments, context: ToolContext) -> Outcome:
        customer, changes = await self._customer(context), _changes_in(arguments)
        quotes = self._shown.pop((context.run_id, repr(arguments)), None) or await self.quotes(
            customer, changes
        )
        made: list[tuple[Change, Terms | None]] = []
        rest = ""
        for place, quote in enumerate(quotes):
            ruling = partial(self._ruling, quote)
            try:
                await self._commerce.apply(customer.id, quote.change, _key(context, place), ruling)
            except ToolError as error:
                if not made:
                    raise
                rest = f"{_NOT_DONE} {error}" if isinstance(error, NotAllowedError) else _NOT_DONE
                break
            made.append((quote.change, quote.terms))
        try:
            return await self._outcome(customer, made, rest)
        except ToolError as error:  # which would say that nothing was changed
            raise OutcomeUnknownError("the order could not be read again after the change") from error

    def _ruling(self, quote: Quote, standing: Standing) -> Terms:
        if quote.change.action == "return":  # a platform reads the order afresh, but not its products
            standing = replace(standing, products={**quote.standing.products, **standing.products})
        if (
            terms := Rules(self._settings, self._settings.today()).terms(quote.change, standing)
        ) != quote.terms:
            raise NotAllowedError(_MOVED)
        return terms

    async def _read_back(self, arguments: Arguments, context: ToolContext) -> Outcome | None:
        customer, changes = await self._customer(context), _changes_in(arguments)
        made = [
            (change, None)
            for place, change in enumerate(changes)
            if await self._commerce.applied(customer.id, change, _key(context, place))
        ]
        # One that does not show may have been sent all the same, and a platform can be slow to show it.
        rest = _MAY_BE_DONE if len(made) < len(changes) else ""
        return await self._outcome(customer, made, rest) if made else None

    async def _outcome(
        self, customer: Customer, made: Sequence[tuple[Change, Terms | None]], rest: str
    ) -> Outcome:
        """`rest` says what became of the other changes, if there were any."""
        customer = await self._commerce.customer(customer.id) or customer
        reply, lines = [], []
        for change, terms in made:
            order = await self._commerce.order(customer.id, change.order) if change.order else None
            reply += told(change, Standing(customer, order), self._settings, terms)
            lines += [order.lines[place] for place in terms.lines] if order and terms else []
        missed = (rest,) if rest else ()
        return Outcome(
            value=[change.action for change, _ in made],
            subject=subject_of(lines),
            evidence=tuple(dict.fromkeys(source for statement in reply for source in statement.sources)),
            reply=(*reply, *(Statement(text, (), "paragraph") for text in missed)),
            missed=missed,
        )

    async def _customer(self, context: ToolContext) -> Customer:
        if (customer := await self._customers.of(context)) is None:
            raise NotAllowedError(SIGN_IN)
        return customer

    async def _standing(self, customer: Customer, change: Change) -> Standing:
        order = await self._commerce.order(customer.id, change.order) if change.order else None
        has_a_say = change.new_items or (change.items and self._settings.return_rules)
        needed = {line.product_id for line in order.lines} if order and has_a_say else ()
        products = [await self._commerce.product(product_id) for product_id in needed]
        return Standing(customer, order, {product.id: product for product in products if product})


def _key(context: ToolContext, place: int) -> str:
    return f"{context.idempotency_key}-{place}"


def _changes_in(arguments: Arguments) -> list[Change]:
    try:
        changes = TypeAdapter(list[Change]).validate_python(arguments["changes"])
    except ValidationError:
        raise ToolError(f"{MAKE_CHANGES} takes the changes that prepare_changes gives; pass those") from None
    if not 0 < len(changes) <= MOST_CHANGES:
        raise NotAllowedError(f"I can make from one to {MOST_CHANGES} changes at a time.")
    return changes
