"""`virtual_try_on` in a shop that has not set it up: it only says so."""

from collections.abc import Sequence

from planhop.core.plan import Plan, single_step
from planhop.core.statements import Statement
from planhop.core.tool import Outcome
from planhop.roles.team.agent import Agent, Task
from planhop.roles.team.menu import TEXT, Action, Call, Menu
from planhop.shop.try_on.settings import AGENT

PURPOSE = "showing a product on your own photo"
TRY_ON = Action("try_on", "Show a product on their own photo.", {"product": TEXT})

_NONE = "This shop has no virtual try-on, so I can't show a product on your photo."


def no_try_on() -> Agent:
    async def steps(calls: Sequence[Call], task: Task) -> Plan:
        return single_step("say_why_not")

    async def shortcut(task: Task) -> Call:
        return Call(TRY_ON.name)

    async def say_why_not() -> Outcome:
        """Says that there is no try-on."""
        return Outcome(value=_NONE, reply=(Statement(_NONE),))

    menu = Menu([TRY_ON], steps, shortcut=shortcut)
    return Agent(name=AGENT, purpose=PURPOSE, tools=[say_why_not], menu=menu, listed=False)
