"""The documents less what the owner has taken back.

It is applied as they are read. So it holds for any `add` by any process, and an original is never lost.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from planhop.core.scope import Scope
from planhop.knowledge.base import Knowledge
from planhop.knowledge.digests import digest_of
from planhop.knowledge.index import StoredDocument
from planhop.knowledge.originals.files import SCHEMA as UPLOADS
from planhop.knowledge.passage import Passage
from planhop.knowledge.tables import StoredTable
from planhop.knowledge.within import EVERYTHING, Within
from planhop.shop.support.help_pages import HELP
from planhop.shop.teaching import pages
from planhop.shop.teaching.store import Struck, TaughtStore
from planhop.store.database import Store

_AMENDED = "~"
"""Parts a passage's own id from a digest of what is left of its text."""


@dataclass(frozen=True)
class _Rules:
    hidden: Collection[str] = ()
    struck: Mapping[str, Sequence[tuple[Struck, str]]] = field(default_factory=dict)
    """By heading, each with the document of the answer that corrects it."""

    def narrowed(self, within: Within) -> Within:
        reaches = self.hidden and HELP in (within.collections or [HELP])
        return within.model_copy(update={"without": (*within.without, *self.hidden)}) if reaches else within

    def against(self, passage: Passage) -> list[tuple[Struck, str]]:
        is_page = passage.collection == HELP and passage.title != pages.ANSWER_TITLE
        under = self.struck.get(pages.heading_of(passage), ()) if is_page else ()
        return [each for each in under if each[0].sentence in passage.text]

    def applied(self, passages: Sequence[Passage]) -> Iterator[Passage]:
        for passage in (each for each in passages if each.document not in self.hidden):
            text = passage.text
            for struck, _ in self.against(passage):
                text = text.replace(struck.sentence, struck.instead)
            if text == passage.text:
                yield passage
            elif text := re.sub(" {2,}", " ", text).strip():
                amended = f"{passage.id}{_AMENDED}{digest_of(text).hex()[:8]}"
                yield passage.model_copy(update={"id": amended, "text": text, "cells": ()})


class TaughtKnowledge(Knowledge):
    def __init__(self, store: Store, is_shop: Callable[[str], bool], *parts: Any, **more: Any) -> None:
        """`is_shop` takes a brand. No other has been taught anything, so it is spared the look."""
        super().__init__(*parts, **more)
        self.is_shop = is_shop
        self.taught, self.index, self.embedder = TaughtStore(store), self._index, self._embedder
        self._uploads = store.database(UPLOADS)
        self._rules: dict[str, tuple[tuple[int, int], _Rules]] = {}

    def operator(self, scope: Scope) -> Scope:
        """What was taught holds for the whole brand, whoever happens to set it going."""
        return self._access.operator(scope.brand)

    async def scrub(self) -> None:
        """Clears every place that has held what was taught."""
        for each in (self.taught, self._index, self._uploads):
            await each.scrub()

    async def hidden(self, scope: Scope) -> Collection[str]:
        """The documents that have been edited, replaced or removed."""
        return (await self._rules_of(scope)).hidden

    async def uncorrected(self, query: str, scope: Scope, depth: int) -> list[Passage]:
        """Candidates from the help pages, with the sentences that answers have struck, and no answer."""
        within = (await self._rules_of(scope)).narrowed(Within(collections=(HELP,)))
        if not await self._index.has_passages(scope, within):
            return []
        found = await super().candidates(query, scope, within=within, depth=depth)
        return [each for each in found if each.title != pages.ANSWER_TITLE]

    async def candidates(
        self, query: str, scope: Scope, *, within: Within = EVERYTHING, depth: int | None = None
    ) -> list[Passage]:
        """Where a sentence was struck, the answer that corrects it comes along."""
        rules, found = await self._rules_of(scope), list[Passage]()
        for passage in await super().candidates(query, scope, within=rules.narrowed(within), depth=depth):
            for _, answer in rules.against(passage):
                found += await self._index.passages(answer, scope)
            found += rules.applied([passage])
        return [*{each.id: each for each in found}.values()]

    async def containing(self, text: str, scope: Scope, within: Within = EVERYTHING) -> list[Passage]:
        return [*(await self._rules_of(scope)).applied(await super().containing(text, scope, within))]

    async def passages(self, document: str, scope: Scope) -> list[Passage]:
        return [*(await self._rules_of(scope)).applied(await super().passages(document, scope))]

    async def around(self, document: str, scope: Scope, passage_id: str, limit: int) -> list[Passage]:
        own, is_amended, _ = passage_id.partition(_AMENDED)
        found = await super().around(document, scope, own, limit)
        return [*(await self._rules_of(scope)).applied(found)] if is_amended else found

    async def documents(self, scope: Scope, collection: str | None = None) -> list[StoredDocument]:
        hidden = await self.hidden(scope)
        return [each for each in await super().documents(scope, collection) if each.name not in hidden]

    async def in_reach(self, scope: Scope, within: Within) -> list[StoredDocument]:
        return await super().in_reach(scope, (await self._rules_of(scope)).narrowed(within))

    async def tables(self, scope: Scope, within: Within = EVERYTHING) -> list[StoredTable]:
        return await super().tables(scope, (await self._rules_of(scope)).narrowed(within))

    async def _by_ids(self, passage_ids: Collection[str], scope: Scope) -> list[Passage]:
        """One that was read before it was corrected is no longer current."""
        rules, wanted = await self._rules_of(scope), set(passage_ids)
        stored = await super()._by_ids(wanted | {each.partition(_AMENDED)[0] for each in wanted}, scope)
        return [each for each in rules.applied(stored) if each.id in wanted]

    async def _rules_of(self, scope: Scope) -> _Rules:
        if not self.is_shop(scope.brand):
            return _Rules()
        taught, scope = await self.taught.of(scope.brand), self.operator(scope)
        version = taught.version, (await self._index.state(scope)).version if taught.revisions else 0
        known = self._rules.get(scope.brand)
        if known is None or known[0] != version:
            originals = await pages.originals_in(self._index, scope) if taught.revisions else []
            struck = defaultdict(list)
            for answer in taught.answers:
                for each in answer.corrects:
                    struck[each.heading].append((each, pages.document_of(answer)))
            rules = _Rules(frozenset(pages.revised_by_name(taught.revisions, originals)), dict(struck))
            known = self._rules[scope.brand] = version, rules
        return known[1]
