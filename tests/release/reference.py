"""Writes docs/reference/ from the code: `python -m tests.release.reference`."""

import ast
import dataclasses
import inspect
import json
import re
import textwrap
from decimal import Decimal
from functools import cache
from itertools import pairwise
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

from pydantic import BaseModel

import planhop
from planhop.app.doctor import Check
from planhop.app.settings import Settings
from planhop.app.shop_api import ShopCalls
from planhop.core.answer import Citation, Request
from planhop.core.blocks import Card
from planhop.core.grid import GridRow
from planhop.core.usage import Usage
from planhop.knowledge.index import StoredDocument
from planhop.knowledge.passage import Passage
from planhop.knowledge.report import AddReport
from planhop.memory.facts import Fact
from planhop.memory.lessons import ReplyDraft
from planhop.shop.importing import ImportReport
from planhop.shop.support.inbox import Ticket
from planhop.store.journal.store import RunSummary
from tests.release import commands

FOLDER = Path(__file__).parents[2] / "docs/reference"
_NOTE = "<!-- Generated from the code by `python -m tests.release.reference`. Don't edit it by hand. -->"
_COMMON_OPTIONS = ("--store", "--config", "--user", "--brand")
_KINDS = {str: "text", int: "integer", float: "number", Decimal: "number", bool: "boolean", Path: "path"}
_BOUNDS = {"ge": "≥", "gt": ">", "le": "≤"}
_RESULTS = (
    *(AddReport, Card, Check, Citation, Fact, ImportReport, Passage, ReplyDraft),
    *(GridRow, Request, RunSummary, StoredDocument, Ticket, Usage),
)
_FOR_OUR_OWN_USE = ("decision_in",)


def pages():
    made = {"cli.md": _cli(), "settings.md": _settings(), "python.md": _python()}
    return {name: "\n\n".join(filter(None, [_NOTE, *parts])) + "\n" for name, parts in made.items()}


def _table(headings, rows):
    lines = [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *lines])


@cache
def _source(thing):
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]


def _doc(thing):
    """Its own docstring, and not one that it inherits or that `dataclass` made up."""
    return ast.get_docstring(_source(thing)) or ""


def _own_fields(kind):
    """Each field's declaration, with the docstring below it."""
    for node, following in pairwise([*_source(kind).body, None]):
        if isinstance(node, ast.AnnAssign):
            yield node.target.id, (node, following.value.value if isinstance(following, ast.Expr) else "")


def _fields(kind):
    ours = [base for base in reversed(kind.__mro__) if base.__module__.startswith("planhop")]
    return {name: field for base in ours for name, field in _own_fields(base)}


def _cli():
    _, *found = commands.every_command().items()
    leaves = sorted((words, each) for words, each in found if not hasattr(each, "commands"))
    yield "# Commands and options"
    yield (
        "`planhop COMMAND --help` prints the same, and `planhop --version` prints the version. "
        "[The command line](../cli.md) shows how to use them, and what they print."
    )
    links = (
        (f"[`{words}`](#{words.replace(' ', '-')})", each.help.split("\n\n")[0]) for words, each in leaves
    )
    yield _table(("command", "what it does"), links)
    yield "Every command takes these options, after its name:"
    yield _options(each for each in leaves[0][1].params if each.opts[0] in _COMMON_OPTIONS)
    for words, command in leaves:
        yield from (f"## {words}", command.help)
        if own := [each for each in command.params if each.opts[0] not in _COMMON_OPTIONS]:
            yield _options(own)


def _options(parameters):
    def row(each):
        if each.param_type_name == "argument":
            return f"`{each.metavar}`" if each.required else f"`[{each.metavar}]`", each.help
        usage = f"{', '.join(each.opts)} {'' if each.is_flag else each.metavar}".strip()
        default = f"[default: {each.default}]" if each.default else ""
        return f"`{usage}`", f"{each.help} {'Required.' if each.required else default}"

    return _table(("argument or option", "meaning"), map(row, parameters))


def _settings():
    yield "# Settings"
    yield (
        "`planhop.toml` is optional. It is read from the working folder, or from `--config` or `config=`. "
        "An unknown key is an error that names the nearest known one. Relative paths start at the file's "
        "folder. Secrets are never in it: a key that ends in `_env` names the environment variable that "
        "holds one. `NAME` stands for a name that you choose."
    )
    yield from _section("", Settings, {})


def _section(path, model, shown, note=""):
    """A TOML table, and then those inside it. One that is already `shown` is only referred to."""
    title = shown[model] = f"`[{path}]`" if path else "The top level"
    if "kind" in model.model_fields:
        title += f", with `kind = {_kind(model.model_fields['kind'].annotation).strip('`')}`"
    rows, inner = [], []
    for name, field in model.model_fields.items():
        doc = _fields(model)[name][1]
        tables = [*_tables_in(field.annotation, f"{path}.{name}".lstrip("."))]
        inner += [(*each, doc if len(tables) > 1 else "") for each in tables]
        if name != "kind" and (kind := _kind(field.annotation, field.metadata)):
            assert doc, f"give {model.__name__}.{name} a docstring"
            rows.append((f"`{name}`", kind, _default(field), doc))
    yield from (f"{'###' if '.' in path else '##'} {title}", f"{_doc(model)} {note}".strip())
    yield _table(("key", "type", "default", "meaning"), rows) if rows else ""
    for where, table, doc in sorted(inner, key=lambda each: each[0] != "models"):
        if table not in shown:
            yield from _section(where, table, shown, doc)
        elif not any(row[0] == f"`{where.rpartition('.')[2]}`" for row in rows):
            yield f"`[{where}]` has the same keys as {shown[table]}."


