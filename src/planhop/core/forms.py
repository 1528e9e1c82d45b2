"""A write's arguments as the fields of a form."""

from typing import Literal

from planhop.core.record import Record
from planhop.core.tool import Arguments


class Option(Record):
    value: str
    label: str


class Field(Record):
    path: tuple[str | int, ...]
    """The keys and places that lead to its value in the arguments."""
    label: str
    group: str = ""
    kind: Literal["text", "number", "flag", "one", "several", "json"] = "text"
    options: tuple[Option, ...] = ()


def plain_fields(arguments: Arguments) -> list[Field]:
    """For a tool of which nothing more is known."""
    kinds: dict[type, Literal["text", "number", "flag"]] = {
        str: "text",
        int: "number",
        float: "number",
        bool: "flag",
    }
    return [
        Field(path=(name,), label=name.replace("_", " ").capitalize(), kind=kinds.get(type(value), "json"))
        for name, value in arguments.items()
    ]
