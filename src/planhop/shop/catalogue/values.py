"""A call's arguments, which fit their schemas and may otherwise hold anything."""

from collections.abc import Mapping
from typing import Any

from pydantic import JsonValue

from planhop.core.tool import Arguments

SHOWN = "shown"
"""The argument that holds what the last reply with products was about."""
REFINES = "refines"
"""The argument that holds the calls that this one changes, oldest first."""
CALL_LIST: Mapping[str, Any] = {"type": "array", "items": {"type": "object"}}

_LONGEST_TEXT = 300
_MOST_ITEMS = 20
_MOST_CHANGES = 20
_NOTHING = frozenset(["", "0", "any", "anything", "something", "all", "none", "null", "n/a", "unknown"])
"""What models write for an argument that they should have left out."""


def tidied(arguments: Arguments) -> Arguments:
    """Without those that say nothing, and cut to a size that a plan can hold."""

    def tidy(value: JsonValue) -> JsonValue:
        if isinstance(value, str):
            return "" if value.strip().lower() in _NOTHING else " ".join(value.split())[:_LONGEST_TEXT]
        if isinstance(value, list):
            return [*filter(None, map(tidy, value[:_MOST_ITEMS]))]
        return 0 if isinstance(value, int | float) and not 0 < value < 1e12 else value

    return {name: kept for name, value in arguments.items() if (kept := tidy(value))}


def text(arguments: Arguments, name: str) -> str:
    return value if isinstance(value := arguments.get(name), str) else ""


def texts(arguments: Arguments, name: str) -> list[str]:
    values = arguments.get(name)
    return [*map(str, values)] if isinstance(values, list) else [values] if isinstance(values, str) else []


def number(arguments: Arguments, name: str) -> float:
    return value if isinstance(value := arguments.get(name), int | float) else 0


def history(arguments: Arguments) -> list[Arguments]:
    """The calls that it changes, and then itself."""
    earlier = arguments.get(REFINES)
    own = {name: value for name, value in arguments.items() if name != REFINES}
    return [*(each for each in (earlier if isinstance(earlier, list) else ()) if isinstance(each, dict)), own]


def refining(earlier: Arguments | None, change: Arguments) -> Arguments:
    """Of a very long line of changes, the oldest two become one, which keeps all that they exclude."""
    calls = history(earlier) if earlier is not None else []
    if len(calls) >= _MOST_CHANGES:
        excluded = dict.fromkeys(each for call in calls[:2] for each in texts(call, "exclude"))
        calls[:2] = [{**calls[0], **calls[1], "exclude": [*excluded]}]
    return {**change, REFINES: [*calls]} if calls else change


def names_in(arguments: Arguments) -> list[str]:
    """What to ask a platform that can only be searched."""
    for naming in (("title", "kind", "like", "product", "products", "things", "around"), ("need", "include")):
        for call in reversed(history(arguments)):
            if names := [each for name in naming for each in texts(call, name)]:
                return names[:4]
    return []
