"""Arithmetic in code. A referenced value is only ever an operand: its text is never parsed as syntax."""

import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Context, Decimal, DecimalException, localcontext

from pydantic import JsonValue

from planhop.core.dates import Date, find_dates
from planhop.core.errors import ToolError, did_you_mean
from planhop.core.evidence import Evidence
from planhop.core.quantities import Quantity, find_quantities
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.core.units import PERCENT
from planhop.tools.arithmetic import FUNCTIONS, OPERATORS, Value, negate, number, power
from planhop.tools.operands import MAX_CHARACTERS, MAX_ITEMS, as_text, dates_in, the_quantity

MAX_DEPTH = 30
_SYNTAX = re.compile(r"""\*\*|[-+*/(),\[\]^×÷−]|[A-Za-z_]+|"[^"]*"|'[^']*'""")
_SPELLINGS = {"^": "**", "×": "*", "÷": "/", "−": "-"}


@dataclass(frozen=True)
class _Token:
    """Syntax, or else an operand."""

    syntax: str = ""
    operand: Value = ""


async def _calculate(arguments: Arguments, context: ToolContext) -> Outcome:
    expression = arguments.get("expression")
    parts = expression if isinstance(expression, list) else [expression]
    if not all(isinstance(part, str) for part in parts[::2]):
        raise ToolError('calculate needs an expression, such as "#E1 - #E2"')
    if sum(len(str(part)) + 1 for part in parts[::2]) > MAX_CHARACTERS:
        raise ToolError(f"the expression is over {MAX_CHARACTERS} characters long; split it into steps")
    if cut := next((each for each in context.inputs.get("expression", ()) if each.cut), None):
        raise ToolError(f"an operand is not whole ({cut.note}); have the query itself work it out")
    try:
        with localcontext(Context(prec=50, Emax=39, Emin=-39)):
            tokens = [token for n, part in enumerate(parts) for token in _tokens(part, literal=n % 2 == 0)]
            value, shown = _presented(_Parser(tokens).result())
    except DecimalException:
        raise ToolError("the result is too large or is not a number; check the operands") from None
    written = "".join(_written(part) if n % 2 else str(part) for n, part in enumerate(parts)).strip()
    working = Evidence(kind="calculation", document="calculate", text=f"{written} = {shown}")
    return Outcome(value=value, evidence=(working,))


def _written(value: JsonValue) -> str:
    if not isinstance(value, list):
        return as_text(value)
    return f"[{'; '.join(map(_written, value))}]" if len(value) <= 12 else f"[{len(value)} values]"


def _tokens(part: JsonValue, *, literal: bool) -> Iterator[_Token]:
    if not literal:
        yield _Token(operand=_operand(part))
        return
    text, position = str(part), 0
    figures = _figures(text)
    while position < len(text):
        if figure := figures.get(position):
            yield _Token(operand=figure)
            position = figure.span[1]
        elif match := _SYNTAX.match(text, position):
            quoted = match[0][0] in "\"'"
            word = _SPELLINGS.get(match[0], match[0].lower())
            yield _Token(operand=_operand(match[0][1:-1])) if quoted else _Token(word)
            position = match.end()
        elif text[position].isspace():
            position += 1
        else:
            raise ToolError(f"calculate can't read {text[position:][:20]!r}; use numbers and + - * / **")


def _figures(text: str) -> dict[int, Quantity | Date]:
    """The numbers and dates in a plan's own text, by where they start. Here a dash is always a minus."""
    unsigned = re.sub(r"[-−+(]", "\0", text)
    if re.search(r"[A-Za-z_]\s*\(|\[", text):  # among arguments, "100,200" is two numbers
        unsigned = re.sub(r"(?<![\w,.$€£])[0-9][0-9,]*", _split_arguments, unsigned)
    figures: dict[int, Quantity | Date] = {each.span[0]: each for each in find_quantities(unsigned)}
    for date in find_dates(text):
        written = text[slice(*date.span)]
        if re.search(r"[A-Za-z]|^[0-9]{4}-[0-9]{2}-[0-9]{2}$", written):
            figures[date.span[0]] = date
    return figures


def _split_arguments(digits: re.Match[str]) -> str:
    if re.fullmatch(r"[0-9]{1,3}(?:,[0-9]{3})+,?", digits[0]):
        alone = digits.string.startswith((")", "]"), digits.end())
        if alone and ", " not in digits.string and ",0" not in digits[0]:
            raise ToolError(f"{digits[0]} may be one number or several; put a space between arguments")
        return digits[0]
    return digits[0].replace(",", "\0")


