"""Holds a call's arguments to its tool's schema."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import JsonValue

from planhop.core.errors import ToolError, did_you_mean
from planhop.core.tool import Arguments, Tool

_JSON_TYPES = {str: ("string",), int: ("integer", "number"), float: ("number",), bool: ("boolean",)}


def conform_all(tool: Tool, arguments: Arguments) -> Arguments:
    for name in tool.parameters.get("required", ()):
        if name not in arguments:
            raise ToolError(f"{tool.name} needs {name}; add it")
    return {name: conform(tool, name, value) for name, value in arguments.items()}


def conform(tool: Tool, name: str, value: JsonValue) -> JsonValue:
    """The value in the type that the tool wants, where that loses nothing. Raises `ToolError`."""
    schema = tool.parameters.get("properties", {}).get(name)
    if schema is None:
        raise ToolError(f"{tool.name} has no argument {name!r}; {did_you_mean(name, tool.parameter_names)}")
    value = _converted(value, types_of(schema))
    if problem := _problem(schema, value):
        raise ToolError(f"{tool.name} can't take that {name}: {problem}")
    return value


def types_of(schema: Mapping[str, Any] | bool) -> set[str]:
    if isinstance(schema, bool):
        return set()
    declared = schema.get("type", [])
    options = [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
    return {declared} if isinstance(declared, str) else set(declared).union(*map(types_of, options))


def _converted(value: JsonValue, wanted: set[str]) -> JsonValue:
    wanted = wanted - {"null"}
    if isinstance(value, str) and wanted and wanted <= {"integer", "number"}:
        if re.fullmatch(r"-?\d{1,100}", value.strip()):
            return int(value)
        if re.fullmatch(r"-?\d{1,100}\.\d+", value.strip()):
            return float(value)
    if isinstance(value, int | float) and not isinstance(value, bool) and wanted == {"string"}:
        return str(value)
    if value is not None and not isinstance(value, list) and wanted == {"array"}:
        return [value]
    return value


def _plainly_fits(schema: Any, value: JsonValue) -> bool:
    """True of nearly every argument, which spares it a validator that is slow to import and to run."""
    if not isinstance(schema, dict) or not schema.keys() <= {"type", "description", "default", "items"}:
        return False
    if isinstance(value, list):
        return schema.get("type") == "array" and all(_plainly_fits(schema.get("items"), v) for v in value)
    return schema.get("type") in _JSON_TYPES.get(type(value), ())


def _problem(schema: Mapping[str, Any] | bool, value: JsonValue) -> str | None:
    if isinstance(schema, bool):
        return None if schema else "its schema allows no value"
    if _plainly_fits(schema, value):
        return None
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import UnknownType, best_match
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    # An empty registry: a schema from outside must not make us fetch its references.
    try:
        error = best_match(Draft202012Validator(dict(schema), registry=Registry()).iter_errors(value))
    except (Unresolvable, UnknownType, re.error) as fault:
        return f"its schema is not valid ({type(fault).__name__}); mend the tool"
    return error.message[:300] if error else None
