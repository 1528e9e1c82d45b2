"""The agent's reading tools. None takes a customer: it is always the conversation's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from pydantic import BaseModel

from planhop.core.decision import NOT_CONFIRMED
from planhop.core.errors import NotAllowedError
from planhop.core.statements import Statement
from planhop.core.tool import Outcome, ToolContext
from planhop.roles.team.agent import HUMAN_TRANSFER
from planhop.shop.commerce import Change, Commerce, Customer, ForStaffError, Order
from planhop.shop.orders.amending import amended
from planhop.shop.orders.asking import UNCHANGED, GaveUpError
from planhop.shop.orders.bindings import Focus
from planhop.shop.orders.customers import Customers
from planhop.shop.orders.proposing import NeedsAPersonError, Proposer, is_home_only
from planhop.shop.orders.reports import Reporter, asks_for_details
from planhop.shop.orders.rules import Rules
from planhop.shop.orders.selecting import Selection
from planhop.shop.orders.settings import OrderSettings
from planhop.shop.orders.wishes import Deed, Topic
from planhop.shop.orders.wording import order_source
from planhop.shop.orders.writing import MOST_CHANGES, Writer

PRODUCT_EXPERT = "product_expert"
LONGEST_REQUEST = 2000
"""Characters of each request's words that are read."""
_ONLY_YOURS = "I can help here only with your own orders. Anyone else can ask in a conversation of their own."


class Request(BaseModel):
    action: Deed
    words: str


@dataclass(frozen=True)
class Desk:
    commerce: Commerce
    customers: Customers
    settings: OrderSettings
    writer: Writer

    async def look_up(self, topic: Topic, words: str, context: ToolContext) -> Outcome:
        """Answers about orders. words: an order number or item."""
        if topic == "anothers":
            return Outcome(value=[], reply=(Statement(_ONLY_YOURS),))
        words = words[:LONGEST_REQUEST]
        if topic != "status" or (self.customers.mail and asks_for_details(words)):
            await self.customers.verify(context)
        customer = await self.customers.claimed(context)
        selection = await self._selection(customer, words, context, needs_an_order=topic != "account")
        reporter = Reporter(selection, date.today(), self.settings.refund_takes)
        is_verified = await self.customers.of(context) is not None
        outcome, focus = reporter.report(topic, words) if is_verified else reporter.statuses(words)
        await self.customers.set_focus(
            context, focus.model_copy(update={"proposed": selection.focus.proposed})
        )
        return outcome

    async def prepare_changes(self, requests: list[Request], context: ToolContext) -> Outcome:
        """Asks for what is missing. words: like "green coat for blue, size M, pay by PayPal"."""
        customer = await self.customers.verify(context)
        fresh = [each for each in requests if each.action != "amend" and not is_home_only(each.words)]
        words = " ".join(each.words[:LONGEST_REQUEST] for each in requests)
        selection = await self._selection(customer, words, context, needs_an_order=bool(fresh))
        proposer = Proposer(self.commerce, Rules(self.settings, date.today()), selection)
        wanted, refusals, needs_a_person = await _proposed(proposer, requests)
        if all(each.action == "amend" for each in requests) and self._same(wanted, selection.focus.proposed):
            wanted, refusals = [], refusals or [NOT_CONFIRMED]
        changes, for_staff = await self._allowed(customer, _merged(wanted), refusals)
        for_staff += ["the assistant can't make this change"] * needs_a_person
        if for_staff:
            refusals.append("I can't do that myself; it needs a person.")
        named = {change.order for change in wanted}
        orders = [o for o in selection.orders if o.number in named or any(_names(r, o) for r in refusals)]
        focus = Focus(
            orders=tuple(order.number for order in orders) or selection.focus.orders,
            items=tuple(item for change in wanted for item in change.items),
            proposed=tuple(changes or wanted),
            refused=not changes and any(change.payment_method for change in wanted),
        )
        await self.customers.set_focus(context, focus)
        sources = {order.number: order_source(order, customer) for order in orders}
        said = [*refusals, "Please check the details."] if changes else refusals or [UNCHANGED]
        return Outcome(
            value=[change.model_dump(mode="json", exclude_defaults=True) for change in changes],
            evidence=tuple(sources.values()),
            reply=tuple(
                Statement(text, tuple(sources[o.number] for o in orders if _names(text, o)), "paragraph")
                for text in dict.fromkeys(said)
            ),
            handoff=HUMAN_TRANSFER if for_staff else "",
            note="; ".join(for_staff),
        )

    async def pass_on(
        self, to: Literal["human_transfer", "product_expert"], words: str, context: ToolContext
    ) -> Outcome:
        """Damage and disputes go to a human, product questions to the expert."""
        words, sources = words[:LONGEST_REQUEST], []
        if customer := await self.customers.of(context):
            selection = await self._selection(customer, words, context, needs_an_order=False)
            sources = [order_source(order, customer) for order in _concerned(selection, words)]
        if to == PRODUCT_EXPERT:
            return Outcome(value=words, handoff=to, note="it is about a product", evidence=tuple(sources))
        about = f" with {sources[0].document}" if len(sources) == 1 else ""
        reply = Statement(
            f"I'm sorry about the trouble{about}. A person needs to look into it.", tuple(sources)
        )
        note = f"there is a problem{about or ' with an order'} that needs a person"
        return Outcome(value=words, handoff=to, note=note, evidence=tuple(sources), reply=(reply,))

    def _same(self, wanted: Sequence[Change], withdrawn: Sequence[Change]) -> bool:
        """Whether an amendment amends nothing. "Wait, because ..." gives a reason, but not for the change."""
        aside = set() if self.settings.cancel_reasons else {"reason"}
        now, before = ([each.model_dump(exclude=aside) for each in some] for some in (wanted, withdrawn))
        return bool(now) and now == before

    async def _allowed(
        self, customer: Customer, wanted: list[Change], refusals: list[str]
    ) -> tuple[list[Change], list[str]]:
        """With a note on each that is left to staff. Adds to `refusals` why the others are not allowed."""
        changes: list[Change] = []
        for_staff = []
        if len(wanted) > MOST_CHANGES:
            refusals.append(f"I can make {MOST_CHANGES} changes at a time, so please ask again for the rest.")
        # Changing an order's items may lock it, so that goes last.
        for change in sorted(wanted[:MOST_CHANGES], key=lambda each: each.action == "change_items"):
            if not (refusal := await self._refusal(customer, [*changes, change])):
                changes.append(change)
            elif isinstance(refusal, ForStaffError):
                for_staff.append(f"asked for, and not confirmed: {change} ({refusal.why})")
            elif any(each.order == change.order for each in changes):
                # The refusal tells of the order as it would be, though nothing has been done yet.
                clash = f"I can't do all of that to order {change.order} together; a person can help."
                refusals.append(str(await self._refusal(customer, [change]) or clash))
            else:
                refusals.append(str(refusal))
        return changes, for_staff

    async def _refusal(self, customer: Customer, changes: list[Change]) -> NotAllowedError | None:
        try:
            await self.writer.quotes(customer, changes)
        except NotAllowedError as refusal:
            return refusal
        return None

    async def _selection(
        self, customer: Customer, words: str, context: ToolContext, *, needs_an_order: bool
    ) -> Selection:
        focus = await self.customers.focus(context)
        selection = await Selection.open(self.commerce, context, customer, focus, words)
        return await selection.or_asked_for(self.commerce, words) if needs_an_order else selection


