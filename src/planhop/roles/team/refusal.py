"""The agent for what is out of scope, and for when the others are out of options."""

from collections.abc import Sequence

from planhop.core.errors import ModelError
from planhop.core.evidence import Evidence
from planhop.core.plan import Plan, single_step
from planhop.core.statements import Statement
from planhop.core.text import words
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.memory.facts import Facts
from planhop.roles.team.agent import HUMAN_TRANSFER, REFUSAL, Agent, Task, Writer
from planhop.roles.team.personal import PersonalGate, PersonalReader

DECLINED = "declined"

_FACTS_SHOWN = 20
_PARAMETERS = {"type": "object", "properties": {"request": {"type": "string"}}}
_GREETINGS = {"hi", "hello", "hey", "morning", "afternoon", "evening", "help"}
_THANKS = {"thanks", "thank", "cheers", "bye", "goodbye", "ok", "okay", "great", "perfect"}
_FILLERS = {"there", "good", "you", "very", "much", "so", "a", "lot", "that", "s", "all", "please", "no"}


def refusal_agent(colleagues: Sequence[Agent], gate: PersonalGate, facts: Facts) -> Agent:
    """It needs a model only to say which remembered facts answer a question."""

    async def plan(task: Task) -> Plan:
        asks = task.facts and await gate.is_asking(task.request)
        return single_step("recall" if asks else "decline", request=task.request)

    def recalling(writer: Writer) -> list[Tool]:
        async def recall(arguments: Arguments, context: ToolContext) -> Outcome:
            question, reader = str(arguments["request"]), PersonalReader(writer.model)
            known = [each.text for each in await facts.relevant(context.scope, question, _FACTS_SHOWN)]
            try:
                found, note = await reader.answering(question, known, context.meter), ""
            except ModelError as error:  # all of them hold the answer, if any does
                found, note = known, str(error)
            if not found:
                return await decline(arguments, context)
            return Outcome(value=[*found], reply=tuple(map(_quoted, found)), note=note)

        return [Tool("recall", "Says what the user has told of themselves.", _PARAMETERS, recall)]

    async def decline(arguments: Arguments, context: ToolContext) -> Outcome:
        if noted := [each.text for each in await facts.list(context.scope) if each.run_id == context.run_id]:
            quoted = ", ".join(f"“{each}”" for each in noted)
            return Outcome(value=[*noted], reply=(Statement(f"Noted. I will remember: {quoted}"),))
        said = set(words(str(arguments["request"])))
        if said & _THANKS and said <= _THANKS | _FILLERS:
            return Outcome(value="", reply=(Statement("You're welcome."),))
        if said & _GREETINGS and said <= _GREETINGS | _FILLERS:
            return Outcome(value="", reply=(Statement("Hello."), *offers(colleagues)))
        return Outcome(
            value=DECLINED, reply=(Statement("Sorry, I can't help with that."), *offers(colleagues))
        )

    return Agent(
        name=REFUSAL,
        purpose="anything that no other agent is for",
        tools=[Tool("decline", "Says what the team is for.", _PARAMETERS, decline)],
        plan=plan,
        writing_tools=recalling,
    )


def _quoted(fact: str) -> Statement:
    source = Evidence(kind="tool", document="memory", title="About the user", text=fact)
    return Statement(f"You told me: “{fact}”", (source,), "line")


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
