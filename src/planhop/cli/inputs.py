"""Reads the files that commands are handed: plans, edits, histories and the rows of `--batch`."""

import json
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from planhop.cli.session import Session
from planhop.core.errors import (
    InputError,
    PlanError,
    PlanhopError,
    SettingsError,
    StoreError,
    UnreadableFileError,
)
from planhop.core.plan import plan_as_json
from planhop.core.plan_parse import parse_plan
from planhop.core.transcript import MESSAGE_EXAMPLE, History, history_of, message_of
from planhop.knowledge.readers.decoding import decode

MAX_BYTES = 256 * 2**20

_REFERENCES = re.compile(r"#(?:E\d+|item)[\w.\[\]-]*(?: or #(?:E\d+|item)[\w.\[\]-]*)+")


def read_text(name: str) -> str:
    """In whichever encoding it was saved. `-` is standard input."""
    try:
        if name == "-":
            data = sys.stdin.buffer.read(MAX_BYTES + 1)
        else:
            with Path(name).expanduser().open("rb") as file:
                data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise UnreadableFileError(f"it is larger than {MAX_BYTES >> 20} MB; split it")
        return decode(data)[0] if data else ""
    except OSError as error:
        raise InputError(f"can't read {name}: {error.strerror}; check the path") from None
    except UnreadableFileError as error:
        raise InputError(f"can't read {name}: {error}") from None


def plan_text(text: str) -> str:
    """The text form of a plan that may have been saved from `plan --json`. Edited `steps` outrank `text`."""
    if not text.lstrip().startswith("{"):
        return text
    try:
        saved = json.loads(text)
        if "steps" not in saved or _agree(saved):
            return str(saved["text"])
        return "\n".join(_step_text(step, saved["steps"]) for step in saved["steps"])
    except json.JSONDecodeError as error:
        raise PlanError(f"line {error.lineno} of the plan is not valid JSON: {error.msg}; mend it") from None
    except (KeyError, TypeError, AttributeError, ValueError, RecursionError):
        raise PlanError('a plan in JSON needs "steps", each with "id", "use" and "arguments"') from None


def _agree(saved: dict[str, Any]) -> bool:
    try:
        return bool(plan_as_json(parse_plan(saved.get("text", "")))["steps"] == saved["steps"] != [])
    except PlanError:
        return False


def _step_text(step: dict[str, Any], steps: list[dict[str, Any]]) -> str:
    arguments = ", ".join(f"{_written(name)}={_written(value)}" for name, value in step["arguments"].items())
    line = f"{step['id']} = {step['use']}({arguments})"
    line += f" for each {step['for_each']}" if step.get("for_each") else ""
    line += f" if {step['if']}" if step.get("if") else ""
    unnamed = {each["id"] for each in steps} - set(re.findall(r"#\{?(E\d+)", line))
    after = [f"#{name}" for name in step.get("needs", ()) if name in unnamed]
    return f"{line} after {', '.join(after)}" if after else line


def _written(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_written, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_written(key)}: {_written(item)}' for key, item in value.items())}}}"
    if isinstance(value, str) and _REFERENCES.fullmatch(value):  # in quotes, `or` would be a word
        return value
    return json.dumps(value, ensure_ascii=False)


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
            session.terminal.out.json(result)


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