async def _proposed(proposer: Proposer, requests: list[Request]) -> tuple[list[Change], list[str], bool]:
    """The changes that are wanted, why others can't be had, and whether any needs a person."""
    changes: list[Change] = []
    refusals, needs_a_person = [], False
    for request in requests:
        words, earlier = request.words[:LONGEST_REQUEST], proposer.selection.focus.proposed
        try:
            if request.action == "amend":
                changes += await amended(proposer, earlier, words)
            else:
                changes += await proposer.changes_for(request.action, words)
        except NeedsAPersonError:
            needs_a_person = True
        except GaveUpError as gave_up:
            refusals += [str(gave_up)] if len(requests) == 1 else []
        except NotAllowedError as refusal:
            refusals.append(str(refusal))
    return changes, refusals, needs_a_person


def _merged(changes: list[Change]) -> list[Change]:
    """An order has one return or swap, so items that were asked for apart go together."""
    merged: dict[tuple[str, str], Change] = {}
    for change in changes:
        first = merged.get((change.action, change.order))
        if first and first.items and not set(first.items) & set(change.items):
            both = {
                "items": first.items + change.items,
                "new_items": first.new_items + change.new_items,
                "payment_method": change.payment_method or first.payment_method,
            }
            change = change.model_copy(update=both)
        merged[change.action, change.order] = change
    return [*merged.values()]


def _names(text: str, order: Order) -> bool:
    return f"order {order.number.lower()} " in text.lower().replace(",", " ").replace(".", " ")


def _concerned(selection: Selection, words: str) -> list[Order]:
    try:
        named = [mention.units[0].order for mention in selection.mentions(words)]
        orders = named or selection.described_by(words) or selection.in_focus(words)
    except NotAllowedError:
        return []
    return [*{order.number: order for order in orders}.values()][:3]
