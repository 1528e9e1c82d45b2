"""Finding passages and documents. These steps only fetch: reading is the model's."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from planhop.core.errors import ToolError
from planhop.core.evidence import Evidence
from planhop.core.plan import SEARCH
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.knowledge.passage import Passage
from planhop.tools.library import Library

PASSAGES = 5
_PASSAGES_OF_EACH = 3
_MOST_MATCHES = 30
_MOST_LISTED = 100
_MOST_ON_A_TOPIC = 12
_ROUNDS, _DEPTH = 3, 20
_TEXT = {"type": "string"}


def where_parameter(fields: dict[str, list[str]]) -> dict[str, object]:
    """`fields` are the user's own metadata fields, with some of their values."""
    known = "; ".join(f"{name} is one of {', '.join(values)}" for name, values in fields.items())
    return {
        "type": "object",
        **({"description": f"only documents with these fields. {known}"} if known else {"x-hidden": True}),
    }


def fetched(passages: Sequence[Passage], note: str = "") -> Outcome:
    return Outcome(
        value=[*dict.fromkeys(passage.document for passage in passages)],
        found=bool(passages),
        evidence=tuple(passage.as_evidence() for passage in passages),
        note=note,
    )


def search_tool(library: Library, fields: dict[str, list[str]]) -> Tool:
    async def search(arguments: Arguments, context: ToolContext) -> Outcome:
        return fetched(await searched(library, arguments, context))

    properties = {"question": _TEXT, "document": _TEXT, "where": where_parameter(fields)}
    parameters = {"type": "object", "properties": properties, "required": ["question"]}
    return Tool(SEARCH, "The best passages, of one document if it is named.", parameters, search)


async def searched(library: Library, arguments: Arguments, context: ToolContext) -> list[Passage]:
    narrowed = await library.narrowed(arguments, context.scope)
    context = context if narrowed == library else replace(context, retrieved=())  # that would be too wide
    question = str(arguments["question"])
    if context.for_each:
        return await narrowed.search(question, context, _PASSAGES_OF_EACH)
    passages = await narrowed.with_tables_whole(
        await narrowed.search(question, context, PASSAGES), context.scope
    )
    return await narrowed.with_versions_told_apart(passages, context.scope)


def find_tool(library: Library) -> Tool:
    async def find(arguments: Arguments, context: ToolContext) -> Outcome:
        if not (text := str(arguments["text"]).strip()):
            raise ToolError("find needs the text to look for")
        within = (await library.narrowed(arguments, context.scope)).within
        passages = await library.knowledge.containing(text, context.scope, within)
        if len(passages) <= _MOST_MATCHES:
            return fetched(passages, "" if passages else "no passage has that text")
        note = f"only {_MOST_MATCHES} of the passages with that text are given"
        return fetched(passages[:_MOST_MATCHES], note).model_copy(update={"cut": True})

    parameters = {"type": "object", "properties": {"text": _TEXT, "document": _TEXT}, "required": ["text"]}
    return Tool("find", "The passages that have this exact text.", parameters, find)


def documents_tool(library: Library) -> Tool:
    async def documents(arguments: Arguments, context: ToolContext) -> Outcome:
        about, scope = arguments.get("about"), context.scope
        if isinstance(about, list):
            names = [name for each in about for name in await library.resolved(str(each), scope)]
        elif about:
            names = [each.document for each in await best_documents(library, str(about), context)]
        else:
            names = [each.name for each in await library.documents(scope)]
        most = _MOST_ON_A_TOPIC if about and isinstance(about, str) else _MOST_LISTED
        cut = len(names := list(dict.fromkeys(names))) > most
        note = f"only the first {most} of the documents were taken" * cut
        listed = Evidence(
            kind="tool", document="documents", text=", ".join(PurePath(n).name for n in names[:most])
        )
        return Outcome(value=[*names[:most]], found=bool(names), evidence=(listed,), note=note, cut=cut)

    about = {"anyOf": [_TEXT, {"type": "array", "items": _TEXT}]}
    description = "Documents' names, for a `for each`: those on a topic, those listed, or all."
    return Tool("documents", description, {"type": "object", "properties": {"about": about}}, documents)


async def best_documents(
    library: Library, topic: str, context: ToolContext, lead: float = 8
) -> list[Passage]:
    """The best passage of each document that scores within `lead` of the best of all.

    Each round leaves out the documents already seen, so that a long one can't hide the others.
    """
    knowledge, within = library.knowledge, library.within
    firsts: dict[str, Passage] = {}
    for _ in range(_ROUNDS):
        rest = within.model_copy(update={"without": (*within.without, *firsts)})
        found = await knowledge.candidates(topic, context.scope, within=rest, depth=_DEPTH)
        for passage in await knowledge.rerank(topic, found):
            firsts.setdefault(passage.document, passage)
        if len(found) < _DEPTH or len(firsts) > _MOST_ON_A_TOPIC:
            break
    best = max((each.score for each in firsts.values()), default=0)
    return sorted(
        (each for each in firsts.values() if each.score > best - lead), key=lambda each: -each.score
    )
