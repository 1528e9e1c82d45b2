"""The documents that one run may read: as its tools find them, and as a model is told of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import PurePath
from textwrap import shorten

from pydantic import ValidationError

from planhop.core.errors import InputError, ToolError, did_you_mean
from planhop.core.scope import Scope
from planhop.core.text import fold, words
from planhop.core.tool import Arguments, ToolContext
from planhop.knowledge.base import Knowledge
from planhop.knowledge.fusion import distinct, in_turns
from planhop.knowledge.index import StoredDocument
from planhop.knowledge.passage import Passage
from planhop.knowledge.queries import LONG, documents_named_in
from planhop.knowledge.tables import StoredTable
from planhop.knowledge.within import Within, as_within, range_in

_DEPTH_OF_NAMED = 24
_ROWS_A_HIT = 3
_TABLES_WHOLE, _SMALL_TABLE = 2, 45
_MOST_SCANNED = 8000
_MOST_VERSIONS = 3

TABLES_TOKENS = 3000
_MOST_LISTED = 60
_LONGEST_ENTRY = 200
_BRIEFLY = 500


@dataclass(frozen=True)
class ReadableDocuments:
    knowledge: Knowledge
    within: Within

    async def documents(self, scope: Scope) -> list[StoredDocument]:
        return await self.knowledge.in_reach(scope, self.within)

    async def named(self, name: str, scope: Scope) -> list[str]:
        """The documents with that path, file name or title."""
        wanted, documents = fold(name.strip()), await self.documents(scope)
        if exact := [each.name for each in documents if each.name == name]:
            return exact[:1]
        by_path = [each.name for each in documents if f"/{fold(each.name)}".endswith(f"/{wanted}")]
        by_title = (
            each.name for each in documents if wanted in (fold(each.title), fold(PurePath(each.name).stem))
        )
        return list(dict.fromkeys(by_path or by_title))

    async def resolved(self, name: str, scope: Scope) -> list[str]:
        if found := await self.named(name, scope):
            return found
        only = self.within.model_copy(update={"documents": (name,)})
        allowed = name in (self.within.documents or [name])
        if allowed and await self.knowledge.candidates(name, scope, within=only):  # in an index of the user's
            return [name]
        known = (PurePath(each.name).name for each in await self.documents(scope))
        raise ToolError(f"there is no document {name!r}; {did_you_mean(name, known)}")

    async def narrowed(self, arguments: Arguments, scope: Scope) -> "ReadableDocuments":
        """A step's own `document` and `where` can narrow what the run may read, and never widen it."""
        try:
            where = Within.model_validate({"where": arguments.get("where") or {}}).where
        except ValidationError:
            raise ToolError(
                'where takes fields and values, as in where={"year": "2022"} or {"year": "2020..2022"}'
            ) from None
        try:
            as_within({"where": where})
        except InputError as error:
            raise ToolError(str(error)) from None
        # The run's own range of dates stays, and the step's is held beside it.
        inside = {
            field: where[field] for field in where if any(map(range_in, self.within.where.get(field, ())))
        }
        parts = {"where": where | self.within.where, "about": inside | self.within.about}
        within = self.within.model_copy(update=parts)
        if name := arguments.get("document"):
            within = within.model_copy(update={"documents": tuple(await self.resolved(str(name), scope))})
        return replace(self, within=within)

    async def search(self, query: str, context: ToolContext, k: int) -> list[Passage]:
        """The best first. Long documents whose names the query has are searched before the rest."""
        knowledge, scope = self.knowledge, context.scope
        if query == context.question and (ready := await knowledge.recall(context.retrieved, scope)):
            return ready[:k]
        within = await knowledge.narrow(query, scope, self.within)
        named, rest = documents_named_in(query, await replace(self, within=within).documents(scope))
        places = [within.model_copy(update={"documents": (name,)}) for name in named] or [within]
        depth = _DEPTH_OF_NAMED // len(named) if named else None
        rankings = [
            await knowledge.rerank(rest, await knowledge.candidates(rest, scope, within=each, depth=depth))
            for each in places
        ]
        return _best_hits(in_turns(rankings), k)

    async def with_tables_whole(self, passages: Sequence[Passage], scope: Scope) -> list[Passage]:
        """The best small tables come whole: a row seldom tells enough, nor do the words before one."""
        sizes = await self._sizes(passages, scope)
        documents: dict[str, list[Passage]] = {}
        found: list[Passage] = []
        left = _TABLES_WHOLE
        for passage in passages:
            rows: list[Passage] = []
            if left and passage not in found and 1 < sizes.get(passage.document, 0) <= _MOST_SCANNED:
                if passage.document not in documents:
                    documents[passage.document] = await self.passages(passage.document, scope)
                rows = _table_at(passage, documents[passage.document])
            left -= bool(rows)
            found += rows if rows and passage.cells else [passage, *rows]
        return distinct(found)

    async def passages(self, name: str, scope: Scope) -> list[Passage]:
        """Of a document that `resolved` or a search gave, in reading order."""
        passages = await self.knowledge.passages(name, scope)
        return [
            each for each in passages if each.collection in (self.within.collections or [each.collection])
        ]

    async def with_versions_told_apart(self, passages: Sequence[Passage], scope: Scope) -> list[Passage]:
        """Documents of one title may be versions of one another, and it is their openings that say so."""
        by_title: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for passage in passages:
            by_title[passage.title][passage.document] = None
        short = {name for name, size in (await self._sizes(passages, scope)).items() if 1 < size < LONG}
        versions = [name for names in by_title.values() if len(names) > 1 for name in names if name in short]
        openings = [
            first for name in versions[:_MOST_VERSIONS] for first in (await self.passages(name, scope))[:1]
        ]
        return list({each.id: each for each in (*openings, *passages)}.values())

    async def _sizes(self, passages: Sequence[Passage], scope: Scope) -> dict[str, int]:
        """How many passages each of their documents has."""
        names = tuple({each.document for each in passages})
        own = self.within.model_copy(update={"documents": names})
        return (
            {each.name: each.passages for each in await self.knowledge.in_reach(scope, own)} if names else {}
        )


