"""What a tool gives back: JSON values of a bounded size."""

import json
import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cache
from typing import Any

from pydantic import JsonValue, TypeAdapter
from pydantic_core import to_jsonable_python

from planhop.core.tool import Outcome

MOST_CHARACTERS = 50_000
CUT_NOTE = f"the result was cut to its first {MOST_CHARACTERS:,} characters"
_DEEPEST = 50


def outcome_of(result: object) -> Outcome:
    """`result` as a JSON value of about `MOST_CHARACTERS` at most, with a note if it had to be cut."""
    copier = _Copier()
    value = copier.copy(_anything().dump_python(result, fallback=str), 0)
    return Outcome(value=value, note=CUT_NOTE if copier.cut else "", cut=copier.cut)


def as_text(value: JsonValue) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@cache
def _anything() -> TypeAdapter[Any]:
    return TypeAdapter(Any)


class _Copier:
    def __init__(self) -> None:
        self.left = MOST_CHARACTERS
        self.cut = False

    def copy(self, value: object, depth: int) -> JsonValue:
        if depth > _DEEPEST:
            self.cut = True
            return None
        if isinstance(value, Mapping):
            pairs = self._while_there_is_room(value.items())
            return {as_text(self.copy(key, depth)): self.copy(item, depth + 1) for key, item in pairs}
        if isinstance(value, Iterable) and not isinstance(value, str | bytes | bytearray):
            return self._list(value, depth)
        plain = _plain(value)
        if isinstance(plain, str) and len(plain) > self.left:
            plain, self.cut = plain[: max(self.left, 0)], True
        self.left -= len(str(plain))
        return plain

    def _list(self, items: Iterable[object], depth: int) -> JsonValue:
        copied = [self.copy(item, depth + 1) for item in self._while_there_is_room(items)]
        # Half an item would pass for a whole one.
        return copied[:-1] if self.cut and len(copied) > 1 else copied

    def _while_there_is_room(self, items: Iterable[Any]) -> Iterable[Any]:
        for item in items:
            if self.left <= 0:
                self.cut = True
                return
            self.left -= 4
            yield item


def _plain(value: object) -> JsonValue:
    if isinstance(value, Decimal) and value.is_finite():
        if value == value.to_integral_value() and value.adjusted() < 100:
            return int(value)
        return float(value) if Decimal(repr(float(value))) == value else str(value)
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, int) and value.bit_length() > 10_000:  # Python refuses to print much more
        return f"(an integer of {value.bit_length():,} bits)"
    if isinstance(value, str):
        value = value.encode(errors="replace").decode()  # a lone surrogate can't be stored
    plain: JsonValue = to_jsonable_python(value, bytes_mode="base64", fallback=str)
    return plain