def _operand(value: JsonValue, depth: int = 0) -> Value:
    if isinstance(value, list):
        if len(value) > MAX_ITEMS or depth > 2:
            raise ToolError(f"calculate takes lists of at most {MAX_ITEMS} values, three deep")
        return [_operand(item, depth + 1) for item in value]
    if isinstance(value, dict) and len(value) == 1:  # a row with one column
        return _operand(next(iter(value.values())), depth + 1)
    quantity, dates = the_quantity(value), dates_in(value) if isinstance(value, str) else []
    if len(dates) == 1 and (quantity is None or re.fullmatch(r"[0-9]{4}", as_text(value))):
        return dates[0]
    return quantity or as_text(value)


class _Parser:
    """Recursive descent, working out each value as it goes."""

    def __init__(self, tokens: list[_Token]) -> None:
        self._left = [_Token("the end"), *reversed(tokens)]
        self._depth = 0

    def result(self) -> Value:
        value = self._sum()
        self._expect("the end")
        return value

    def _take(self, *wanted: str) -> str:
        return self._left.pop().syntax if self._left[-1].syntax in wanted else ""

    def _expect(self, wanted: str) -> None:
        if not self._take(wanted):
            found = self._left[-1].syntax or str(self._left[-1].operand)
            raise ToolError(f"calculate expected {wanted} and found {found[:40]}; mend the expression")

    def _sum(self) -> Value:
        value = self._product()
        while sign := self._take("+", "-"):
            value = OPERATORS[sign](value, self._product())
        return value

    def _product(self) -> Value:
        value = self._signed()
        while sign := self._take("*", "/"):
            value = OPERATORS[sign](value, self._signed())
        return value

    def _signed(self) -> Value:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise ToolError(f"the expression nests over {MAX_DEPTH} deep; split it into steps")
        if sign := self._take("+", "-"):
            value = negate(self._signed()) if sign == "-" else self._signed()
        else:
            value = self._atom()
            if self._take("**"):
                value = power(value, self._signed())
        self._depth -= 1
        return value

    def _atom(self) -> Value:
        if self._take("("):
            value = self._sum()
            self._expect(")")
            return value
        if self._take("["):
            return self._items("]")
        token = self._left.pop()
        if not token.syntax:
            return token.operand
        if not token.syntax.isidentifier():
            raise ToolError(f"calculate expected a number and found {token.syntax}; mend the expression")
        return self._call(token.syntax)

    def _call(self, name: str) -> Value:
        if name not in FUNCTIONS:
            raise ToolError(f"calculate does not know {name[:40]!r}; {did_you_mean(name, FUNCTIONS)}")
        self._expect("(")
        operands, signature = self._items(")"), inspect.signature(FUNCTIONS[name])
        try:
            signature.bind(*operands)
        except TypeError:
            raise ToolError(f"write {name}({', '.join(signature.parameters)})") from None
        return FUNCTIONS[name](*operands)

    def _items(self, closing: str) -> list[Value]:
        if self._take(closing):
            return []
        items = [self._sum()]
        while self._take(","):
            items.append(self._sum())
        self._expect(closing)
        return items


def _presented(result: Value) -> tuple[JsonValue, str]:
    """The step's value, and the same as a reader would want it."""
    if isinstance(result, Date):
        return str(result), str(result)
    exact = number(result)
    if not exact.amount.is_finite():
        raise DecimalException
    shown = _rounded(exact, 4) if len(exact.amount.normalize().as_tuple().digits) > 15 else exact
    if exact.unit or exact.label or exact.scale:
        # Ten digits serve any later step; a percentage is mostly the last one, and is read by a person.
        kept = shown if exact.unit == PERCENT or shown is exact else _rounded(exact, 10)
        return str(kept), str(shown)
    if exact.amount == exact.amount.to_integral_value():
        return int(exact.amount), str(exact).replace(",", "") if exact.amount < 10_000 else str(exact)
    return float(exact.amount), str(shown)


def _rounded(quantity: Quantity, digits: int) -> Quantity:
    """To so many significant digits, but never to fewer than two decimal places."""
    place = min(quantity.amount.adjusted() - digits + 1, quantity.scale - 2)
    return replace(quantity, amount=quantity.amount.quantize(Decimal(1).scaleb(place), ROUND_HALF_UP))


CALCULATE = Tool(
    name="calculate",
    description="Exact arithmetic on amounts and dates, with their units: + - * / ** and "
    "abs, round, min, max, sum, mean, count, percent(part, whole), percent_change(old, new), "
    'years_between(a, b), convert(x, "km").',
    parameters={
        "type": "object",
        "properties": {"expression": {"type": ["string", "array"], "x-parts": True}},
        "required": ["expression"],
        "additionalProperties": False,
    },
    call=_calculate,
    examples=("By how much did sales grow?", "What is the total cost?", "How many days lie between them?"),
)
