"""Any typed Python function as a tool."""

import asyncio
import inspect
from collections.abc import Callable, Iterable
from functools import partial
from typing import Annotated, Any, get_args, get_type_hints, overload

from pydantic import ConfigDict, Field, PydanticUserError, TypeAdapter, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from planhop.core.errors import InputError, ToolError
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.tools.results import outcome_of
from planhop.tools.schemas import self_contained

Function = Callable[..., Any]


@overload
def tool(
    function: Function,
    *,
    name: str | None = None,
    writes: bool = False,
    read_back: Function | None = None,
    idempotent: bool = False,
    examples: Iterable[str] = (),
    timeout: float = Tool.timeout,
) -> Tool: ...


@overload
def tool(
    *,
    name: str | None = None,
    writes: bool = False,
    read_back: Function | None = None,
    idempotent: bool = False,
    examples: Iterable[str] = (),
    timeout: float = Tool.timeout,
) -> Callable[[Function], Tool]: ...


def tool(
    function: Function | None = None,
    *,
    name: str | None = None,
    writes: bool = False,
    read_back: Function | None = None,
    idempotent: bool = False,
    examples: Iterable[str] = (),
    timeout: float = Tool.timeout,
) -> Tool | Callable[[Function], Tool]:
    """Makes a tool of a function, with the schema from its signature and the words from its docstring.

    A read that returns `None` has found nothing. `read_back` takes the write's parameters, and returns its
    result if it took effect, or `None` (or `False`) if it surely did not. An `idempotent` write takes effect
    once for each `ToolContext.idempotency_key`, however late and often it arrives.
    """
    if function is None:
        return partial(
            tool,
            name=name,
            writes=writes,
            read_back=read_back,
            idempotent=idempotent,
            examples=examples,
            timeout=timeout,
        )
    if hasattr(function, "ainvoke"):
        raise InputError(
            f"a {type(function).__name__} of LangChain's is not a function; "
            "wrap it in planhop.integrations.langchain.as_tool()"
        )
    typed = _TypedFunction(function)
    name = name or typed.name
    if not name.isidentifier():
        raise InputError(f"{name!r} can't be a tool's name; pass name= with letters, digits and underscores")
    if read_back and not writes:
        raise InputError(f"{name} has a read_back, which only a write needs; pass writes=True")
    reader = _TypedFunction(read_back) if read_back else None
    if reader and set(reader.names) != set(typed.names):
        raise InputError(f"the read_back of {name} must take the same parameters: {', '.join(typed.names)}")

    async def call(arguments: Arguments, context: ToolContext) -> Outcome:
        result = await typed.run(typed.values(arguments), context)
        if result is None and not writes:
            return Outcome(found=False, note=f"{name} found nothing")
        return result if isinstance(result, Outcome) else outcome_of(result)

    async def check(arguments: Arguments, context: ToolContext) -> Outcome | None:
        assert reader
        result = await reader.run(typed.values(arguments), context)
        if result is None or result is False:
            return None
        return result if isinstance(result, Outcome) else outcome_of(result)

    return Tool(
        name=name,
        description=typed.description or name.replace("_", " "),
        parameters=typed.parameters,
        call=call,
        writes=writes,
        read_back=check if reader else None,
        idempotent=idempotent,
        returns=typed.returns,
        examples=(examples,) if isinstance(examples, str) else tuple(examples),
        timeout=timeout,
    )


class _Schemas(GenerateJsonSchema):
    def decimal_schema(self, schema: Any) -> dict[str, Any]:
        return {"type": "number"}


class _TypedFunction:
    def __init__(self, function: Function) -> None:
        from docstring_parser import parse

        self._function = function
        source: Any = function.func if isinstance(function, partial) else function
        self.name: str = getattr(source, "__name__", type(source).__name__)
        if not inspect.isroutine(source):
            source = type(source).__call__
        docstring = parse(source.__doc__ or "") if source.__doc__ else None
        self.description = " ".join((docstring.description or "").split()) if docstring else ""
        notes = {entry.arg_name: entry.description for entry in docstring.params} if docstring else {}
        bound = function.keywords if isinstance(function, partial) else {}
        self._signature = [
            parameter
            for parameter in inspect.signature(function).parameters.values()
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
            and parameter.name not in bound
        ]
        try:
            hints = get_type_hints(source, include_extras=True)
            self.names = [each.name for each in self._signature if not _is_context(hints.get(each.name))]
            self._model = create_model(
                self.name,
                __config__=ConfigDict(extra="forbid", coerce_numbers_to_str=True),
                **self._fields(hints, notes),
            )
            self.parameters = self_contained(self._model.model_json_schema(schema_generator=_Schemas))
        except (NameError, PydanticUserError) as error:
            cause = str(error).split(". ")[0].splitlines()[0]
            raise InputError(f"{self.name} can't be a tool ({cause}); use types that JSON can hold") from None
        self.returns = _schema_of_result(hints.get("return", Any))

    def _fields(self, hints: dict[str, Any], notes: dict[str, str | None]) -> dict[str, Any]:
        """Under aliases, so that a parameter may be called `json`, `schema` or `_id`."""
        fields = {}
        for parameter in self._signature:
            if parameter.name in self.names:
                note = notes.get(parameter.name)
                described: dict[str, Any] = {"description": " ".join(note.split())} if note else {}
                fields[f"field_{parameter.name}"] = (
                    Annotated[hints.get(parameter.name, Any), Field(alias=parameter.name, **described)],
                    ... if parameter.default is parameter.empty else parameter.default,
                )
        return fields

    def values(self, arguments: Arguments) -> dict[str, Any]:
        try:
            checked = self._model.model_validate(arguments)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:3])
            raise ToolError(f"bad arguments for {self.name} ({'; '.join(faults)})") from None
        return {name: getattr(checked, f"field_{name}") for name in self.names}

    async def run(self, values: dict[str, Any], context: ToolContext) -> Any:
        named = {each.name: values.get(each.name, context) for each in self._signature}
        placed = [named.pop(each.name) for each in self._signature if each.kind is each.POSITIONAL_ONLY]
        if inspect.iscoroutinefunction(self._function):
            return await self._function(*placed, **named)
        result = await asyncio.to_thread(partial(self._function, *placed, **named))
        return await result if inspect.isawaitable(result) else result


def _is_context(hint: Any) -> bool:
    return hint is ToolContext or ToolContext in get_args(hint)


def _schema_of_result(hint: Any) -> dict[str, Any] | None:
    if hint in (Outcome, type(None)) or Outcome in get_args(hint):
        return None
    try:
        schema = TypeAdapter(hint).json_schema(
            mode="serialization", by_alias=False, schema_generator=_Schemas
        )
    except PydanticUserError:
        return None
    plain = self_contained(schema)
    kinds = [kind for kind in plain.get("anyOf", ()) if kind != {"type": "null"}]
    return (kinds[0] if len(kinds) == 1 else plain) or None
