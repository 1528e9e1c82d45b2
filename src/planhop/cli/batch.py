"""`--batch`: a row of JSON in, a line of JSON out."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from planhop.cli.files import read_text
from planhop.cli.session import Session
from planhop.core.errors import InputError, PlanhopError, SettingsError, StoreError
from planhop.core.transcript import MESSAGE_EXAMPLE, History, history_of, message_of


@dataclass(frozen=True)
class Row:
    line: int
    label: dict[str, Any] = field(default_factory=dict)
    """The row's `id`, if it has one, as its line of output repeats it."""
    values: tuple[str | History, ...] = ()
    fault: str = ""


@dataclass(frozen=True)
class Rows:
    name: str
    rows: list[Row]

    @classmethod
    def read(cls, name: str, fields: Sequence[str] = ("question",)) -> "Rows":
        rows = parse_rows(read_text(name), fields)
        if not rows:
            raise InputError(f"{name} has no rows; write one a line, as in {_example(fields)}")
        return cls(name, rows)

    def each(self, session: Session, work: Callable[..., Mapping[str, Any]]) -> None:
        """Prints what `work` makes of each row's values. Only a fault of the store or settings stops it."""
        told = set()
        for row in self.rows:
            try:
                if row.fault:
                    raise InputError(row.fault)
                result = {**row.label, **work(*row.values)}
            except (SettingsError, StoreError):
                raise
            except PlanhopError as error:
                result = {"id": None, **row.label, "line": row.line, "error": str(error)}
                if row.fault or str(error) not in told:  # a model that is down is down for every row
                    session.fail(f"{self.name}, line {row.line}: {error}")
                told.add(str(error))
            session.screen.out.json(result)


def read_history(name: str) -> History:
    """A file of messages: JSON Lines, or one JSON array."""
    from planhop.evaluation.questions import json_rows

    messages = []
    for place, row in json_rows(read_text(name), name, MESSAGE_EXAMPLE):
        try:
            messages.append(message_of(row))
        except ValueError as fault:
            raise InputError(f"{name}, {place}: {fault}") from None
    return tuple(messages)


def parse_rows(text: str, fields: Sequence[str]) -> list[Row]:
    """From JSON Lines, or from one JSON array or object, whose items then count as lines."""
    with suppress(ValueError, RecursionError):
        if "\n" in text.strip() or text.lstrip().startswith("["):
            whole = _load(text)
            items = whole if isinstance(whole, list) else [whole]
            return [_row(number, item, fields) for number, item in enumerate(items, 1)]
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.lstrip("\ufeff").strip():  # files that were joined keep their byte-order marks
            try:
                rows.append(_row(number, _load(line), fields))
            except (ValueError, RecursionError):
                rows.append(Row(number, fault=f"it is not valid JSON; write it as in {_example(fields)}"))
    return rows


def _load(text: str) -> Any:
    return json.loads(text, strict=False, parse_constant=lambda _: None)  # pandas writes NaN for a gap


def _row(line: int, item: Any, fields: Sequence[str]) -> Row:
    if not isinstance(item, dict):
        return Row(line, fault=f"it is not a JSON object; write it as in {_example(fields)}")
    label = {"id": item["id"]} if "id" in item else {}
    try:
        return Row(line, label, tuple(_value(item, name, fields) for name in fields))
    except ValueError as fault:
        return Row(line, label, fault=str(fault))


def _value(item: dict[str, Any], name: str, fields: Sequence[str]) -> str | History:
    """Every field is text that must be there, except `history`."""
    if name == "history":
        return history_of(item.get(name))
    if not isinstance(text := item.get(name), str):
        raise ValueError(f'it has no "{name}" text; write it as in {_example(fields)}')
    return text.encode(errors="replace").decode()


def _example(fields: Sequence[str]) -> str:
    return json.dumps({"id": "1", **{name: "..." for name in fields if name != "history"}})
