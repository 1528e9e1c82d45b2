"""What a database holds, and how its tables join."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from sqlglot import exp

from planhop.core.text import prefix, words

Kind = Literal["text", "number", "date", "other"]

_KEYWORDS = frozenset(
    """all and as asc between by case check column cross current_date default delete desc distinct drop else
    end except exists false fetch for from full grant group having in index inner insert intersect into is
    join left like limit not null offset on or order outer primary references returning right select set table
    then to transaction true union unique update user using values when where window with""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Column:
    table: str
    name: str
    kind: Kind = "other"
    type: str = ""
    values: tuple[str, ...] = field(default=(), compare=False, repr=False)
    """Some of its distinct values, if it holds text or dates."""
    is_category: bool = False
    """It holds a few values, each many times."""

    def __str__(self) -> str:
        return f"{spelled(self.table)}.{spelled(self.name)}"


@dataclass(frozen=True)
class Link:
    """A foreign key: many rows of `child` point at one row of `parent`."""

    child: str
    parent: str
    pairs: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[Column, ...]
    key: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()
    note: str = ""


@dataclass(frozen=True)
class Schema:
    dialect: str
    """As sqlglot names it."""
    tables: dict[str, Table]

    @property
    def columns(self) -> list[Column]:
        return [column for table in self.tables.values() for column in table.columns]

    @cached_property
    def holders(self) -> dict[tuple[str, ...], list[tuple[Column, str]]]:
        """For the words of each known value, the columns that hold it, and how they spell it."""
        index: dict[tuple[str, ...], list[tuple[Column, str]]] = {}
        for column in self.columns:
            for value in column.values if column.kind == "text" else ():
                index.setdefault(tuple(words(value)), []).append((column, value))
        return index

    def table(self, name: str) -> Table | None:
        alike = (table for table in self.tables.values() if table.name.lower() == name.lower())
        return self.tables.get(name) or next(alike, None)

    def only(self, names: Iterable[str]) -> "Schema":
        kept = set(names)
        return Schema(self.dialect, {name: table for name, table in self.tables.items() if name in kept})

    def path(self, starts: Iterable[str], goal: str) -> list[tuple[Link, str]] | None:
        """The fewest joins from any of `starts` to `goal`, each with the table that it brings in."""
        paths: dict[str, list[tuple[Link, str]]] = {start: [] for start in starts}
        waiting = deque(paths)
        while waiting and goal not in paths:
            here = waiting.popleft()
            for link, there in self._neighbours(here):
                if there not in paths:
                    paths[there] = [*paths[here], (link, there)]
                    waiting.append(there)
        return paths.get(goal)

    def _neighbours(self, name: str) -> Iterator[tuple[Link, str]]:
        yield from ((link, link.parent) for link in self.tables[name].links if link.parent in self.tables)
        for table in self.tables.values():
            yield from ((link, table.name) for link in table.links if link.parent == name)


def spelled(name: str) -> str:
    plain = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and name.lower() not in _KEYWORDS
    return name if plain else exp.to_identifier(name, quoted=True).sql()


def literal(value: str) -> str:
    return exp.Literal.string(value).sql()


def name_words(text: str) -> set[str]:
    """The beginnings of the words of a name or a question, so that `OrderLines` meets "orders"."""
    return {prefix(word) for word in words(re.sub(r"(?<=[a-z0-9])(?=[A-Z])|_", " ", text))}
