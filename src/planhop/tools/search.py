"""Finding passages and documents. Steps only fetch, but for a lookup's guess that a later step needs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePath

from planhop.core.errors import BadReplyError, ToolError
from planhop.core.evidence import Evidence
from planhop.core.plan import LOOKUP, READ, SEARCH
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.knowledge.passage import Passage
from planhop.knowledge.within import date_in
from planhop.models.chat import ChatModel
from planhop.models.encoders import SpanReader
from planhop.roles.guessing import Guess, guess_by_model, guess_by_span
from planhop.tools.documents import ReadableDocuments

PASSAGES = 5
_PASSAGES_OF_EACH = 3
_MOST_MATCHES = 30
_MOST_LISTED = 100
_MOST_ON_A_TOPIC = 12
_ROUNDS, _DEPTH = 3, 20
_TEXT = {"type": "string"}

_STEERED = {LOOKUP, SEARCH, READ}
"""A wrong guess costs these only a poor search, which the last call can see and overrule."""
_SECONDS = 600  # it may wait its turn at a local model
_ABOUT = "The passages for one fact. Later steps get a guess at it."


def where_parameter(fields: dict[str, list[str]]) -> dict[str, object]:
    """`fields` are the user's own metadata fields, with some of their values."""
    known = "; ".join(f"{name} is one of {', '.join(values)}" for name, values in fields.items())
    if any(date_in(value) for values in fields.values() for value in values):
        known += '. A date or year can be a range: "2021..2022-06", "2021.." or "..2022"'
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


def search_tool(readable: ReadableDocuments, fields: dict[str, list[str]]) -> Tool:
    async def search(arguments: Arguments, context: ToolContext) -> Outcome:
        return fetched(await searched(readable, arguments, context))

    properties = {"question": _TEXT, "document": _TEXT, "where": where_parameter(fields)}
    parameters = {"type": "object", "properties": properties, "required": ["question"]}
    return Tool(SEARCH, "The best passages, of one document if it is named.", parameters, search)


async def searched(readable: ReadableDocuments, arguments: Arguments, context: ToolContext) -> list[Passage]:
    narrowed = await readable.narrowed(arguments, context.scope)
    context = context if narrowed == readable else replace(context, retrieved=())  # that would be too wide
    question = str(arguments["question"])
    if context.for_each:
        return await narrowed.search(question, context, _PASSAGES_OF_EACH)
    passages = await narrowed.with_tables_whole(
        await narrowed.search(question, context, PASSAGES), context.scope
    )
    return await narrowed.with_versions_told_apart(passages, context.scope)


def find_tool(readable: ReadableDocuments) -> Tool:
    async def find(arguments: Arguments, context: ToolContext) -> Outcome:
        if not (text := str(arguments["text"]).strip()):
            raise ToolError("find needs the text to look for")
        within = (await readable.narrowed(arguments, context.scope)).within
        passages = await readable.knowledge.containing(text, context.scope, within)
        if len(passages) <= _MOST_MATCHES:
            return fetched(passages, "" if passages else "no passage has that text")
        note = f"only {_MOST_MATCHES} of the passages with that text are given"
        return fetched(passages[:_MOST_MATCHES], note).model_copy(update={"cut": True})

    parameters = {"type": "object", "properties": {"text": _TEXT, "document": _TEXT}, "required": ["text"]}
    return Tool("find", "The passages that have this exact text.", parameters, find)


def documents_tool(readable: ReadableDocuments) -> Tool:
    async def documents(arguments: Arguments, context: ToolContext) -> Outcome:
        about, scope = arguments.get("about"), context.scope
        if isinstance(about, list):
            names = [name for each in about for name in await readable.resolved(str(each), scope)]
        elif about:
            names = [each.document for each in await best_documents(readable, str(about), context)]
        else:
            names = [each.name for each in await readable.documents(scope)]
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
    readable: ReadableDocuments, topic: str, context: ToolContext, lead: float = 8
) -> list[Passage]:
    """The best passage of each document that scores within `lead` of the best of all.

    Each round leaves out the documents already seen, so that a long one can't hide the others.
    """
    knowledge, within = readable.knowledge, readable.within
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


@dataclass(frozen=True)
class Lookup:
    readable: ReadableDocuments
    reader: SpanReader
    executor: ChatModel
    tables: Tool | None

    def tool(self, fields: dict[str, list[str]]) -> Tool:
        text = {"type": "string"}
        properties = {"question": text, "where": where_parameter(fields), "document": text}
        parameters = {"type": "object", "properties": properties, "required": ["question"]}
        return Tool(LOOKUP, _ABOUT, parameters, self._look_up, timeout=_SECONDS)

    async def _look_up(self, arguments: Arguments, context: ToolContext) -> Outcome:
        question = str(arguments["question"])
        passages = await searched(self.readable, arguments, context)
        if arguments.keys() == {"question"} and (queried := await self._queried(question, passages, context)):
            return queried
        outcome = fetched(passages)
        if not (passages and context.feeds):
            return outcome
        if (guess := await self._guess(question, passages, context)) is None:
            return outcome.model_copy(update={"found": False, "value": None})
        # For "When was #E1 born?" it stays the film that E1 asked about: a comparison names that.
        inherited = [each.subject for each in context.inputs.get("question", ())]
        others = (each for each in outcome.evidence if each.passage_id != guess.source.passage_id)
        return Outcome(
            value=guess.value,
            subject=next(filter(None, [*inherited, guess.subject]), ""),
            evidence=(guess.source, *others),
        )

    async def _queried(
        self, question: str, passages: Sequence[Passage], context: ToolContext
    ) -> Outcome | None:
        """A search gives a few rows of a spreadsheet, and the question may well be about all of them."""
        if not (self.tables and passages and passages[0].cells):
            return None
        tables = await self.readable.knowledge.tables(context.scope, self.readable.within)
        if any(table.document == passages[0].document for table in tables):
            with suppress(ToolError, BadReplyError):
                outcome = await self.tables.call({"question": question}, context)
                return outcome if outcome.found else None
        return None

    async def _guess(self, question: str, passages: Sequence[Passage], context: ToolContext) -> Guess | None:
        if _STEERED.issuperset(context.feeds) and (
            guess := await guess_by_span(self.reader, question, passages)
        ):
            return guess
        return await guess_by_model(self.executor, question, passages, context.meter)
