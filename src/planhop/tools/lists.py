"""Choosing among the items of an earlier result."""

from pydantic import JsonValue

from planhop.core.errors import ToolError
from planhop.core.plan import OPERATORS
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.core.values import comparable, field_of, satisfies, sort_key


def _items(arguments: Arguments) -> list[tuple[JsonValue, JsonValue]]:
    """Each item with its value in the chosen field."""
    items = arguments["items"] if isinstance(arguments["items"], list) else [arguments["items"]]
    values: JsonValue = [*items]
    for key in filter(None, str(arguments["field"]).split(".")):
        values = field_of(values, key)
    assert isinstance(values, list)
    return list(zip(items, values, strict=True))


async def _filter(arguments: Arguments, context: ToolContext) -> Outcome:
    test = str(arguments["test"])
    kept = [item for item, value in _items(arguments) if satisfies(value, test, arguments["value"])]
    return _chosen(kept, context)


async def _best(arguments: Arguments, context: ToolContext) -> Outcome:
    ranked = [(item, sort_key(value)) for item, value in _items(arguments) if value is not None]
    if not ranked:
        return Outcome(found=False, note="there is nothing to choose from")
    if not comparable([key for _, key in ranked]):
        raise ToolError(f"can't rank by {arguments['field']!r}; name a field of plain numbers, or of dates")
    pick = min if arguments["pick"] == "smallest" else max
    return _chosen(pick(ranked, key=lambda pair: pair[1])[0], context)


def _chosen(value: JsonValue, context: ToolContext) -> Outcome:
    """What is chosen from a part of a list is as incomplete as that is."""
    cut = next((each for each in context.inputs.get("items", ()) if each.cut), None)
    return Outcome(value=value, cut=bool(cut), note=cut.note if cut else "")


_LIST_AND_FIELD = {"items": {"type": "array"}, "field": {"type": "string"}}

FILTER = Tool(
    "filter",
    "The items of a list whose field passes a test.",
    {
        "type": "object",
        "properties": {**_LIST_AND_FIELD, "test": {"enum": list(OPERATORS)}, "value": {}},
        "required": ["items", "field", "test", "value"],
    },
    _filter,
)

BEST = Tool(
    "best",
    "The item of a list with the smallest or largest number or date in a field.",
    {
        "type": "object",
        "properties": {**_LIST_AND_FIELD, "pick": {"enum": ["smallest", "largest"]}},
        "required": ["items", "field", "pick"],
    },
    _best,
)
