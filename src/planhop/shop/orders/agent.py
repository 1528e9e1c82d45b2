"""The `order_management` agent: the calls that a model may make, and the steps that they come to."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from planhop.core.errors import ToolError
from planhop.core.plan import Condition, Expression, Plan, Ref, Step, single_step
from planhop.core.tool import Arguments, ToolContext
from planhop.roles.team.agent import HUMAN_TRANSFER, TEXT, TEXTS, Action, Agent, Brief, Call, Menu, Task
from planhop.shop.commerce import Commerce
from planhop.shop.inputs import texts
from planhop.shop.orders import briefs
from planhop.shop.orders.addresses import FIELDS, NUMBER, address_in, as_said
from planhop.shop.orders.customers import Customers
from planhop.shop.orders.proposing import Request
from planhop.shop.orders.selecting import orders_of
from planhop.shop.orders.tools import ORDER_MANAGEMENT, OrderTools
from planhop.shop.orders.writing import MAKE_CHANGES, Writer
from planhop.shop.settings.orders import OrderSettings
from planhop.tools.function import tool

_INSTRUCTIONS = (
    "Orders: call the action even if nobody is signed in, or if the rules may forbid it; code asks who they "
    "are, and explains. All changes of one message share one confirmation, and an order can have only one "
    "return or one swap, so give all of its items at once. After a correction, give the whole proposal "
    "again. Where they ask what a change would come to, propose it: the confirmation shows the amounts. "
    "These always hold, and you may say so: an order is cancelled only as a whole and for good, its money "
    "goes back as it came, and an item is swapped only for another variant of the same product."
)
_TURNS_QUOTED = 3
_ADDRESS = dict.fromkeys(FIELDS, TEXT) | {
    "unit": {**TEXT, "description": "flat, suite or any other line"},
    "country": {**TEXT, "description": "give it and the region wherever the town leaves no doubt"},
}
_WHICH = {"item": TEXT, "order": TEXT}
_READS = {"order_status", "order_receipt", "account_details", "ask_orders", "item_options", "report_problem"}


def order_management(commerce: Commerce, customers: Customers, settings: OrderSettings) -> Agent:
    writer = Writer(commerce, customers, settings)
    tools, planner = OrderTools(commerce, customers, settings, writer), _Planner(commerce, customers)
    reads = (
        tools.identify,
        tools.order_status,
        tools.order_receipt,
        tools.account_details,
        tools.read_orders,
        tools.item_options,
        tools.report_problem,
    )
    return Agent(
        name=ORDER_MANAGEMENT,
        purpose="tracking, changing, cancelling, returning or exchanging an order",
        instructions=_INSTRUCTIONS,
        tools=[*reads, tool(tools.prepare_changes), writer.tool],
        handoffs=[HUMAN_TRANSFER, "product_expert", "general_support"],
        menu=Menu(_actions(settings), planner.steps, planner.brief),
        screen=customers.screen,
    )


def _actions(settings: OrderSettings) -> list[Action]:
    def action(name: str, about: str, *required: str, **parameters: Mapping[str, Any]) -> Action:
        return Action(name, about, parameters, required, waits=True)

    capable = {**TEXT, "x-capable": True}
    reason = {"enum": [*settings.cancel_reasons]} if settings.cancel_reasons else capable
    to = {**TEXTS, "description": "the new variant's id, or only the options that change"}
    return [
        action(
            "order_status",
            "When their order ships or arrives, or where it or a refund is.",
            item=TEXT,
            order=TEXT,
        ),
        Action(
            "order_receipt", "What they paid for an order, or its address.", _WHICH, capable=False, waits=True
        ),
        Action(
            "account_details", "Their saved address, cards or gift card balance.", capable=False, waits=True
        ),
        Action(
            "ask_orders",
            "Any other question about their own orders, payments or account.",
            {"question": TEXT, "order": TEXT},
            ["question"],
            capable=True,
        ),
        action("cancel_order", "They ask you to cancel an order.", order=TEXT, item=TEXT, reason=reason),
        action(
            "return_items",
            "They ask to send back things that they have bought.",
            items={**TEXTS, "description": "ids or titles, one for each unit"},
            refund_to=TEXT,
            order=capable,
            reason=capable,
        ),
        action(
            "change_item",
            "Exchange something that they have ordered for another size, colour or option.",
            item=TEXT,
            to=to,
            pay_with=TEXT,
            order=capable,
        ),
        Action(
            "item_options",
            "Shows you the variants in stock, with prices, of things that they have ordered; you are then "
            "asked again. Call it alone, where a swap or an answer depends on what there is.",
            {"items": TEXTS},
            ["items"],
            capable=True,
        ),
        action("change_address", "Send an order to another address.", order=TEXT, **_ADDRESS),
        action("change_home_address", "Change the address in their account.", **_ADDRESS),
        action(
            "change_payment", "Pay for an order in another way.", order=TEXT, to={**TEXT, "x-small": "method"}
        ),
        Action(
            "report_problem",
            "Something is damaged, wrong or missing, or a charge is disputed.",
            _WHICH,
            waits=True,
            near=[HUMAN_TRANSFER],
        ),
    ]


@dataclass(frozen=True)
class _Planner:
    commerce: Commerce
    customers: Customers

    async def brief(self, task: Task) -> Brief:
        context = _context(task)
        try:
            customer, orders = await self.customers.of(context), []
            if customer:
                said = () if "list_orders" in self.commerce.abilities else NUMBER.findall(task.request)
                orders = await orders_of(
                    self.commerce, customer, [*said, *await self.customers.focus(context)]
                )
        except ToolError:  # the other agents can still help, and the order's own step reports it
            customer, orders = None, []
        if not task.capable:
            before = " ".join(f"{turn.question} {turn.answer}" for turn in task.turns[-1:])
            return briefs.in_brief(customer, orders, task.request, before)
        return briefs.in_full(customer, orders) if customer else Brief("Nobody is signed in.")

    async def steps(self, calls: Sequence[Call], task: Task) -> Plan:
        """One after another, so that the customer has one question at a time, and one confirmation."""
        needs_proof = any(call.name not in ("order_status", "report_problem") for call in calls)
        if needs_proof and self.customers.mail and not await self.customers.of(_context(task)):
            return single_step("identify")
        if items := [
            item for call in calls if call.name == "item_options" for item in texts(call.arguments, "items")
        ]:
            return single_step("item_options", items=[*items])
        steps: list[Step] = []

        def add(use: str, when: Condition | None = None, **arguments: Expression) -> Ref:
            after = () if when else tuple(step.id for step in steps[-1:])
            steps.append(Step(f"E{len(steps) + 1}", use, arguments, when=when, after=after))
            return Ref(steps[-1].id)

        def given(call: Call, *names: str) -> dict[str, Any]:
            return {name: call.arguments[name] for name in names if call.arguments.get(name)}

        for call in calls:
            if call.name in ("order_status", "order_receipt", "account_details"):
                add(call.name, **given(call, "order", "item"))
        if questions := [call for call in calls if call.name == "ask_orders"]:
            add("read_orders", **given(questions[0], "order") if len(questions) == 1 else {})
        if requests := [r for call in calls if call.name not in _READS for r in _requests(call, task)]:
            changes = add("prepare_changes", wanted=[r.model_dump(exclude_defaults=True) for r in requests])
            add(MAKE_CHANGES, Condition(changes), changes=changes)
        for call in [each for each in calls if each.name == "report_problem"][:1]:
            add(call.name, **given(call, "order", "item"))
        return Plan(tuple(steps))


def _requests(call: Call, task: Task) -> Iterator[Request]:
    given: Arguments = call.arguments
    if not task.capable:
        earlier = (turn.question for turn in task.turns[-_TURNS_QUOTED:])
        given = as_said(given, "\n".join([*earlier, task.request, *task.replies]))
    order, reason = str(given.get("order", "")), str(given.get("reason", ""))
    method = str(given.get("refund_to") or given.get("pay_with") or "")
    match call.name:
        case "cancel_order":
            yield Request(kind="cancel", order=order, item=str(given.get("item", "")), reason=reason)
        case "return_items":
            for item in texts(given, "items") or [""]:
                yield Request(kind="return", order=order, item=item, payment_method=method, reason=reason)
        case "change_item":
            item, to = str(given.get("item", "")), texts(given, "to")
            yield Request(kind="swap", order=order, item=item, to=to, payment_method=method)
        case "change_address":
            yield Request(kind="address", order=order, address=address_in(given))
        case "change_home_address":
            yield Request(kind="home_address", address=address_in(given))
        case "change_payment":
            yield Request(kind="payment", order=order, payment_method=str(given.get("to", "")))


def _context(task: Task) -> ToolContext:
    return ToolContext(task.scope, task.run_id, conversation=task.conversation)
