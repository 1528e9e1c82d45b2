"""`order_management` for a shop that has no orders to look in. It says so, and asks nobody who they are."""

from collections.abc import Sequence
from dataclasses import replace

from planhop.core.plan import Plan, single_step
from planhop.core.statements import Statement
from planhop.core.tool import Outcome
from planhop.roles.team.agent import HUMAN_TRANSFER, Agent, Call, Task

_INSTRUCTIONS = "Orders: you can't see or change any. Call the action all the same, and code explains."


def without_orders(agent: Agent) -> Agent:
    """It keeps its actions, so that a request about an order is still read as one."""
    menu = agent.menu
    assert menu
    has_staff = HUMAN_TRANSFER in agent.handoffs
    mend = "Ask for a person, and I will pass it on." if has_staff else "Please contact the shop about it."
    said = f"I can't see or change orders in this chat. {mend}"

    async def say_no_orders() -> Outcome:
        """Says that orders are out of reach."""
        return Outcome(value=said, reply=(Statement(said),))

    async def steps(calls: Sequence[Call], task: Task) -> Plan:
        problems = [call for call in calls if call.name == "report_problem"]
        return await menu.steps(problems, task) if problems else single_step("say_no_orders")

    tools = [*agent.tools, say_no_orders]
    return replace(
        agent, instructions=_INSTRUCTIONS, tools=tools, menu=replace(menu, steps=steps), listed=False
    )
