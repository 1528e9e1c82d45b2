"""All that the commands print. Text passes through here as text: never markup, never a control code."""

from __future__ import annotations

import io
import json
import re
import sys
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

Part = str | tuple[str, str]
"""Text, or text and its style."""

# Control characters, the marks that reverse the direction of text, and halves of surrogate pairs.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """Spells out what a terminal would obey, in the escape that plans and JSON read back."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text.replace("\r\n", "\n"))


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(text.split())
    return line if limit is None or len(line) <= limit else line[: limit - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def styled(*parts: Part) -> Text:
    from rich.text import Text

    return Text.assemble(*(harmless(p) if isinstance(p, str) else (harmless(p[0]), p[1]) for p in parts))


def _plain(parts: Iterable[Part]) -> str:
    return harmless("".join(part if isinstance(part, str) else part[0] for part in parts))


class Stream:
    """Styled and wrapped on a terminal, and plain anywhere else."""

    def __init__(self, file: TextIO) -> None:
        if isinstance(file, io.TextIOWrapper):
            file.reconfigure(errors="backslashreplace")
        self.file = file
        self.is_tty = file.isatty()

    @cached_property
    def console(self) -> Console:
        from rich.console import Console

        return Console(file=self.file, markup=False, emoji=False, highlight=False)

    def say(self, *parts: Part, indent: int = 0) -> None:
        if self.is_tty:
            from rich.padding import Padding

            text = styled(*parts)
            self.console.print(Padding.indent(text, indent) if indent else text)
        else:
            self.write("\n".join(" " * indent + line for line in _plain(parts).split("\n")))

    def labelled(self, label: Part, *parts: Part, indent: int = 0) -> None:
        """Wraps beside the label, not under it."""
        if self.is_tty:
            from rich.table import Column, Table

            row = Table.grid(Column(no_wrap=True), Column(overflow="fold"))
            row.add_row(styled(" " * indent, label), styled(*parts))
            self.console.print(row)
        else:
            self.say(label, *parts, indent=indent)

    def verbatim(self, *parts: Part) -> None:
        """Not wrapped, for a line that people copy."""
        if self.is_tty:
            self.console.print(styled(*parts), soft_wrap=True)
        else:
            self.write(_plain(parts))

    def table(self, headings: Sequence[str], rows: Iterable[Sequence[Part]]) -> None:
        """When piped, tab-separated and without its headings."""
        if not self.is_tty:
            for row in rows:
                self.write("\t".join(one_line(_plain([cell])) for cell in row))
            return
        from rich.table import Column, Table

        columns = (Column(styled(heading), overflow="fold") for heading in headings)
        table = Table(*columns, box=None, pad_edge=False)
        for row in rows:
            table.add_row(*map(styled, row))
        self.console.print(table)

    def json(self, value: object) -> None:
        self.write(json.dumps(value))

    def write(self, line: str) -> None:
        print(line, file=self.file, flush=True)


class Terminal:
    """Results go to `out`, and whatever is said about them to `err`."""

    def __init__(self) -> None:
        self.out = Stream(sys.stdout)
        self.err = Stream(sys.stderr)

    @property
    def is_tty(self) -> bool:
        return self.out.is_tty and self.err.is_tty

    @property
    def is_interactive(self) -> bool:
        return self.is_tty and sys.stdin is not None and sys.stdin.isatty()

    def note(self, text: str) -> None:
        self.err.verbatim((text, "dim"))

    def error(self, message: str) -> None:
        self.err.verbatim(("planhop: ", "bold red"), one_line(message))
