"""What a tool is given: a call's arguments, and the shopper's answers to its questions."""

from collections.abc import Mapping
from typing import TypeVar

from planhop.core.evidence import Evidence
from planhop.core.tool import Arguments, ToolContext
from planhop.tools.teamwork import replied

T = TypeVar("T")

MOST_CHOICES = 8


class UnreadReplyError(Exception):
    """The reply is none of the choices, so it is the model's to read."""

    def __init__(self, question: str, reply: str) -> None:
        super().__init__(question)
        self.reply: Evidence = replied(question, reply)


def pick(context: ToolContext, question: str, options: Mapping[str, T], most: int = MOST_CHOICES) -> T:
    """The option that the shopper names, as it is written or by its number. `most` of them are offered."""
    choices = [*options][:most]
    reply = context.ask(question, choices)
    known = {str(place): options[choice] for place, choice in enumerate(choices, 1)} | {**options}
    for key in (reply, reply.strip()):
        if key in known:
            return known[key]
    raise UnreadReplyError(f"{question} ({'; '.join(choices)})", reply)


def text(arguments: Arguments, name: str) -> str:
    return value if isinstance(value := arguments.get(name), str) else ""


def texts(arguments: Arguments, name: str) -> list[str]:
    values = arguments.get(name)
    return [*map(str, values)] if isinstance(values, list) else [*filter(None, [text(arguments, name)])]


def number(arguments: Arguments, name: str) -> float:
    return value if isinstance(value := arguments.get(name), int | float) else 0


def parse_decimal(digits: str) -> float:
    """With a decimal point or a decimal comma, and no grouping."""
    return float(digits.replace(",", "."))
