"""Reading a step's value as the date or quantity that it states."""

import json
import math
from decimal import Decimal

from pydantic import JsonValue

from planhop.core.dates import Date, find_dates
from planhop.core.errors import ToolError
from planhop.core.quantities import Quantity, find_quantities, parse_number

MAX_ITEMS = 1000
MAX_CHARACTERS = 2000


def as_text(value: JsonValue) -> str:
    if isinstance(value, list):
        return ", ".join(as_text(item) for item in value)
    text = value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if len(text) > MAX_CHARACTERS:
        raise ToolError(f"a value is over {MAX_CHARACTERS} characters long; refer to one field of it")
    return text


def dates_in(value: JsonValue) -> list[Date]:
    return find_dates(as_text(value)) if isinstance(value, str | int) else []


def quantities_in(value: JsonValue) -> list[Quantity]:
    """The quantities that are not part of a date: "$5 million in 2023" has one."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return [Quantity(Decimal(str(value)))] if isinstance(value, int) or math.isfinite(value) else []
    if not isinstance(value, str):
        return []
    text = as_text(value)
    found = find_quantities(text)
    if (cell := parse_number(text)) is not None:  # only a whole cell's brackets mean a loss
        return [Quantity(cell, found[0].unit, step=found[0].step) if found else Quantity(cell)]
    dates = [date.span for date in find_dates(text)]
    return [
        quantity
        for quantity in found
        if not any(start < quantity.span[1] and quantity.span[0] < end for start, end in dates)
        or (quantity.label and quantity.span in dates and len(found) == 1 and quantity.span[0] == 0)
    ]


def the_quantity(value: JsonValue) -> Quantity | None:
    """The one quantity that a value states. It may be restated in other units: "8,849 m (29,032 ft)"."""
    found = quantities_in(value)
    return found[0] if found and all(_restates(other, found[0]) for other in found[1:]) else None


def _restates(other: Quantity, first: Quantity) -> bool:
    return other.dimension == first.dimension and other.unit != first.unit and agree(first, other)


def agree(one: Quantity, other: Quantity) -> bool:
    """Equal sizes. Across units, where a writer must round, equal as far as both were written."""
    if one.per and other.per and one.per != other.per:
        return one.per.dimension == other.per.dimension and agree(one, other.at_rate(one.per))
    if one.unit is None or other.unit is None or one.unit == other.unit:
        return one.amount == other.amount
    if one.dimension != other.dimension:
        return False
    gap = abs(one.size - other.size)
    rounding = max(one.step * one.unit.size, other.step * other.unit.size) / 2
    return gap <= min(rounding, abs(one.size) / 100)
