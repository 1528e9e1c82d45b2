"""`virtual_try_on` in a shop that has not set it up: it only says so."""

from planhop.core.plan import Plan, single_step
from planhop.core.statements import Statement
from planhop.core.tool import Outcome
from planhop.roles.team.agent import Agent, Task
from planhop.shop.try_on.settings import AGENT

_NONE = "This shop has no virtual try-on, so I can't show a product on your photo."


def no_try_on() -> Agent:
    async def plan(task: Task) -> Plan:
        return single_step("say_why_not")

    async def say_why_not() -> Outcome:
        """Says that there is no try-on."""
        return Outcome(value=_NONE, reply=(Statement(_NONE),))

    purpose = "showing a product on your own photo"
    return Agent(name=AGENT, purpose=purpose, tools=[say_why_not], plan=plan, listed=False)
