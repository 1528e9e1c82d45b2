"""The Python names: those that `planhop` exports, and those that the docs tell users to import."""

import ast
import inspect
import pkgutil
import re
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

import planhop
from planhop.app.awaitables import Call, RunCall
from planhop.app.shop_api import ShopCalls
from planhop.core.events import BaseEvent, Event
from planhop.core.scope import Scope
from tests.release import pages

# Users are handed these, and never import or make them.
_HANDED = {"Planhop.shop": ShopCalls, "Call": Call, "RunCall": RunCall, "ToolContext.scope": Scope}
_PROTOCOLS = ("__init__", "__enter__", "__aenter__", "__await__", "__aiter__", "__str__", "__call__")
_EMPTY = inspect.Parameter.empty


def python_pins():
    for name in planhop.__all__:
        yield from _pins_of(f"planhop.{name}", getattr(planhop, name))
    for name, thing in _documented():
        yield from _pins_of(name, thing)
    for name, thing in vars(planhop.events).items():
        if name == "Event" or (inspect.isclass(thing) and issubclass(thing, BaseEvent)):
            yield f"planhop.events.{name}"
    for name, kind in _HANDED.items():
        yield from _members(name, kind, made_by_users=False)


def _documented():
    dotted = {found[0] for _, span in pages.spans() if (found := re.match(r"planhop(\.\w+){2,}", span))}
    for block in pages.blocks("python"):
        for node in ast.walk(ast.parse(block.text)):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("planhop."):
                dotted |= {f"{node.module}.{each.name}" for each in node.names}
    for name in dotted:
        try:
            thing = pkgutil.resolve_name(name)
        except (ImportError, AttributeError):  # a span's attribute, say; or else its pin will be missed
            continue
        if not inspect.ismodule(thing):
            yield name, thing


def _pins_of(name, thing):
    yield name
    if inspect.isclass(thing):
        bases = (base for base in thing.__mro__[1:] if base.__name__ in (*planhop.__all__, "Exception"))
        yield from (f"{name} is a {base.__name__}" for base in bases)
        yield from _members(name, thing)
    elif callable(thing):
        yield from _signature(name, thing)


def _members(name, kind, *, made_by_users=True):
    fields = (*getattr(kind, "model_fields", ()), *getattr(kind, "__dataclass_fields__", ()))
    yield from (f"{name}.{field}" for field in fields)
    ours = (base for base in reversed(kind.__mro__) if base.__module__.startswith("planhop"))
    for member, value in {key: value for base in ours for key, value in vars(base).items()}.items():
        if member.startswith("_") and member not in _PROTOCOLS:
            continue
        if member == "__init__":
            yield from _signature(name, value) if made_by_users else ()
        elif isinstance(value, property):
            yield from (f"{name}.{member}: {each}" for each in _types(value.fget.__annotations__["return"]))
        elif inspect.isfunction(value) or isinstance(value, classmethod | staticmethod):
            yield from _signature(f"{name}.{member}", getattr(kind, member))


def _signature(name, function):
    """A line for each fact, so that a new optional parameter, or a wider type, only adds lines."""
    signature = inspect.signature(function)
    parameters = [each for each in signature.parameters.values() if each.name != "self"]
    variadic = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    needed = [each.name for each in parameters if each.default is _EMPTY and each.kind not in variadic]
    kind = " async" if inspect.iscoroutinefunction(function) else ""
    returns = " | ".join(_types(signature.return_annotation))
    if hasattr(function, "__wrapped__"):  # by `call` or `run_call`
        returns = "RunCall" if inspect.isasyncgenfunction(function.__wrapped__) else f"Call[{returns}]"
    yield f"{name}({', '.join(needed)}){kind} -> {returns}"
    for place, each in enumerate(parameters, 1):
        label = f"{name}({'**' * (each.kind is each.VAR_KEYWORD)}{each.name}=)"
        if each.kind is each.POSITIONAL_OR_KEYWORD:
            yield f"{label} is argument {place}"
        if isinstance(each.default, str | int | float | tuple | NoneType):
            yield f"{label} defaults to {each.default!r}"
        yield from (f"{label} takes {kind}" for kind in _types(each.annotation))


def _types(annotation):
    """The alternatives of a type, written in the same way by every version of Python."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if isinstance(annotation, str):
        return [*_alternatives(ast.parse(annotation, mode="eval").body)]
    if annotation == Event:  # later versions add kinds
        return ["Event"]
    if origin is Annotated:
        return _types(arguments[0])
    if origin in (Union, UnionType):
        return sorted(each for argument in arguments for each in _types(argument))
    if origin is Literal:
        return [*map(repr, arguments)]
    if origin and not origin.__module__.startswith(("builtins", "collections", "planhop")):
        return [origin.__name__]  # another library's parameters are its own to change
    if origin or isinstance(annotation, list):
        inner = ", ".join(" | ".join(_types(each)) for each in (arguments if origin else annotation))
        return [f"{origin.__name__ if origin else ''}[{inner}]"]
    plain = {NoneType: "None", None: "None", ...: "...", _EMPTY: "Any"}
    return [plain.get(annotation) or getattr(annotation, "__name__", None) or annotation.__forward_arg__]


def _alternatives(node):
    if isinstance(node, ast.BinOp):
        yield from (*_alternatives(node.left), *_alternatives(node.right))
    else:
        yield ast.unparse(node)
