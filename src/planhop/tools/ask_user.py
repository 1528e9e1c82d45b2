"""A step that the user answers."""

from planhop.core.evidence import Evidence
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext


async def _ask(arguments: Arguments, context: ToolContext) -> Outcome:
    question = str(arguments["question"])
    reply = context.ask(question)
    return Outcome(
        value=reply, evidence=(Evidence(kind="tool", document="user", title=question, text=reply),)
    )


ASK_USER = Tool(
    "ask_user",
    "Ask the user, only if the request is ambiguous or lacks what only they can say.",
    {"type": "object", "properties": {"question": {"type": "string"}}, "required": ["question"]},
    _ask,
)
