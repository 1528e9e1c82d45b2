"""The agent for small talk, for what is out of scope, and for when the others are out of options."""

from collections.abc import Mapping, Sequence
from typing import Any

from planhop.core.errors import ModelError
from planhop.core.evidence import Evidence
from planhop.core.plan import REMEMBER, Plan, Step
from planhop.core.statements import Statement
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.memory.facts import Facts
from planhop.roles.team.agent import (
    HUMAN_TRANSFER,
    REFUSAL,
    TEXT,
    Action,
    Agent,
    Brief,
    Call,
    Menu,
    Task,
    Writer,
)
from planhop.roles.team.personal import PersonalReader

DECLINED = "declined"
OWN_WORDS = "text"
"""The argument in which a capable model words the reply itself."""

_FACTS_SHOWN = 20
_PARAMETERS = {"type": "object", "properties": {"kind": TEXT, OWN_WORDS: TEXT}}
_ACTIONS = (
    Action("greet", "They only say hello, or ask what you can do.", capable=False),
    Action("thanks", "They only thank you, or say goodbye.", capable=False),
    Action("hold", "They want to think it over, or to leave things as they are.", capable=False),
    Action("recall", "They ask what you know about them.", capable=False),
    Action(
        "say",
        "Your own words, in the user's language: for small talk, to ask what you must know before you can "
        "act, or to repeat what stands above. Never state a policy, a fact or a sum that you were not "
        "given, and never say that something has been or will be done.",
        {OWN_WORDS: TEXT},
        [OWN_WORDS],
        capable=True,
    ),
    Action(
        REMEMBER,
        "They state a lasting fact or wish about themselves; copy their exact words, and never a secret.",
        {"subject": TEXT, "words": TEXT},
        ["subject", "words"],
    ),
    Action(
        "decline",
        "It has nothing to do with any of the above.",
        {OWN_WORDS: {**TEXT, "x-capable": True, "description": "say so kindly, and what you can do"}},
    ),
)
_EXAMPLES = (
    ("Message: hey there", "en\ngreet()"),
    ("Message: who won the cup in 1998?", "en\ndecline()"),
    ("Message: merci, bonne journée", "fr: thanks, have a good day\nthanks()"),
    ("Message: btw I live in Porto", 'en\nremember(subject="home town", words="I live in Porto")'),
)


def refusal_agent(colleagues: Sequence[Agent], facts: Facts) -> Agent:
    async def steps(calls: Sequence[Call], task: Task) -> Plan:
        told = [call.arguments for call in calls if call.name == REMEMBER]
        # A subject decides what a fact replaces, and a small model files every allergy under one.
        subjects = [each["subject"] for each in told if task.capable]
        planned: list[tuple[str, Mapping[str, Any]]] = [
            (REMEMBER, e if subjects.count(e["subject"]) == 1 else {**e, "subject": ""}) for e in told
        ]
        spoken = [call for call in calls if call.name != REMEMBER] or [Call(REMEMBER)]
        for call in spoken:
            planned += (
                [("recall", {})]
                if call.name == "recall"
                else [("reply", {"kind": call.name, **call.arguments})]
            )
        names = [f"E{number}" for number in range(1, len(planned) + 1)]
        return Plan(
            tuple(
                Step(names[n], use, {**given}, after=tuple(names[:n]))
                for n, (use, given) in enumerate(planned)
            )
        )

    async def brief(task: Task) -> Brief:
        return Brief(choices={} if task.facts else {"recall": None})

    async def reply(arguments: Arguments, context: ToolContext) -> Outcome:
        kind = str(arguments.get("kind", "decline"))
        noted = [
            f"“{each.text}”" for each in await facts.list(context.scope) if each.run_id == context.run_id
        ]
        fixed = {
            "greet": [Statement("Hello."), *offers(colleagues)],
            "thanks": [Statement("You're welcome.")],
            "hold": [Statement("All right. I have changed nothing, so just tell me if you need anything.")],
            REMEMBER: [Statement(f"Noted. I will remember: {', '.join(noted)}")],
        }.get(kind, [Statement("Sorry, I can't help with that."), *offers(colleagues)])
        own = [
            Statement(line, (), "line")
            for line in str(arguments.get(OWN_WORDS, "")).splitlines()
            if line.strip()
        ]
        return Outcome(value=DECLINED if kind == "decline" else kind, reply=tuple(own or fixed))

    def recalling(writer: Writer) -> list[Tool]:
        async def recall(arguments: Arguments, context: ToolContext) -> Outcome:
            question, reader = context.question, PersonalReader(writer.model)
            known = [each.text for each in await facts.relevant(context.scope, question, _FACTS_SHOWN)]
            try:
                found, note = await reader.answering(question, known, context.meter), ""
            except ModelError as error:  # all of them hold the answer, if any does
                found, note = known, str(error)
            if not found:
                return await reply({}, context)
            return Outcome(value=[*found], reply=tuple(map(_quoted, found)), note=note)

        return [Tool("recall", "Says what the user has told of themselves.", _PARAMETERS, recall)]

    return Agent(
        name=REFUSAL,
        purpose="anything that no other agent is for",
        tools=[Tool("reply", "Makes small talk, or says what the team is for.", _PARAMETERS, reply)],
        menu=Menu(_ACTIONS, steps, brief, examples=_EXAMPLES),
        writing_tools=recalling,
    )


def _quoted(fact: str) -> Statement:
    source = Evidence(kind="tool", document="memory", title="About the user", text=fact)
    return Statement(f"You told me: “{fact}”", (source,), "line")


def out_of_options(
    colleagues: Sequence[Agent], *, partly: bool, unknown: bool, draft: bool
) -> list[Statement]:
    """`unknown`: nothing went wrong, but the answer is nowhere to be found. A `draft` is for staff."""
    what = "all of that" if partly else "that"
    sorry = (
        f"Sorry, I don't know {'the rest' if partly else 'that'}."
        if unknown
        else f"Sorry, I couldn't sort {what} out."
    )
    if draft:
        return [Statement(sorry, (), "paragraph")]
    if any(agent.name == HUMAN_TRANSFER for agent in colleagues):
        mend = "You can put it another way, or ask for a person and I will pass it on."
        return [Statement(sorry, (), "paragraph"), Statement(mend)]
    return [Statement(sorry, (), "paragraph"), Statement("You can put it another way."), *offers(colleagues)]


def offers(colleagues: Sequence[Agent]) -> list[Statement]:
    offered = (each for each in colleagues if each.name != REFUSAL and each.listed and not each.direct)
    purposes = [Statement(each.purpose, (), "bullet") for each in offered]
    return [Statement("I can help with:"), *purposes] if purposes else []
