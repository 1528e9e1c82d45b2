"""The `general_support` agent: answers from the help pages, cited and checked."""

from collections.abc import Sequence

from planhop.core.plan import LOOKUP, Plan, Step
from planhop.roles.team.agent import HUMAN_TRANSFER, TEXT, Action, Agent, Call, Menu, Task

GENERAL_SUPPORT = "general_support"
HELP = "help"
"""The collection that holds the help pages."""

_ACTION = Action(
    "ask_help",
    "A question about how things work here: delivery, returns, fees, payment, accounts or the company.",
    {"question": {**TEXT, "description": "standing alone, in the help pages' likely words and language"}},
    ["question"],
    near=["order_management"],
)


def general_support() -> Agent:
    async def steps(calls: Sequence[Call], task: Task) -> Plan:
        asked = dict.fromkeys(str(call.arguments["question"]) for call in calls)
        return Plan(tuple(Step(f"E{n}", LOOKUP, {"question": each}) for n, each in enumerate(asked, 1)))

    async def as_asked(task: Task) -> Call:
        return Call(_ACTION.name, {"question": task.request})

    return Agent(
        name=GENERAL_SUPPORT,
        purpose="questions about our policies, payment and your account",
        instructions="Help pages: answer as the shop, in two or three sentences.",
        knowledge=[HELP],
        handoffs=["product_expert", "order_management", HUMAN_TRANSFER],
        menu=Menu([_ACTION], steps, shortcut=as_asked, routed=True),
    )
