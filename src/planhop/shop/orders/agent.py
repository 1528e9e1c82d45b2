"""The `order_management` agent, and how it plans without a chat model."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from planhop.core.plan import Condition, Expression, Plan, Ref, Step, single_step
from planhop.core.tool import ToolContext
from planhop.roles.team.agent import HUMAN_TRANSFER, REFUSAL, Agent, Task
from planhop.shop.commerce import Commerce, Customer
from planhop.shop.orders.amending import ADDS, DEED_OF
from planhop.shop.orders.asking import BY_PLACE
from planhop.shop.orders.codes import EMAIL, NUMBER
from planhop.shop.orders.customers import Customers
from planhop.shop.orders.desk import LONGEST_REQUEST, PRODUCT_EXPERT, Desk
from planhop.shop.orders.mentions import mentions_in, units_in
from planhop.shop.orders.paying import is_only_a_method
from planhop.shop.orders.selecting import PRONOUN
from planhop.shop.orders.settings import OrderSettings
from planhop.shop.orders.wishes import DEEDS, Wish, read_wishes, speaks_of_another, speaks_of_orders
from planhop.shop.orders.writing import MAKE_CHANGES, Writer
from planhop.tools.function import tool
from planhop.tools.teamwork import HAND_OFF

_NAME = "order_management"
_LONGEST_ANTECEDENT = 200
_INSTRUCTIONS = "To change orders: E1 = prepare_changes(...), then E2 = make_changes(#E1) if #E1"
_THINKS_BETTER = re.compile(
    r"\b(?:changed my mind|never ?mind|forget (?:it|that|about it)"
    r"|(?:keep|leave) (?:it|them|the order|my order))\b",
    re.IGNORECASE,
)
_HOLDS_BACK = re.compile(
    r"\W*(?:(?:wait|hmm+|actually|oh|sorry|hold on|hang on|no|nope|nah|not yet|thanks)\b\W*)+", re.IGNORECASE
)
_CANCELS_THIS = re.compile(r"\W*(?:(?:no|wait|actually)\W+)*cancel(?: that| this)?\W*", re.IGNORECASE)
_COLLEAGUES = {"problem": HUMAN_TRANSFER, "product": PRODUCT_EXPERT}


def order_management(commerce: Commerce, customers: Customers, settings: OrderSettings) -> Agent:
    writer = Writer(commerce, customers, settings)
    desk = Desk(commerce, customers, settings, writer)
    return Agent(
        name=_NAME,
        purpose="tracking, changing, cancelling, returning or exchanging an order",
        instructions=_INSTRUCTIONS,
        tools=[tool(desk.look_up), tool(desk.prepare_changes), writer.tool, tool(desk.pass_on)],
        handoffs=[HUMAN_TRANSFER, PRODUCT_EXPERT],
        plan=partial(_plan, commerce, customers),
        screen=customers.screen,
    )


async def _plan(commerce: Commerce, customers: Customers, task: Task) -> Plan | None:
    request = task.request[:LONGEST_REQUEST]
    reading = read_wishes(request)
    context = ToolContext(task.scope, conversation=task.conversation)
    focus, customer = await customers.focus(context), await customers.claimed_so_far(context)
    for_a_person = any(wish.kind == "problem" for wish in reading.wishes)
    if customer and not for_a_person and speaks_of_another(request, customer):
        return _plan_for([Wish("anothers", "")])
    if focus.proposed and (task.amends or (focus.refused and is_only_a_method(request))):
        proposed: set[str] = {DEED_OF[change.action] for change in focus.proposed}
        return _plan_for(_as_amendment(reading.wishes, request, proposed))
    if task.capable and not reading.settled:
        return None
    if reading.wishes:
        earlier = await _said_to_a_colleague(commerce, customer, task) if customer else ""
        return _plan_for([replace(wish, words=f"{earlier}{wish.words}") for wish in reading.wishes])
    pointed = NUMBER.search(request) or EMAIL.search(request) or (focus.orders and BY_PLACE.search(request))
    if (
        pointed
        or speaks_of_orders(request)
        or (customer and await _names_an_item(commerce, customer, request))
    ):
        return _plan_for([Wish("status", request)])
    return single_step(HAND_OFF, agent=REFUSAL, reason="it is not about an order")


def _as_amendment(wishes: Sequence[Wish], request: str, proposed: set[str]) -> Sequence[Wish]:
    """What follows a confirmation may change it, add to it, replace it or call it off."""
    if _HOLDS_BACK.fullmatch(request) or ("cancel" not in proposed and _CANCELS_THIS.fullmatch(request)):
        return [Wish("nothing", request)]
    details = {*proposed, "unsure", "nothing"}
    if proposed & {"return", "swap", "cancel"}:
        details |= {"money_back", "payment", "refund_status"}  # the confirmation says how much, and when
    if not re.search(r"(?i)exchange|swap|size|colou?r|\bin \w+ instead", request):
        details.add("swap")  # "the hat instead" is about the same deed
    others = [wish for wish in wishes if wish.kind not in details]
    if others:
        return [Wish("amend", ""), *others] if ADDS.search(request) else others
    called_off = [wish.kind for wish in wishes] == ["nothing"] and not re.search(
        r"(?i)\bthe (?!order)|\d", request
    )
    if called_off or (
        _THINKS_BETTER.search(request) and not re.search(r"(?i)\b(?:only|just|instead|but)\b", request)
    ):
        return [Wish("nothing", request)]
    return [Wish("amend", request)]


def _plan_for(wishes: Sequence[Wish]) -> Plan:
    """One step after another, so that the customer has one question at a time, and one confirmation."""
    steps: list[Step] = []

    def add(use: str, **arguments: Expression) -> Ref:
        steps.append(Step(f"E{len(steps) + 1}", use, arguments, after=tuple(step.id for step in steps[-1:])))
        return Ref(steps[-1].id)

    first_deed = next((n for n, wish in enumerate(wishes) if wish.kind in (*DEEDS, "nothing")), None)
    for place, wish in enumerate(wishes):
        if place == first_deed:
            requests: list[Expression] = [
                {"action": w.kind, "words": w.words} for w in wishes if w.kind in DEEDS
            ]
            changes = add("prepare_changes", requests=requests)
            add(MAKE_CHANGES, changes=changes)
            steps[-1] = replace(steps[-1], when=Condition(changes), after=())
        elif wish.kind not in (*DEEDS, *_COLLEAGUES):
            add("look_up", topic=wish.kind, words=wish.words)
    for wish in [wish for wish in wishes if wish.kind in _COLLEAGUES][:1]:
        add("pass_on", to=_COLLEAGUES[wish.kind], words=wish.words)
    return Plan(tuple(steps))


async def _said_to_a_colleague(commerce: Commerce, customer: Customer, task: Task) -> str:
    """The message that "it" points back to, as when "the coat is too big" went to `sizing`."""
    request = task.request[:LONGEST_REQUEST]
    if (
        not task.turns
        or task.turns[-1].agent == _NAME
        or NUMBER.search(request)
        or not PRONOUN.search(request)
    ):
        return ""
    earlier = task.turns[-1].question[:_LONGEST_ANTECEDENT]
    names = partial(_names_an_item, commerce, customer)
    return f"{earlier}. " if await names(earlier) and not await names(request) else ""


async def _names_an_item(commerce: Commerce, customer: Customer, request: str) -> bool:
    return bool(mentions_in(request, units_in(await commerce.orders(customer.id))))
