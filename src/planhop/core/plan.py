"""A plan: a small program whose steps use tools and refer to each other's results."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

ITEM = "item"
"""What a reference names, in place of a step, to mean the current item of a `for each`."""
LOOKUP = "lookup"
"""The tool that a bare question stands for."""
SEARCH, READ, TABLES, REMEMBER, ASK_USER = "search", "read", "tables", "remember", "ask_user"
HAND_OFF, SAY = "hand_off", "say"
OPERATORS = ("==", "!=", "<=", ">=", "<", ">", "contains")


@dataclass(frozen=True)
class Ref:
    """`#E1`, `#E1.orders[0].id`, or `#E1.sku or #E2.sku`."""

    step: str
    path: tuple[str | int, ...] = ()
    otherwise: Ref | None = None


@dataclass(frozen=True)
class Template:
    """Text with references in it. Parts alternate, text first and last: `("Where was ", #E1, " born?")`."""

    parts: tuple[str | Ref, ...]


Expression: TypeAlias = (
    "bool | int | float | str | Ref | Template | list[Expression] | dict[str, Expression] | None"
)


@dataclass(frozen=True)
class Condition:
    """`if #E1.stock > 0`. Without an operator it asks whether there is a value, and not a "no"."""

    left: Ref
    operator: str | None = None
    right: Expression = None
    negated: bool = False


@dataclass(frozen=True)
class Step:
    id: str
    use: str
    arguments: dict[str, Expression]
    """By name. Until the plan is checked, positional arguments are named "0", "1" and so on."""
    each: Ref | None = None
    when: Condition | None = None
    after: tuple[str, ...] = ()
    line: int = field(default=0, compare=False)

    def references(self) -> Iterator[Ref]:
        condition = [self.when.left, self.when.right] if self.when else []
        return references_in([self.arguments, self.each, *condition, *map(Ref, self.after)])

    @cached_property
    def needs(self) -> list[str]:
        """The steps that must have ended before this one starts."""
        return list(dict.fromkeys(ref.step for ref in self.references() if ref.step != ITEM))


@dataclass(frozen=True)
class Plan:
    """Steps in an order in which each refers only to earlier ones. `str()` gives the text form."""

    steps: tuple[Step, ...] = ()

    def __str__(self) -> str:
        from planhop.core.plan_format import format_step

        return "\n".join(map(format_step, self.steps))

    @property
    def ends(self) -> list[Step]:
        """The steps whose results no other step uses: the answer comes from these."""
        used = {name for step in self.steps for name in step.needs if name not in step.after}
        return [step for step in self.steps if step.id not in used]


def references_in(expression: Expression) -> Iterator[Ref]:
    match expression:
        case Ref():
            yield expression
            yield from references_in(expression.otherwise)
        case Template(parts):
            yield from (part for part in parts if isinstance(part, Ref))
        case list():
            for item in expression:
                yield from references_in(item)
        case dict():
            yield from references_in(list(expression.values()))


def single_step(use: str, **arguments: Expression) -> Plan:
    return Plan((Step("E1", use, arguments),))
