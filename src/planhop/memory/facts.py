"""What a user has said about themselves, kept across conversations."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Protocol

from planhop.core.errors import InputError
from planhop.core.record import Record
from planhop.core.scope import Scope
from planhop.core.text import words
from planhop.models.encoders import Embedder

FACT_CHARACTERS = 500


class Fact(Record):
    id: str
    text: str
    run_id: str
    subject: str = ""


class FactStore(Protocol):
    async def put(self, scope: Scope, fact: Fact) -> None:
        """Takes the place of this user's fact on the same subject."""

    async def list(self, scope: Scope) -> Sequence[Fact]:
        """Oldest first."""

    async def delete(self, scope: Scope, id: str) -> bool: ...

    async def vectors(self, scope: Scope, embedder: str) -> Mapping[str, bytes]:
        """The vectors that this embedder made, by fact id."""

    async def put_vectors(self, scope: Scope, embedder: str, vectors: Mapping[str, bytes]) -> None:
        """Skips any fact that has since gone."""


class Facts:
    def __init__(self, store: FactStore, embedder: Embedder) -> None:
        self._store = store
        self._embedder = embedder

    async def remember(self, scope: Scope, text: str, run_id: str = "", *, subject: str = "") -> Fact:
        """A newer fact on the same subject replaces the older."""
        text = " ".join(text.split())
        if not 0 < len(text) <= FACT_CHARACTERS:
            raise InputError(
                f"a fact takes 1 to {FACT_CHARACTERS} characters, and this has {len(text):,}; "
                "say it in one sentence"
            )
        subject = " ".join(words(subject or text))[:FACT_CHARACTERS] or text
        fact = Fact(id=secrets.token_hex(6), text=text, run_id=run_id, subject=subject)
        await self._store.put(scope, fact)
        return fact

    async def relevant(self, scope: Scope, question: str, limit: int) -> Sequence[Fact]:
        """The `limit` facts nearest to the question, best first. With no facts, no model is loaded."""
        facts = await self.list(scope)
        if not facts or limit <= 0:
            return []
        import numpy as np

        vectors = await self._vectors_of(scope, facts)
        query = (await self._embedder.embed([question], "query"))[0]
        return sorted(facts, key=lambda fact: -float(np.frombuffer(vectors[fact.id], "<f4") @ query))[:limit]

    async def list(self, scope: Scope) -> Sequence[Fact]:
        """Oldest first."""
        return await self._store.list(scope)

    async def forget(self, scope: Scope, id: str) -> bool:
        """False when this user has no such fact."""
        return await self._store.delete(scope, id)

    async def _vectors_of(self, scope: Scope, facts: Sequence[Fact]) -> Mapping[str, bytes]:
        """Embeds the facts that are new, or that were embedded by another model."""
        known = await self._store.vectors(scope, self._embedder.name)
        missing = [fact for fact in facts if fact.id not in known]
        if not missing:
            return known
        rows = await self._embedder.embed([fact.text for fact in missing], "passage")
        new = {fact.id: row.astype("<f4").tobytes() for fact, row in zip(missing, rows, strict=True)}
        await self._store.put_vectors(scope, self._embedder.name, new)
        return {**known, **new}
