"""The agent for what is out of scope, and for when the others are out of options. It needs no model."""

from collections.abc import Sequence

from planhop.core.plan import Plan, single_step
from planhop.core.statements import Statement
from planhop.core.text import words
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.roles.team.agent import HUMAN_TRANSFER, REFUSAL, Agent, Task

DECLINED = "declined"

_GREETINGS = {"hi", "hello", "hey", "morning", "afternoon", "evening", "help"}
_THANKS = {"thanks", "thank", "cheers", "bye", "goodbye", "ok", "okay", "great", "perfect"}
_FILLERS = {"there", "good", "you", "very", "much", "so", "a", "lot", "that", "s", "all", "please", "no"}


def refusal_agent(colleagues: Sequence[Agent]) -> Agent:
    async def plan(task: Task) -> Plan:
        return single_step("decline", request=task.request)

    async def decline(arguments: Arguments, context: ToolContext) -> Outcome:
        said = set(words(str(arguments["request"])))
        if said & _THANKS and said <= _THANKS | _FILLERS:
            return Outcome(value="", reply=(Statement("You're welcome."),))
        if said & _GREETINGS and said <= _GREETINGS | _FILLERS:
            return Outcome(value="", reply=(Statement("Hello."), *offers(colleagues)))
        return Outcome(
            value=DECLINED, reply=(Statement("Sorry, I can't help with that."), *offers(colleagues))
        )

    properties = {"request": {"type": "string"}, "facts": {"type": "array"}}
    tool = Tool(
        "decline", "Says what the team is for.", {"type": "object", "properties": properties}, decline
    )
    return Agent(name=REFUSAL, purpose="anything that no other agent is for", tools=[tool], plan=plan)


def out_of_options(colleagues: Sequence[Agent], *, partly: bool) -> list[Statement]:
    sorry = f"Sorry, I couldn't sort {'all of that' if partly else 'that'} out."
    if any(agent.name == HUMAN_TRANSFER for agent in colleagues):
        mend = "You can put it another way, or ask for a person and I will pass it on."
        return [Statement(sorry, (), "paragraph"), Statement(mend)]
    return [Statement(sorry, (), "paragraph"), Statement("You can put it another way."), *offers(colleagues)]


def offers(colleagues: Sequence[Agent]) -> list[Statement]:
    offered = (each for each in colleagues if each.name != REFUSAL and each.listed and not each.direct)
    purposes = [Statement(each.purpose, (), "bullet") for each in offered]
    return [Statement("I can help with:"), *purposes] if purposes else []
