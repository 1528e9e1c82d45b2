"""The agent's reading tools. None takes a customer: it is always the conversation's own."""

from collections.abc import Sequence
from dataclasses import dataclass

from planhop.core.errors import NotAllowedError
from planhop.core.evidence import Evidence
from planhop.core.statements import Statement
from planhop.core.tool import Outcome, ToolContext
from planhop.roles.team.agent import HUMAN_TRANSFER
from planhop.shop.commerce import Change, Commerce, Customer, ForStaffError, Order, plain_number
from planhop.shop.inputs import UnreadReplyError
from planhop.shop.orders.addresses import NUMBER
from planhop.shop.orders.briefs import variants_of
from planhop.shop.orders.customers import Customers
from planhop.shop.orders.proposing import Proposer, Request
from planhop.shop.orders.reports import Reporter
from planhop.shop.orders.returns import depends_on_items, usual_last_day
from planhop.shop.orders.rules import Rules
from planhop.shop.orders.selecting import Selection, orders_of, units_named
from planhop.shop.orders.wording import account_facts, account_source, order_source
from planhop.shop.orders.writing import MOST_CHANGES, Writer
from planhop.shop.settings.orders import OrderSettings
from planhop.tools.teamwork import read_again

ORDER_MANAGEMENT = "order_management"
_MOST_READ = 30


