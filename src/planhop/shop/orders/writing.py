"""The one tool that changes orders. Whatever planned it, the customer and the rules are settled here."""

from collections.abc import Sequence
from dataclasses import replace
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
)
from planhop.shop.embedded.effects import customer_after, order_after
from planhop.shop.orders.confirming import Quote, preview_of, told
from planhop.shop.orders.customers import SIGN_IN, Customers
from planhop.shop.orders.rules import Rules
from planhop.shop.orders.settings import OrderSettings
from planhop.shop.orders.wording import subject_of

MAKE_CHANGES = "make_changes"
MOST_CHANGES = 10

_PARAMETERS = {"type": "object", "properties": {"changes": {"type": "array"}}, "required": ["changes"]}
_REMEMBERED_PREVIEWS = 1000
_MOVED = "That has changed since you saw it, so I have not done it. Please ask again."
_NOT_DONE = "The rest was not done."
_MAY_BE_DONE = "I can't tell whether the rest was done. Please check its status, or ask for a person."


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
