"""Keeps what a user says of themselves."""

from planhop.core.errors import InputError, ToolError
from planhop.core.plan import REMEMBER
from planhop.core.text import words
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.memory.facts import Facts

_SUBJECT_WORDS, _SUBJECT_CHARACTERS = 3, 40
"""The subject is the model's own wording, and later prompts show it too."""


def remember_tool(facts: Facts) -> Tool:
    async def remember(arguments: Arguments, context: ToolContext) -> Outcome:
        text, subject = str(arguments["words"]), str(arguments["subject"])
        # Otherwise a document could plant a memory, which would colour every later answer.
        if not words(text) or f" {' '.join(words(text))} " not in f" {' '.join(words(context.question))} ":
            raise ToolError("only words of the user's own message can be remembered; copy them exactly")
        if len(words(subject)) > _SUBJECT_WORDS or len(subject) > _SUBJECT_CHARACTERS:
            raise ToolError(f"name the subject in at most {_SUBJECT_WORDS} short words")
        try:
            fact = await facts.remember(context.scope, text, context.run_id, subject=subject)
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
