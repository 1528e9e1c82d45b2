"""The tools that an agent has by being in a team."""

from collections.abc import Sequence

from planhop.core.evidence import Evidence
from planhop.core.plan import HAND_OFF, READ, SAY
from planhop.core.statements import Statement
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext


def hand_off_tool(colleagues: dict[str, str], *, offered: bool) -> Tool:
    """`colleagues` are agents' names with their purposes."""

    async def hand_off(arguments: Arguments, context: ToolContext) -> Outcome:
        reason, calls = str(arguments["reason"]), arguments.get("calls")
        return Outcome(
            value={"calls": calls} if calls else reason, note=reason, handoff=str(arguments["agent"])
        )

    properties = {"agent": {"type": "string", "enum": [*colleagues]}, "reason": {"type": "string"}}
    calls = {"calls": {"type": "array", "x-hidden": True}}
    parameters = {"type": "object", "properties": properties | calls, "required": [*properties]}
    purposes = "; ".join(f"{name} is for {purpose}" for name, purpose in colleagues.items())
    return Tool(
        HAND_OFF, f"Pass the task on, if it is not yours: {purposes}.", parameters, hand_off, offered=offered
    )


async def _say(arguments: Arguments, context: ToolContext) -> Outcome:
    lines = (line for line in str(arguments["text"]).splitlines() if line.strip())
    return Outcome(value=arguments["text"], reply=tuple(Statement(line, (), "line") for line in lines))


SAY_TOOL = Tool(
    SAY,
    "Says a capable model's own words.",
    {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
    _say,
    offered=False,
)


def notes_tool(colleagues: Sequence[str]) -> Tool:
    """Stands in for `read`, for an agent that has no knowledge of its own."""

    async def read(arguments: Arguments, context: ToolContext) -> Outcome:
        documents = [*dict.fromkeys(source.document for source in context.given)]
        return Outcome(value=[*documents], found=bool(documents), evidence=context.given)

    parameters = {"type": "object", "properties": {"topic": {"type": "string"}}, "required": ["topic"]}
    return Tool(READ, f"Read what {' and '.join(colleagues)} found.", parameters, read)


def read_again(agent: str, *found: Evidence, why: str = "more is known now") -> Outcome:
    """For an agent with a menu: its model reads the request again, and sees what was found."""
    return Outcome(
        note=why, handoff=agent, evidence=found or (Evidence(kind="tool", document=agent, text=why),)
    )


def replied(question: str, reply: str) -> Evidence:
    """A reply that is none of the choices, for `read_again`."""
    return Evidence(kind="tool", document="user", title=question, text=reply)