def _tables_in(annotation, path):
    origin, arguments = get_origin(annotation), get_args(annotation)
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        yield path, annotation
    for each in arguments:
        yield from _tables_in(each, {dict: f"{path}.NAME", tuple: f"[{path}]"}.get(origin, path))


def _kind(annotation, metadata=()):
    """A type in TOML's words. It is empty for a table, which has a section of its own."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _kind(arguments[0], arguments[1:])
    if origin is Literal:
        return ", ".join(f'`"{each}"`' for each in arguments)
    if origin in (Union, UnionType):
        kinds = [_kind(each, metadata) for each in arguments if each is not NoneType]
        return " or ".join(each or "table" for each in kinds) if any(kinds) else ""
    if origin in (tuple, dict):
        inner = _kind(arguments[origin is dict])
        return inner and f"{'table' if origin is dict else 'list'} of {inner}"
    if issubclass(annotation, BaseModel):
        return ""
    limits = [inner for each in metadata for inner in getattr(each, "metadata", [each])]
    bounds = [
        f"{sign} {getattr(each, key)}"
        for each in limits
        for key, sign in _BOUNDS.items()
        if hasattr(each, key)
    ]
    return f"{_KINDS.get(annotation, 'text')} {' and '.join(bounds)}"


def _default(field):
    if field.is_required():
        return "required"
    if field.default_factory or field.default in (None, "", (), {}):
        return ""
    if isinstance(field.default, tuple) and len(field.default) > 3:
        [choices, _] = get_args(field.annotation)
        if field.default == get_args(choices):
            return "all"
    return f"`{json.dumps(field.default, default=lambda each: int(each) if each == 0 else str(each))}`"


def _python():
    yield "# Python"
    yield (
        "Everything here is imported from `planhop`. [planhop in a Python program](../python.md) shows how "
        "to use it. A method marked `-> Call[T]` gives its `T` when you add `.wait()`, or `await` it."
    )
    yield from _class("Planhop", planhop.Planhop, "app.")
    yield from ("## app.shop", _doc(ShopCalls), *_methods(ShopCalls, "app.shop."))
    named = {name: getattr(planhop, name) for name in planhop.__all__ if name not in ("Planhop", "events")}
    errors = {
        name: each for name, each in named.items() if inspect.isclass(each) and issubclass(each, Exception)
    }
    for name, thing in named.items():
        if inspect.isfunction(thing):
            yield from (f"## {name}", _signature(name, _source(thing)), _doc(thing))
        elif name not in errors:
            yield from _class(name, thing, f"{name}.")
    yield "## Errors"
    rows = ((f"`{name}`", f"`{each.__base__.__name__}`", _doc(each)) for name, each in errors.items())
    yield _table(("error", "is a", "meaning"), rows)
    yield from _events()
    yield from ("## What methods give", "You read these, and never import or make them.")
    for kind in _RESULTS:
        yield from (f"### {kind.__name__}", _doc(kind), _field_table(_fields(kind)))


def _class(name, kind, prefix):
    yield from (f"## {name}", _doc(kind))
    if dataclasses.is_dataclass(kind) or issubclass(kind, BaseModel):
        yield _field_table(_fields(kind))
    elif "__init__" in vars(kind):
        yield from (_signature(name, _source(kind.__init__)), _doc(kind.__init__))
    yield from _methods(kind, prefix)


def _field_table(fields):
    def row(name, node, doc):
        default = node.value
        if isinstance(default, ast.Call):
            default = next((each.value for each in default.keywords if each.arg == "default"), None)
        shown = f" = {ast.unparse(default)}" if default else " = ..." if node.value else ""
        return f"`{name}`", f"`{ast.unparse(node.annotation)}{shown}`", doc

    return _table(("field", "type and default", "meaning"), (row(name, *fields[name]) for name in fields))


def _methods(kind, prefix):
    for node in _source(kind).body:
        is_method = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and not node.name.startswith("_")
        if is_method and node.name not in _FOR_OUR_OWN_USE and (doc := ast.get_docstring(node)):
            yield from (f"### {prefix}{node.name}", _signature(node.name, node), doc)


def _signature(name, node):
    marks = {ast.unparse(each) for each in node.decorator_list}
    returns = ast.unparse(node.returns)
    returns = "Call[Answer]" if "run_call" in marks else f"Call[{returns}]" if "call" in marks else returns
    if "property" in marks:
        return f"```text\n{name}: {returns}\n```"
    start = "async " * (isinstance(node, ast.AsyncFunctionDef) and not marks)
    parameters = ast.unparse(node.args).removeprefix("self").removeprefix(", ").replace("=", " = ")
    whole = f"{start}{name}({parameters})" + f" -> {returns}" * (node.name != "__init__")
    breaking_at_parameters = re.sub(r",\0(?=\*|\w+:)", ", ", whole.replace(" ", "\0"))
    lines = textwrap.wrap(breaking_at_parameters, 100, subsequent_indent="    ")
    return "\n".join(["```text", *lines, "```"]).replace("\0", " ")


def _events():
    base = planhop.events.BaseEvent
    yield from (
        "## events",
        "The classes in `planhop.events` are what happens in a run. Each has a `type`, and these:",
    )
    yield _field_table(_fields(base))
    rows = []
    for kind in get_args(get_args(planhop.events.Event)[0]):
        own = ", ".join(f"`{name}`" for name, _ in _own_fields(kind) if name != "type")
        rows.append((f"`{kind.__name__}`", f"`{kind.model_fields['type'].default}`", _doc(kind), own))
    yield _table(("class", "type", "meaning", "further fields"), rows)


if __name__ == "__main__":
    for name, text in pages().items():
        (FOLDER / name).write_text(text, "utf-8")
