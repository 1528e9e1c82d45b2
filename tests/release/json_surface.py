"""Settings, JSON fields and routes, from their JSON Schemas."""

import asyncio
import json
import re

from pydantic import TypeAdapter

from planhop import Planhop
from planhop.app.doctor import Check
from planhop.app.settings import Settings
from planhop.core.events import Event
from planhop.evaluation.summary import Summary
from planhop.integrations.mcp import mcp_server
from planhop.knowledge.index import StoredDocument
from planhop.knowledge.passage import Passage
from planhop.knowledge.report import AddReport, Progress
from planhop.memory.facts import Fact
from planhop.memory.lessons import ReplyDraft
from planhop.server import create_app, pages
from planhop.shop.embedded import Records
from planhop.shop.importing import ImportReport
from planhop.shop.leads.store import KeptLead
from planhop.shop.support.inbox import Ticket
from planhop.store.journal.store import RunSummary

_GIVEN = (
    *(Event, AddReport, Progress, StoredDocument, Passage, RunSummary, Fact, ReplyDraft, Check),
    *(ImportReport, Ticket, KeptLead, Summary),
)
"""What calls give and commands print. Their fields have the same names in Python."""
_TAKEN = (Records,)


def record_pins():
    for kind in (*_GIVEN, *_TAKEN):
        schema = TypeAdapter(kind).json_schema()
        known = schema.get("$defs", {})
        for each in (schema, *known.values()):
            yield from _fields(each, known, is_input=kind in _TAKEN)


def setting_pins():
    schema = Settings.model_json_schema()
    known = schema["$defs"]

    def walk(path, node):
        node = _resolved(node, known)
        if alternatives := node.get("anyOf") or node.get("oneOf"):
            for each in alternatives:
                yield from walk(path, each)
        elif "properties" in node:
            yield f"{path or 'the file'} needs ({', '.join(sorted(node.get('required', ())))})"
            for name, each in node["properties"].items():
                # A brand's tables are those of the top level again.
                yield from (
                    [f"{path}.{name}"] if path == "brands.*" else walk(f"{path}.{name}".lstrip("."), each)
                )
        elif values := _values_of(node):
            yield from walk(f"{path}.*", values)
        elif "items" in node:
            yield from walk(f"{path}[]", node["items"])
        else:
            yield from (f"{path}: {each}" for each in _types(node, known) if each != "null")

    return walk("", schema)


def route_pins(store):
    app = create_app(Planhop(store, config={}))
    description = app.openapi()
    known, records = description["components"]["schemas"], set(record_pins())
    yield from (f"GET {path}" for path in (app.openapi_url, *(each.path for each in pages.router.routes)))
    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            yield from _operation(f"{method.upper()} {path}", operation, known)
    bodies = [
        each.get("requestBody")
        for operations in description["paths"].values()
        for each in operations.values()
    ]
    taken = _reached(bodies, known)
    for name, schema in known.items():
        own = set(_fields(schema, known, is_input=name in taken))
        is_a_record = own <= records and name == schema.get("title")  # else two have that title
        if not is_a_record and not name.endswith("ValidationError"):  # FastAPI's, which we never send
            yield from (f"body {line}" for line in own)


def mcp_pins(store):
    for tool in asyncio.run(mcp_server(Planhop(store, config={})).list_tools()):
        for schema, part in ((tool.input_schema, "arguments"), (tool.output_schema, "result")):
            known = schema.get("$defs", {})
            yield from _fields(schema | {"title": f"{tool.name} {part}"}, known, is_input=part == "arguments")
            if found := known.get("Found"):
                yield from _fields(found, known, is_input=False)


def _operation(route, operation, known):
    parameters = [each for each in operation.get("parameters", ()) if each["in"] != "path"]
    yield f"{route} needs ({', '.join(sorted(each['name'] for each in parameters if each['required']))})"
    yield from (f"{route} takes the {each['in']} {each['name']}" for each in parameters)
    parts = {f"gives {status}": part for status, part in operation["responses"].items() if status < "3"}
    for label, part in (parts | {"takes": operation.get("requestBody")}).items():
        if part and not part.get("content"):
            yield f"{route} {label}"
        for media, content in (part or {}).get("content", {}).items():
            schema = content.get("schema", {})
            kinds = [f"the field {name}" for name in schema.get("properties", ())] or _types(schema, known)
            yield from (f"{route} {label} {media} {kind}" for kind in kinds)


def _reached(schema, known):
    names, waiting = set(), [schema]
    while waiting:
        new = set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(waiting.pop()))) - names
        names |= new
        waiting += [known[name] for name in new]
    return names


def _fields(schema, known, *, is_input):
    if is_input and "properties" in schema:  # a new field that must be given breaks every caller
        yield f"{schema['title']} needs ({', '.join(sorted(schema.get('required', ())))})"
    for name, field in schema.get("properties", {}).items():
        yield from (f"{schema['title']}.{name}: {kind}" for kind in _types(field, known))


def _values_of(node):
    """Of a table whose keys are the user's."""
    schemas = (node.get("additionalProperties"), *node.get("patternProperties", {}).values())
    return next((each for each in schemas if isinstance(each, dict)), None)


def _resolved(node, known):
    return known[node["$ref"].rpartition("/")[2]] if "$ref" in node else node


def _types(node, known):
    """One for each alternative, so that a new one only adds a line."""
    node = _resolved(node, known)
    if alternatives := node.get("anyOf") or node.get("oneOf"):
        return [kind for each in alternatives for kind in _types(each, known)]
    if "enum" in node or "const" in node:
        return [json.dumps(value) for value in node.get("enum") or [node["const"]]]
    if "properties" in node:
        return [node["title"]]
    if "items" in node:
        return [f"[{kind}]" for kind in _types(node["items"], known)]
    if values := _values_of(node):
        return [f"{{{kind}}}" for kind in _types(values, known)]
    return [node.get("type", "any")]
