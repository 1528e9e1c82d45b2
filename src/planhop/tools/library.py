"""The documents that one run may read, as its tools find them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import PurePath

from pydantic import ValidationError

from planhop.core.errors import ToolError, did_you_mean
from planhop.core.scope import Scope
from planhop.core.text import fold
from planhop.core.tool import Arguments, ToolContext
from planhop.knowledge.base import Knowledge
from planhop.knowledge.fusion import in_turns
from planhop.knowledge.index import StoredDocument
from planhop.knowledge.passage import Passage
from planhop.knowledge.within import Within

_MOST_NAMED = 3
_LONG = 100
"""Passages, from which on a document's name says more about them than they do themselves."""


@dataclass(frozen=True)
class Library:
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

    async def narrowed(self, arguments: Arguments, scope: Scope) -> "Library":
        """A step's own `document` and `where` can narrow what the run may read, and never widen it."""
        try:
            where = Within.model_validate({"where": arguments.get("where") or {}}).where
        except ValidationError:
            raise ToolError('where takes fields and values, as in where={"year": "2022"}') from None
        within = self.within.model_copy(update={"where": {**where, **self.within.where}})
        if name := arguments.get("document"):
            within = within.model_copy(update={"documents": tuple(await self.resolved(str(name), scope))})
        return replace(self, within=within)

    async def search(self, query: str, context: ToolContext, k: int) -> list[Passage]:
        """The best first. Long documents whose names the query has are searched before the rest."""
        knowledge, scope = self.knowledge, context.scope
        if query == context.question and (ready := await knowledge.recall(context.retrieved, scope)):
            return ready[:k]
        within = await knowledge.narrow(query, scope, self.within)
        named, rest = _named_in(query, await replace(self, within=within).documents(scope))
        if not named:
            return await knowledge.search(query, scope, k=k, within=within)
        depth = max(k, 24 // len(named))
        rankings = [
            await knowledge.search(
                rest, scope, k=k, within=within.model_copy(update={"documents": (name,)}), depth=depth
            )
            for name in named
        ]
        return in_turns(rankings)[:k]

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
        short = {each.name for each in await self.documents(scope) if 1 < each.passages < _LONG}
        versions = [name for names in by_title.values() if len(names) > 1 for name in names if name in short]
        openings = [
            first for name in versions[:_MOST_NAMED] for first in (await self.passages(name, scope))[:1]
        ]
        return list({each.id: each for each in (*openings, *passages)}.values())


def _named_in(query: str, documents: Sequence[StoredDocument]) -> tuple[list[str], str]:
    """The few long documents whose file names the query fits best, and the query without those names."""
    asked = set(_pieces(query))
    asked |= {f"20{piece}" for piece in asked if len(piece) == 2 and piece.isdigit()}
    words = [fold(word) for word in re.findall(r"\w+", query)]
    asked |= {*words, *map("".join, pairwise(words))}
    names = {each.name: _name_parts(each.name) for each in documents if each.passages >= _LONG}
    holders = Counter(part for parts in names.values() for part in parts)

    def is_telling(part: str) -> bool:
        return not part.isdigit() and holders[part] * 3 <= max(len(names), 3)

    def is_asked(part: str) -> bool:
        return part in asked or any(
            len(word) >= 3 and word != word.lower() and part.startswith(fold(word))
            for word in re.findall(r"\w+", query)[1:]
        )

    shared = {name: {part for part in parts if is_asked(part)} for name, parts in names.items()}
    groups = defaultdict(list)
    for name, parts in shared.items():
        if telling := frozenset(filter(is_telling, parts)):
            groups[telling].append(name)
    chosen = []
    for telling, group in groups.items():
        if not any(telling < other for other in groups):
            most = max(len(shared[name]) for name in group)
            chosen += [name for name in group if len(shared[name]) == most]
    if len(documents) < 2 or len(chosen) > _MOST_NAMED:
        return [], query
    own = {part for name in chosen for part in shared[name] if is_telling(part)}
    rest = re.sub(
        r"\w+(?:['’]s)?", lambda word: "" if fold(re.split("['’]", word[0])[0]) in own else word[0], query
    )
    return chosen, " ".join(rest.split()) if re.search(r"\w", rest) else query


def _pieces(text: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", fold(text))


def _name_parts(name: str) -> set[str]:
    parts = re.findall(r"[^\W_]+", fold(PurePath(name).stem))
    return {part for part in parts if len(part) > 1} | {
        year for part in parts for year in re.findall(r"\d{4}", part)
    }
