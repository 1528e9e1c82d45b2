"""Gives the cells of a column one type, and says what does not fit it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Literal

from planhop.core.quantities import parse_number
from planhop.core.units import CURRENCIES
from planhop.knowledge.readers.marks import SHARED_ACROSS, SHARED_DOWN, listed, unmarked
from planhop.knowledge.readers.notation import PLAIN_NUMBER, split_unit

ColumnType = Literal["integer", "real", "date", "text"]
Value = int | float | str | None

_BLANK = frozenset(["", "-", "–", "—"])
_MISSING = re.compile(r"n/?a|n\.a\.|nan|null|none|#[\w/]+[!?]?|#+|err:\d+|", re.IGNORECASE)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_IDENTIFIER = re.compile(r"0\d+|\d{16,}")
_MOST_NAMED = 5


@dataclass
class Typed:
    type: ColumnType
    values: Sequence[Value]
    beside: dict[str, "Typed"] = field(default_factory=dict)
    """Further columns, for what the values leave out: "currency", "unit", "text" or "shared"."""
    notes: list[str] = field(default_factory=list)
    """With `{name}` for the column's name, and `{unit}` and so on for those beside it."""


def typed_column(cells: Sequence[str], rows: Sequence[int]) -> Typed:
    """The narrowest type that fits most cells. `rows` are their numbers in the file."""
    counts = Counter(cells)
    current = {cell: unmarked(cell) for cell in counts}
    filled = {cell: text for cell, text in current.items() if text not in _BLANK}
    worded = [cell for cell, text in filled.items() if not _MISSING.fullmatch(text)]

    def prevail(fitting: Sequence[str]) -> bool:
        fit, total = sum(counts[cell] for cell in fitting), sum(counts[cell] for cell in worded)
        return 2 * fit > total or (4 * len(fitting) > 3 * len(worded) and 4 * fit > total)

    dates: dict[str, Value] = {cell: filled[cell] for cell in worded if _is_date(filled[cell])}
    if prevail(list(dates)):
        return _with_odd_cells(Typed("date", [dates.get(cell) for cell in cells]), cells, rows)
    amounts = {cell: amount for cell in worded if (amount := _amount(filled[cell]))}
    if prevail(list(amounts)) and not any(_IDENTIFIER.fullmatch(filled[cell]) for cell in amounts):
        return _with_odd_cells(_numbers(cells, rows, amounts), cells, rows)
    if not worded and any(cell.startswith(("#", "[formula")) for cell in counts):
        return _with_odd_cells(Typed("real", [None] * len(cells)), cells, rows)
    typed = Typed("text", [current[cell] or cell or None for cell in cells])
    if len(worded) > 1 and all(filled[cell] in CURRENCIES for cell in worded):
        typed.notes.append("The rows are in several currencies: group by {name}, and never add across them.")
    elif 4 * len(amounts) > len(worded) > len(amounts):
        typed.notes.append("{name} mixes numbers with other text, so it can't be added up as it is.")
    return typed


def _amount(cell: str) -> tuple[Decimal, str] | None:
    if PLAIN_NUMBER.fullmatch(cell):
        return Decimal(cell), ""
    if cell[0].isalpha() and not cell[-1].isdigit():
        return None
    figure, unit = split_unit(cell)
    number = parse_number(figure)
    return None if number is None else (number, CURRENCIES[unit].symbol if unit in CURRENCIES else unit)


def _numbers(cells: Sequence[str], rows: Sequence[int], amounts: dict[str, tuple[Decimal, str]]) -> Typed:
    is_whole = all(abs(number) < 2**63 and number == int(number) for number, _ in amounts.values())
    values = {cell: int(number) if is_whole else float(number) for cell, (number, _) in amounts.items()}
    typed = Typed("integer" if is_whole else "real", [values.get(cell) for cell in cells])
    if shared := {cell for cell in amounts if cell.endswith((SHARED_DOWN, SHARED_ACROSS))}:
        typed.beside["shared"] = Typed(typed.type, typed.values)
        typed.values = [None if cell in shared else values.get(cell) for cell in cells]
        named = listed("row", [row for row, cell in zip(rows, cells, strict=True) if cell in shared])
        typed.notes.append(
            f"{{name}} counts a merged cell once, so it is NULL in {named}. "
            "{shared} repeats the value in each row, and must not be added up."
        )
    units = list(dict.fromkeys(unit for number, unit in amounts.values() if unit or number))
    is_money = all(unit in CURRENCIES for unit in units if unit)
    if is_money:  # Statements put the sign on their first row only.
        units = [unit for unit in units if unit]
    if len(units) > 1:
        kind, plural = ("currency", "currencies") if is_money else ("unit", "units")
        typed.beside[kind] = Typed("text", [amounts.get(cell, (0, ""))[1] or None for cell in cells])
        some = _literal(", ".join(unit or "none" for unit in units[:_MOST_NAMED]))
        more = " and others" * (len(units) > _MOST_NAMED)
        typed.notes.append(
            f"{{name}} is in several {plural} ({some}{more}): group by {{{kind}}}, and never add across them."
        )
    elif any(units):
        typed.notes.append(f"{{name}} is in {_literal(units[0])}.")
    return typed


def _with_odd_cells(typed: Typed, cells: Sequence[str], rows: Sequence[int]) -> Typed:
    values = typed.beside.get("shared", typed).values
    odd = {
        row: cell
        for row, cell, value in zip(rows, cells, values, strict=True)
        if value is None and cell not in _BLANK
    }
    if not odd:
        return typed
    held = ", ".join(f"row {row} ({_literal(cell[:60])})" for row, cell in list(odd.items())[:_MOST_NAMED])
    more = f" and {len(odd) - _MOST_NAMED:,} more rows" * (len(odd) > _MOST_NAMED)
    kind = "date" if typed.type == "date" else "number"
    note = f"{{name}} has no {kind} in {held}{more}, which any total or comparison leaves out."
    if not all(map(_MISSING.fullmatch, set(odd.values()))):
        typed.beside["text"] = Typed("text", [odd.get(row) for row in rows])
        note += " {text} has what stands there."
    typed.notes.append(note)
    return typed


def _literal(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _is_date(cell: str) -> bool:
    try:
        return bool(_ISO_DATE.match(cell) and datetime.fromisoformat(cell))
    except ValueError:
        return False
