"""Asking the user, and keeping what they say of themselves."""

from planhop.core.errors import InputError, ToolError
from planhop.core.evidence import Evidence
from planhop.core.plan import REMEMBER
from planhop.core.text import words
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.memory.facts import Facts

_SUBJECT_WORDS, _SUBJECT_CHARACTERS = 3, 40
"""The subject is the model's own wording, and later prompts show it too."""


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