def _table_of(passage: Passage) -> tuple[str, int | None, str, str]:
    """For any other passage, a key of its own."""
    if not passage.cells:
        return passage.document, None, "", passage.id
    return passage.document, passage.page, passage.location.rpartition("row ")[0], passage.unit


def _table_at(passage: Passage, document: Sequence[Passage]) -> list[Passage]:
    """The rows of the small table that it is in, or that follows it on its page."""
    place = next((n for n, each in enumerate(document) if each.id == passage.id), len(document))
    place += not passage.cells
    if place >= len(document) or not document[place].cells or document[place].page != passage.page:
        return []

    def belongs(other: Passage) -> bool:
        return _table_of(other) == _table_of(document[place])

    before = list(takewhile(belongs, reversed(document[:place])))
    rows = [*reversed(before), *takewhile(belongs, document[place:])]
    return rows if len(rows) <= _SMALL_TABLE else []


def _best_hits(ranked: Sequence[Passage], k: int) -> list[Passage]:
    """A table counts once, since its rows all look alike to a search and would crowd out the rest."""
    hits: defaultdict[object, list[Passage]] = defaultdict(list)
    for passage in ranked:
        hits[_table_of(passage)].append(passage)
    return [passage for rows in list(hits.values())[:k] for passage in rows[:_ROWS_A_HIT]]


def documents_in_full(documents: Sequence[StoredDocument], fields: Collection[str], tables: str) -> str:
    """`fields` are the user's own."""
    lines = [f"There are {len(documents):,} documents."] * bool(documents)
    if 0 < len(documents) <= _MOST_LISTED:
        names = Counter(PurePath(each.name).name for each in documents)
        lines = ["Documents: " + "; ".join(dict.fromkeys(_entry(each, names, fields) for each in documents))]
    return "\n".join([*lines, f"Tables:\n{tables}"] if tables else lines)


def tables_briefly(tables: Sequence[StoredTable]) -> str:
    listed = "; ".join(f"{each.name}({', '.join(column.name for column in each.columns)})" for each in tables)
    return f"Tables: {shorten(listed, _BRIEFLY)}" if tables else ""


def _entry(document: StoredDocument, names: Counter[str], fields: Collection[str]) -> str:
    """Its name, with its title and fields where they say more."""
    path = PurePath(document.name)
    name = path.name if names[path.name] == 1 and "://" not in document.name else document.name
    said = set(words(name.replace("_", " ")))
    # A long file's own title and date are mostly its printer's, and a dated name says more.
    own = () if document.passages >= LONG and re.search(r"\d{4}", name) else ("title", "date")
    about = [document.metadata.get(field, "") for field in dict.fromkeys((*own, *fields))]
    about = [shorten(value, 50, placeholder="…") for value in about if not said.issuperset(words(value))]
    return " ".join(f"{name} ({', '.join(about)})".split() if about else [name])[:_LONGEST_ENTRY]
