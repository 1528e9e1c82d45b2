"""Whether two calls of a write are the same one, or so alike that a person has to tell."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from pydantic import JsonValue

from planhop.core.arguments import types_of
from planhop.core.text import fold
from planhop.core.tool import Arguments, Tool
from planhop.core.values import as_text

_SHARED_WORDS = 0.75


def same_call(tool: Tool, one: Arguments, other: Arguments) -> bool:
    return bool(_as_received(tool.parameters, one) == _as_received(tool.parameters, other))


def near_repeat(tool: Tool, one: Arguments, other: Arguments) -> bool:
    """Whether they may be about one thing: by their first required argument, or by any required text.

    An amount, a flag or a choice from a list is shared by too many different calls to count by itself.
    """
    properties, required = tool.parameters.get("properties", {}), tool.parameters.get("required", ())
    names = [name for name in properties if name in required]
    if not names:
        return True
    naming = [names[0], *(name for name in names[1:] if _can_name(properties[name], one.get(name)))]
    return any(_alike(one.get(name), other.get(name)) for name in naming)


def named_apart(tool: Tool, one: Arguments, other: Arguments, request: str) -> bool:
    """Whether the user's own words name both calls: the first argument of each, and every text of `other`.

    A planted write may be worded in any way, but not in words that only the user has written. A number
    and a name, such as INV-7 and Acme, may be two ways to speak of one thing.
    """
    properties, required = tool.parameters.get("properties", {}), tool.parameters.get("required", ())
    if not (first := next((name for name in properties if name in required), None)):
        return False
    if len({any(map(str.isdecimal, _in_order(call.get(first)))) for call in (one, other)}) > 1:
        return False
    texts = [value for name, value in other.items() if _can_name(properties.get(name), value)]
    said = f" {' '.join(_in_order(request))} "
    return all(
        f" {' '.join(_in_order(each))} " in said for each in (one.get(first), other.get(first), *texts)
    )


def _as_received(schema: Any, value: JsonValue) -> Any:
    """With the schema's defaults filled in, and in one spelling where its type has several."""
    schema = _branch_for(schema, value)
    if isinstance(value, dict):
        properties = schema.get("properties", {})
        defaults = {
            name: each["default"]
            for name, each in properties.items()
            if isinstance(each, Mapping) and "default" in each
        }
        return {name: _as_received(properties.get(name), item) for name, item in (defaults | value).items()}
    if isinstance(value, list):
        items = [_as_received(schema.get("items"), item) for item in value]
        unordered = schema.get("uniqueItems")
        return sorted(items, key=lambda item: json.dumps(item, sort_keys=True)) if unordered else items
    if isinstance(value, str) and schema.get("format") == "date-time":
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(value)
            return (moment.astimezone(UTC) if moment.tzinfo else moment).isoformat()
    if isinstance(value, str) and schema.get("format") == "uuid":
        return value.lower().replace("-", "")
    return value


def _branch_for(schema: Any, value: JsonValue) -> Mapping[str, Any]:
    """Of a union, the one member that has the value's type."""
    if not isinstance(schema, Mapping):
        return {}
    kind = "object" if isinstance(value, dict) else "array" if isinstance(value, list) else "string"
    members = [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
    fitting = [each for each in members if isinstance(each, Mapping) and kind in types_of(each)]
    return fitting[0] if len(fitting) == 1 else schema


def _can_name(schema: Any, value: JsonValue) -> bool:
    return isinstance(value, str | list | dict) and not {"enum", "const"} & {*_branch_for(schema, value)}


def _alike(one: JsonValue, other: JsonValue) -> bool:
    """Such are INV-7, "inv 007" and "invoice INV-7", but not INV-8."""
    fewer, more = sorted(({*_in_order(one)}, {*_in_order(other)}), key=len)
    if not fewer:
        return not more
    other_numbers = any(word.isdecimal() for word in fewer - more)
    return not other_numbers and len(fewer & more) >= _SHARED_WORDS * len(fewer)


def _in_order(value: JsonValue) -> list[str]:
    if isinstance(value, dict | list):
        return [
            word
            for item in (value.values() if isinstance(value, dict) else value)
            for word in _in_order(item)
        ]
    return [word.lstrip("0") or "0" for word in re.findall(r"\d+|[^\W\d_]+", fold(as_text(value)))]