@dataclass(frozen=True)
class OrderTools:
    commerce: Commerce
    customers: Customers
    settings: OrderSettings
    writer: Writer

    async def identify(self, context: ToolContext) -> Outcome:
        """Has the customer prove who they are. Their request is then read with their orders in view."""
        await self.customers.verify(context)
        return read_again(ORDER_MANAGEMENT, why="the customer is verified now")

    async def order_status(self, context: ToolContext, order: str = "", item: str = "") -> Outcome:
        """Tells where an order or its refund is."""
        return await self._report(await self.customers.claimed(context), context, order, item, paid=False)

    async def order_receipt(self, context: ToolContext, order: str = "", item: str = "") -> Outcome:
        """Tells what was paid for an order, and where it goes."""
        return await self._report(await self.customers.verify(context), context, order, item, paid=True)

    async def account_details(self, context: ToolContext) -> Outcome:
        """Tells what is saved in the account."""
        customer = await self.customers.verify(context)
        currency = next((each.currency for each in await self.commerce.orders(customer.id)), "USD")
        source, facts = account_source(customer, currency), account_facts(customer, currency)
        reply = tuple(Statement(fact, (source,)) for fact in facts or ["Nothing is saved in your account."])
        return Outcome(value=[*facts], evidence=(source,), reply=reply)

    async def _report(
        self, customer: Customer, context: ToolContext, order: str, item: str, *, paid: bool
    ) -> Outcome:
        selection, settings = await self._selection(customer, context, [order]), self.settings
        is_verified = await self.customers.of(context) is not None
        try:
            return Reporter(selection, settings.today(), settings.refund_takes, is_verified, paid).report(
                order, item
            )
        except NotAllowedError as refusal:  # raised, it would block the message's other requests
            return Outcome(value=[], subject=item or order, reply=(Statement(str(refusal)),))

    async def read_orders(self, context: ToolContext, order: str = "") -> Outcome:
        """The records of the account and its orders, for the solver."""
        selection = await self._selection(await self.customers.verify(context), context, [order])
        orders = [selection.numbered(order)] if order else selection.orders[:_MOST_READ]
        account = account_source(selection.customer, orders[0].currency if orders else "USD")
        records = [*(self._record(each, selection.customer) for each in orders), account]
        return Outcome(
            value=[each.number for each in orders],
            evidence=tuple(each.model_copy(update={"kind": "passage"}) for each in records if each.text),
        )

    def _record(self, order: Order, customer: Customer) -> Evidence:
        source, last = order_source(order, customer), usual_last_day(self.settings, order)
        if last is None or order.status != "delivered" or depends_on_items(self.settings, order):
            return source
        return source.model_copy(update={"text": f"{source.text}\nLast day to send items back: {last}"})

    async def item_options(self, items: list[str], context: ToolContext) -> Outcome:
        """What ordered items could be swapped for."""
        selection = await self._selection(await self.customers.verify(context), context, [])
        units = [unit for name in items[: 2 * MOST_CHANGES] for unit in units_named(name, selection.orders)]
        products = [
            await self.commerce.product(each) for each in dict.fromkeys(u.line.product_id for u in units)
        ]
        found = [
            Evidence(
                kind="tool", document=f"options of {each.title}", title=each.title, text=variants_of(each)
            )
            for each in filter(None, products)
        ]
        nothing = Evidence(
            kind="tool", document="options", text="None of those is in their orders and on sale."
        )
        return read_again(ORDER_MANAGEMENT, *found or [nothing])

    async def prepare_changes(self, wanted: list[Request], context: ToolContext) -> Outcome:
        """Works out the exact changes, and asks for what is missing."""
        customer = await self.customers.verify(context)
        selection = await self._selection(customer, context, [each.order for each in wanted])
        proposer = Proposer(self.commerce, Rules(self.settings, self.settings.today()), selection)
        proposed, refusals, unable = [], [], []
        for request in wanted:
            try:
                proposed.append(await proposer.change_for(request))
            except UnreadReplyError as unread:
                return read_again(ORDER_MANAGEMENT, unread.reply)
            except ForStaffError as refusal:
                unable.append(refusal.why)
            except NotAllowedError as refusal:
                refusals.append(str(refusal))
        changes, for_staff = await self._allowed(customer, _merged(proposed), refusals)
        if for_staff := [*dict.fromkeys([*for_staff, *unable])]:
            refusals.append("I can't do that myself; it needs a person.")
        named = {change.order for change in proposed}
        orders = [o for o in selection.orders if o.number in named or any(_names(r, o) for r in refusals)]
        sources = {order.number: order_source(order, customer) for order in orders}
        return Outcome(
            value=[change.model_dump(mode="json", exclude_defaults=True) for change in changes],
            evidence=tuple(sources.values()),
            reply=tuple(
                Statement(text, tuple(sources[o.number] for o in orders if _names(text, o)), "paragraph")
                for text in dict.fromkeys(refusals)
            ),
            handoff=HUMAN_TRANSFER if for_staff else "",
            note="; ".join(for_staff),
        )

    async def report_problem(self, context: ToolContext, order: str = "", item: str = "") -> Outcome:
        """Damage and disputes go to a person, with the order."""
        customer = await self.customers.of(context)
        orders = await orders_of(self.commerce, customer, [order]) if customer and (order or item) else []
        numbered = [each for each in orders if plain_number(each.number) == plain_number(order)]
        found = next(iter(numbered or [unit.order for unit in units_named(item, orders)]), None)
        sources = (order_source(found, customer),) if found and customer else ()
        about = f" with {sources[0].document}" if sources else ""
        reply = Statement(f"I'm sorry about the trouble{about}. A person needs to look into it.", sources)
        note = f"there is a problem{about or ' with an order'} that needs a person"
        return Outcome(value=note, handoff=HUMAN_TRANSFER, note=note, evidence=sources, reply=(reply,))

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

    async def _selection(self, customer: Customer, context: ToolContext, named: Sequence[str]) -> Selection:
        """Where orders can't be listed, the conversation keeps the numbers that it has met."""
        is_whole, met = "list_orders" in self.commerce.abilities, await self.customers.focus(context)
        numbers = [*named, *NUMBER.findall(context.question), *met]
        orders = await orders_of(self.commerce, customer, [*filter(None, named)] if is_whole else numbers)
        if not is_whole:
            await self.customers.set_focus(context, [order.number for order in orders])
        return Selection(context, customer, orders, is_whole)


def _merged(changes: list[Change]) -> list[Change]:
    """An order has one return or swap, so items that were asked for apart go together."""
    merged: dict[tuple[str, str], Change] = {}
    for change in changes:
        first = merged.get((change.action, change.order))
        if first and first.items:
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
