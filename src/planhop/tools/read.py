"""Opening a page, a section or whole documents."""

from collections.abc import Sequence
from itertools import groupby, zip_longest
from pathlib import PurePath

from planhop.core.errors import ToolError, did_you_mean
from planhop.core.plan import READ
from planhop.core.text import fold
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.knowledge.passage import Passage
from planhop.knowledge.queries import LONG, documents_named_in
from planhop.tools.documents import ReadableDocuments
from planhop.tools.search import best_documents, fetched

MOST_DOCUMENTS = 8
MOST_CHARACTERS = 48_000
"""Shared evenly among the documents."""

_DEPTH = 30
_LEAD = 6


def open_tool(readable: ReadableDocuments) -> Tool:
    async def open_(arguments: Arguments, context: ToolContext) -> Outcome:
        names = await readable.resolved(str(arguments["document"]), context.scope)
        if len(names) > 1 and (
            arguments.get("page") or arguments.get("section") or len(names) > MOST_DOCUMENTS
        ):
            raise ToolError(f"several documents have that name; choose from {', '.join(names[:20])}")
        passages, *namesakes = [await readable.passages(name, context.scope) for name in names]
        if page := arguments.get("page"):
            passages = _on_page(passages, int(str(page)))
        if section := arguments.get("section"):
            passages = _under(passages, str(section))
        return await _excerpts(readable, [passages, *namesakes], context.question, context)

    text = {"type": "string"}
    properties = {"document": text, "page": {"type": "integer"}, "section": text}
    parameters = {"type": "object", "properties": properties, "required": ["document"]}
    return Tool("open", "A page, a section or a document, with its tables whole.", parameters, open_)


def read_tool(readable: ReadableDocuments) -> Tool:
    async def read(arguments: Arguments, context: ToolContext) -> Outcome:
        topic = str(arguments["topic"]).strip() or context.question
        names = await readable.named(topic, context.scope) or await _on_topic(readable, topic, context)
        documents = [await readable.passages(name, context.scope) for name in names[:MOST_DOCUMENTS]]
        outcome = await _excerpts(
            readable, [*filter(None, documents)], f"{context.question} {topic}", context
        )
        if len(names) > MOST_DOCUMENTS:
            note = f"only {MOST_DOCUMENTS} of the documents that fit were read"
            note = "; ".join(filter(None, [note, outcome.note]))
            return outcome.model_copy(update={"note": note, "cut": True})
        return outcome

    parameters = {"type": "object", "properties": {"topic": {"type": "string"}}, "required": ["topic"]}
    return Tool(READ, "The whole documents on a topic.", parameters, read)


async def _on_topic(readable: ReadableDocuments, topic: str, context: ToolContext) -> list[str]:
    """Where the request names long documents, other long ones are left out: they are another firm's."""
    documents = await readable.documents(context.scope)
    named, _ = documents_named_in(f"{context.question} {topic}", documents)
    others = {each.name for each in documents if each.passages >= LONG} if named else set()
    found = [each.document for each in await best_documents(readable, topic, context, _LEAD)]
    return [*dict.fromkeys([*named, *(name for name in found if name not in others)])]


def _on_page(passages: Sequence[Passage], page: int) -> list[Passage]:
    if found := [each for each in passages if each.page == page]:
        return found
    last = max((each.page or 0 for each in passages), default=0)
    if not last:
        return list(passages)
    raise ToolError(f"there is no text on page {page}; the document has {last} pages")


def _under(passages: Sequence[Passage], section: str) -> list[Passage]:
    if found := [each for each in passages if fold(section.strip()) in fold(each.location)]:
        return found
    headings = {heading for each in passages for heading in each.location.split(" > ") if heading}
    raise ToolError(f"there is no section {section!r}; {did_you_mean(section, headings)}")


async def _excerpts(
    readable: ReadableDocuments, documents: Sequence[Sequence[Passage]], query: str, context: ToolContext
) -> Outcome:
    share = MOST_CHARACTERS // max(len(documents), 1)
    parts = [await _excerpt(readable, query, context, passages, share) for passages in documents]
    notes = [
        f"only parts of {PurePath(whole[0].document).name} were read, as it is long"
        for whole, part in zip(documents, parts, strict=True)
        if len(part) < len(whole)
    ]
    return fetched([passage for part in parts for passage in part], "; ".join(notes))


async def _excerpt(
    readable: ReadableDocuments,
    query: str,
    context: ToolContext,
    passages: Sequence[Passage],
    characters: int,
) -> Sequence[Passage]:
    """All of it if it fits. Otherwise the best passages take turns with the openings of its sections."""
    if sum(len(passage.text) for passage in passages) <= characters:
        return passages
    only = readable.within.model_copy(update={"documents": (passages[0].document,)})
    found = await readable.knowledge.candidates(query, context.scope, within=only, depth=2 * _DEPTH)
    own = {passage.id for passage in passages}
    prose = (passage for passage in passages if not passage.cells)
    openings = [next(section) for _, section in groupby(prose, lambda passage: passage.location)]
    turns = zip_longest(openings[:: 1 + len(openings) // _DEPTH], (each for each in found if each.id in own))
    chosen: set[str] = set()
    for passage in [*(each for turn in turns for each in turn if each), *passages]:
        if passage.id not in chosen and len(passage.text) <= characters:
            chosen.add(passage.id)
            characters -= len(passage.text)
    return [passage for passage in passages if passage.id in chosen]
