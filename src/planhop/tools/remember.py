"""Keeps what a user says of themselves."""

from planhop.core.errors import InputError, ToolError
from planhop.core.plan import REMEMBER
from planhop.core.text import words
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.memory.facts import Facts


def remember_tool(facts: Facts) -> Tool:
    async def remember(arguments: Arguments, context: ToolContext) -> Outcome:
        text = str(arguments["words"])
        # Otherwise a document could plant a memory, which would colour every later answer.
        if not words(text) or f" {' '.join(words(text))} " not in f" {' '.join(words(context.question))} ":
            raise ToolError("only words of the user's own message can be remembered; copy them exactly")
        try:
            fact = await facts.remember(
                context.scope, text, context.run_id, subject=str(arguments["subject"])
            )
        except InputError as error:
            raise ToolError(str(error)) from None
        return Outcome(value=fact.text)

    properties = {"subject": {"type": "string"}, "words": {"type": "string"}}
    return Tool(
        REMEMBER,
        "Keep a lasting fact or wish that the user states about themselves, in their exact words; never a "
        "secret. It replaces the fact on the same subject.",
        {"type": "object", "properties": properties, "required": [*properties]},
        remember,
    )
