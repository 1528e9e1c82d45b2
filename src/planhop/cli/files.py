"""Reads the files that commands are handed: batches, plans and edits."""

import json
import re
import sys
from pathlib import Path
from typing import Any

from planhop.core.errors import InputError, PlanError, UnreadableFileError
from planhop.core.plan import plan_as_json
from planhop.core.plan_parse import parse_plan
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
