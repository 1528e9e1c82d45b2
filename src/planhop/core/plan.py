"""A plan, a small program whose steps use tools and refer to each other's results, and its text form."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

from pydantic import JsonValue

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


_LOOKS_LIKE_REFERENCE = re.compile(r"#(?=E\d|item|\{)")
_WOULD_EXTEND_REFERENCE = re.compile(r"\w|\.[^\W\d]|\[-?\d")
_CALL = re.compile(r"[\w.-]+\(")


def format_step(step: Step) -> str:
    return f"{step.id} = {_bare_question(step) or _format_call(step)}"


def _format_call(step: Step) -> str:
    arguments = ", ".join(
        _format(value) if name == str(place) else f"{_format_name(name)}={_format(value)}"
        for place, (name, value) in enumerate(step.arguments.items())
    )
    clauses = [f"{step.use}({arguments})"]
    if step.each:
        clauses.append(f"for each {_format(step.each)}")
    if step.when:
        clauses.append(f"if {format_condition(step.when)}")
    if step.after:
        clauses.append("after " + ", ".join(f"#{name}" for name in step.after))
    return " ".join(clauses)


def _bare_question(step: Step) -> str | None:
    question = step.arguments.get("question")
    plain = step.use == LOOKUP and len(step.arguments) == 1 and not (step.each or step.when or step.after)
    if not plain or not isinstance(question, str | Template):
        return None
    text = _format_text(question)
    readable = text.endswith("?") and text == text.strip() and "\\" not in text and not _CALL.match(text)
    return text if readable else None


def format_condition(condition: Condition) -> str:
    test = f" {condition.operator} {_format(condition.right)}" if condition.operator else ""
    return f"{'not ' if condition.negated else ''}{_format(condition.left)}{test}"


def format_reference(ref: Ref, *, braced: bool = False) -> str:
    body = ref.step + "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in ref.path)
    text = f"#{{{body}}}" if braced else f"#{body}"
    return f"{text} or {format_reference(ref.otherwise)}" if ref.otherwise else text


def escape_references(text: str) -> str:
    """Marks whatever in a person's text only looks like a reference."""
    return _LOOKS_LIKE_REFERENCE.sub(r"\\#", text)


def _format_name(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_]\w*", name) else _format(name)


def _format(expression: Expression) -> str:
    match expression:
        case Ref():
            return format_reference(expression)
        case str() | Template():
            return f'"{_format_text(expression)}"'
        case list():
            return f"[{', '.join(map(_format, expression))}]"
        case dict():
            return f"{{{', '.join(f'{_format(key)}: {_format(item)}' for key, item in expression.items())}}}"
        case _:
            return json.dumps(expression)


def _format_text(text: str | Template) -> str:
    if isinstance(text, str):
        return escape_references(json.dumps(text, ensure_ascii=False)[1:-1])
    written = ""
    for part in reversed(text.parts):
        if isinstance(part, str):
            written = _format_text(part) + written
        else:
            written = format_reference(part, braced=bool(_WOULD_EXTEND_REFERENCE.match(written))) + written
    return written


def plan_as_json(plan: Plan) -> dict[str, JsonValue]:
    return {"steps": [_step_as_json(step) for step in plan.steps], "text": str(plan)}


def _step_as_json(step: Step) -> JsonValue:
    return {
        "id": step.id,
        "use": step.use,
        "arguments": as_written(step.arguments),
        "needs": list(step.needs),
        "for_each": as_written(step.each),
        "if": format_condition(step.when) if step.when else None,
    }


def as_written(expression: Expression) -> JsonValue:
    """For display: references become text such as "#E1"."""
    match expression:
        case Ref():
            return format_reference(expression)
        case Template(parts):
            return "".join(part if isinstance(part, str) else format_reference(part) for part in parts)
        case list():
            return [as_written(item) for item in expression]
        case dict():
            return {key: as_written(item) for key, item in expression.items()}
        case _:
            return expression
