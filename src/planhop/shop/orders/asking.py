"""Questions to the customer that offer choices."""

from collections.abc import Mapping
from typing import TypeVar

from planhop.core.evidence import Evidence
from planhop.core.tool import ToolContext
from planhop.tools.teamwork import replied

T = TypeVar("T")

MOST_CHOICES = 8


class UnreadReplyError(Exception):
    """The reply is none of the choices, so it is the model's to read."""

    def __init__(self, question: str, reply: str) -> None:
        super().__init__(question)
        self.reply: Evidence = replied(question, reply)


def pick(context: ToolContext, question: str, options: Mapping[str, T]) -> T:
    choices = [*options][:MOST_CHOICES]
    reply = context.ask(question, choices)
    by_place = {str(place): choice for place, choice in enumerate(choices, 1)}
    if (chosen := by_place.get(reply.strip(), reply)) not in options:
        raise UnreadReplyError(f"{question} ({'; '.join(choices)})", reply)
    return options[chosen]
